package app

import (
	"context"
	"time"

	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

// Meter is told what a node does, on the way of every fire: it must be quick, and keep nothing that it is given.
type Meter interface {
	// Committed is called after each commit. Fires are in Journal, or else in Executions with Fired set.
	Committed(changes []shard.Changes, at time.Time, took time.Duration)
	// ReportsRead is given the age of the newest of some reports.
	ReportsRead(lag time.Duration)
	// LeaseFailed is called when a renewal fails, or a shard is dropped after a failed commit.
	LeaseFailed()
}

// Gauges is how a node stands.
type Gauges struct {
	Shards, HeldShards int
	// Instances counts the connected instances of each executor.
	Instances map[string]int
	// ClockOffset is how far the database's clock is ahead of the host's.
	ClockOffset time.Duration
	FiringHeld  bool
	// Outbox is the whole cluster's, by topic. It is nil if the database does not answer.
	Outbox map[string]Backlog
}

// Backlog is the rows of one topic that wait in the outbox.
type Backlog struct {
	Rows int
	// Age is that of the oldest.
	Age time.Duration
}

// Gauges returns how the node stands.
func (n *Node) Gauges(ctx context.Context) Gauges {
	reckoned := n.clock.current.Load()
	gauges := Gauges{
		Shards: len(n.tenures), Instances: map[string]int{}, ClockOffset: reckoned.Offset + reckoned.Jump,
		FiringHeld: reckoned.Jump != 0 || n.rulings.current.Load().Held,
	}
	for number := range n.tenures {
		if n.seatOf(number) != nil {
			gauges.HeldShards++
		}
	}
	for _, executor := range n.Executors().Items {
		gauges.Instances[executor.Name] = len(executor.Instances)
	}
	gauges.Outbox, _ = n.store.Backlogs(ctx, n.clock.Now()) // The others matter most when this fails.
	return gauges
}
