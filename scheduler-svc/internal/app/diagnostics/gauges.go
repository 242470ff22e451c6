package diagnostics

import (
	"context"
	"time"
)

// Gauges is a node's state at one moment, for metrics.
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

// Gauges reads the node's gauges.
func (c Cluster) Gauges(ctx context.Context) Gauges {
	estimate := c.Clock.Estimate()
	gauges := Gauges{
		Instances: map[string]int{}, ClockOffset: estimate.Offset + estimate.Jump,
		FiringHeld: estimate.Jump != 0 || c.RulesCache.Current().Held,
	}
	gauges.HeldShards, gauges.Shards = c.Node.ShardCounts()
	for _, executor := range c.Executors.List().Items {
		gauges.Instances[executor.Name] = len(executor.Instances)
	}
	gauges.Outbox, _ = c.Store.Backlogs(ctx, c.Clock.Now()) // The other gauges matter most when this fails.
	return gauges
}
