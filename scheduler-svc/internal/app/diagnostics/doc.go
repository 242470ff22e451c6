// Package diagnostics says what state an installation is in, and what is wrong with it: the cluster's view and gauges,
// the troubles that alerts are made from, and the findings of `hotaru doctor`.
//
// It changes nothing that is stored. It needs only the database and what this node has in memory, so it answers while
// the shards have no owners, and while Kafka or Redis is down.
package diagnostics
