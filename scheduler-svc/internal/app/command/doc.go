// Package command makes the changes that callers ask for. A change takes one of three paths:
//   - A change to one shard is stored as a request, which the shard's owner applies (Requester).
//   - A change to the rules or the cluster is one transaction (Coordinator.changeOnce).
//   - A change that spans shards is a two-phase commit (Coordinator.commit).
//
// On each path a change has a key and a deadline, and is committed with its audit entry. A call that is repeated,
// on any node, gets the first answer. A change that misses its deadline is never made.
//
// Logs and receipts come from the gateways. They decide nothing, so any node writes them directly.
package command
