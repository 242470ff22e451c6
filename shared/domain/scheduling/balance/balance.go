// Package balance shares the scheduler's shards among its nodes. Every node
// works out the same plan from the same Cluster. Two nodes that have read different
// states may want the same shard, and its lease then decides.
package balance

import (
	"cmp"
	"slices"
	"time"
)

// Node is a scheduler node.
type Node struct {
	ID        string
	StartedAt time.Time
	// ExpiresAt is when all of its leases run out, unless it renews them.
	ExpiresAt time.Time
	// AllOrNone is set for a node whose messages reach no other process.
	AllOrNone bool
	Draining  bool
	// ClockOffset is how far the database's clock is ahead of the node's own.
	ClockOffset time.Duration
	// ClockJump is not zero while the node holds firing.
	ClockJump time.Duration
}

// Holder is who has a shard's lease.
type Holder struct {
	// Owner is empty for a shard that was released. It may name a node that is gone.
	Owner string
	Token int64
}

// Cluster is the live nodes and the holder of each shard, as one node has read them.
type Cluster struct {
	Nodes  []Node
	Shards []Holder
}

// Wanted returns, for each shard, whether node should hold it now. It never
// includes one that another live node still holds.
func (c Cluster) Wanted(node string) []bool {
	quotas := c.quotas()
	wanted := make([]bool, len(c.Shards))
	var free []int
	for shard, holder := range c.Shards {
		at := slices.IndexFunc(quotas, func(q quota) bool { return q.ID == holder.Owner })
		switch {
		case at < 0:
			free = append(free, shard)
		case quotas[at].room > 0:
			quotas[at].room--
			wanted[shard] = holder.Owner == node
		}
	}
	for _, q := range quotas {
		share := free[:min(q.room, len(free))]
		free = free[len(share):]
		for _, shard := range share {
			wanted[shard] = q.ID == node
		}
	}
	return wanted
}

type quota struct {
	Node
	held, room int
}

// quotas gives every live node its share. Those that hold most come first, so
// that as few shards move as can be.
func (c Cluster) quotas() []quota {
	quotas := make([]quota, len(c.Nodes))
	for i, node := range c.Nodes {
		quotas[i].Node = node
		for _, holder := range c.Shards {
			if holder.Owner == node.ID {
				quotas[i].held++
			}
		}
	}
	slices.SortFunc(quotas, func(a, b quota) int {
		return cmp.Or(cmp.Compare(b.held, a.held), a.StartedAt.Compare(b.StartedAt), cmp.Compare(a.ID, b.ID))
	})

	// If every node is draining they all keep their shares: jobs matter more than a drain.
	allDraining := !slices.ContainsFunc(quotas, func(q quota) bool { return !q.Draining })
	var workers []*quota
	for i := range quotas {
		q := &quotas[i]
		// Nodes that cannot reach each other's gateways never work side by side.
		if (allDraining || !q.Draining) && (len(workers) == 0 || !q.AllOrNone && !workers[0].AllOrNone) {
			workers = append(workers, q)
		}
	}
	for i, q := range workers {
		q.room = (len(c.Shards) + len(workers) - 1 - i) / len(workers)
	}
	return quotas
}
