package engine

import (
	"time"

	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

// Meter records what a node does. It is called on the path of every fire, so it must be quick, and must not keep its
// arguments.
type Meter interface {
	// Committed is called after each commit. Fires are in Journal, or else in Executions with Fired set.
	Committed(changes []shard.Changes, at time.Time, took time.Duration)
	// ReportsRead is given the age of the newest of some reports.
	ReportsRead(lag time.Duration)
	// LeaseFailed is called when a renewal fails, or a shard is dropped after a failed commit.
	LeaseFailed()
}
