// Package engine fires jobs. It holds this node's leases on shards, gives each shard its inputs, commits what
// the shards decide, and relays the committed commands and events to the bus. The decisions are package shard's.
//
// Start with Node.Run, and then commitLoop.step.
//
// Invariants:
//   - Only the holder of a shard's lease writes that shard, and the store checks the lease's token in every commit.
//   - One goroutine, a commitLoop, changes a loaded shard. Its commit is the only I/O that it waits for.
//   - Nothing is published, and no request is answered, before it is committed.
//   - After a commit that fails or is in doubt, its shards are dropped from memory and loaded again under a higher token.
//   - A roster reaches the shards only after restoreDetector has checked it.
package engine
