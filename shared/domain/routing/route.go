// Package routing chooses among the instances that may run a job. They are given
// in the order of their ids, and there is at least one.
package routing

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/hotaru/hotaru/shared/message"
)

// Route says which instance a unicast execution goes to.
type Route string

// The routes.
const (
	RoundRobin          Route = "round-robin"
	Random              Route = "random"
	First               Route = "first"
	Last                Route = "last"
	ConsistentHash      Route = "consistent-hash"
	LeastRecentlyUsed   Route = "least-recently-used"
	LeastFrequentlyUsed Route = "least-frequently-used"
	Failover            Route = "failover"
	LeastBusy           Route = "least-busy"
)

// Routes lists them all.
var Routes = []Route{RoundRobin, Random, First, Last, ConsistentHash, LeastRecentlyUsed, LeastFrequentlyUsed, Failover, LeastBusy}

// Balances reports whether the route is about spreading work, and not about a particular instance.
func (r Route) Balances() bool {
	return r != First && r != Last && r != ConsistentHash && r != Failover
}

// State is the state of one job's route. Losing it costs only fairness.
type State struct {
	// Turn counts the job's dispatches.
	Turn uint32
	used map[string]use
}

type use struct{ count, last int64 }

// Item describes the item to be placed. A route calls only the methods that it uses.
type Item interface {
	// Random returns any number.
	Random() uint64
	// Key is what to hash.
	Key() string
	// Load is how busy an instance is.
	Load(*message.Instance) int
	// Tries counts the item's earlier attempts that went wrong on an instance.
	Tries(*message.Instance) int
}

// Pick returns the instance for an item.
func (m *State) Pick(route Route, instances []*message.Instance, need Item) *message.Instance {
	m.Turn++
	switch count := len(instances); route {
	case Random:
		return instances[need.Random()%uint64(count)]
	case First:
		return instances[0]
	case Last:
		return instances[count-1]
	case ConsistentHash:
		// Rendezvous hashing: a key moves only if its instance leaves, or to one that joins.
		key := need.Key() + "\x00"
		return Least(instances, 0, func(i *message.Instance) uint64 { return Hash(key + i.ID) })
	case LeastRecentlyUsed, LeastFrequentlyUsed:
		return m.leastUsed(route, instances)
	case Failover:
		return Least(instances, 0, need.Tries)
	case LeastBusy:
		return Least(instances, m.Turn, need.Load)
	default:
		return instances[m.Turn%uint32(count)]
	}
}

func (m *State) leastUsed(route Route, instances []*message.Instance) *message.Instance {
	known := make(map[string]use, len(instances))
	for _, instance := range instances {
		if used, ok := m.used[instance.ID]; ok {
			known[instance.ID] = used
		}
	}
	// A newcomer starts level with the least used, or it would get all the work until it had caught up.
	var newcomer, latest use
	if all := slices.Collect(maps.Values(known)); len(all) > 0 {
		newcomer.count = slices.MinFunc(all, func(a, b use) int { return cmp.Compare(a.count, b.count) }).count
		latest = slices.MaxFunc(all, func(a, b use) int { return cmp.Compare(a.last, b.last) })
	}
	chosen := Least(instances, 0, func(instance *message.Instance) int64 {
		if _, ok := known[instance.ID]; !ok {
			known[instance.ID] = newcomer
		}
		if route == LeastRecentlyUsed {
			return known[instance.ID].last
		}
		return known[instance.ID].count
	})
	known[chosen.ID] = use{count: known[chosen.ID].count + 1, last: latest.last + 1}
	m.used = known
	return chosen
}

// Least returns the instance with the lowest score. It breaks ties in favour of the first at or after the index
// from, wrapping round.
func Least[Score cmp.Ordered](instances []*message.Instance, from uint32, score func(*message.Instance) Score) *message.Instance {
	var best *message.Instance
	var lowest Score
	for n := range instances {
		instance := instances[(int(from%uint32(len(instances)))+n)%len(instances)]
		if own := score(instance); best == nil || own < lowest {
			best, lowest = instance, own
		}
	}
	return best
}

// Hash spreads even similar names evenly. It never changes.
func Hash(text string) uint64 {
	sum := sha256.Sum256([]byte(text))
	return binary.BigEndian.Uint64(sum[:])
}
