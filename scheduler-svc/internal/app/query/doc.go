// Package query answers reads of jobs, executions, slots, logs, zone data, the audit log and activity.
//
// It changes nothing that is stored, and never asks the owner of a shard. So any node can answer, whether or not
// the shards have owners, and an answer holds only what is committed.
package query
