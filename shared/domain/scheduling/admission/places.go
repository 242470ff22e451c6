package admission

import (
	"slices"

	"github.com/hotaru/hotaru/shared/message"
)

// Places is one shard's estimate of the instances' free places: the loads in one roster, plus what
// the shard has sent since. Other shards send too, so it can be too low. That is safe, since an
// instance puts on hold what it cannot begin. The zero value is right for a new roster.
type Places struct {
	// taken counts by process.
	taken map[string]int
}

// Take counts an attempt that is on its way to the instance.
func (p *Places) Take(instance *message.Instance) {
	if p.taken == nil {
		p.taken = map[string]int{}
	}
	p.taken[instance.Process]++
}

// Load returns how many attempts the instance runs or queues.
func (p *Places) Load(instance *message.Instance) int {
	return instance.Load + p.taken[instance.Process]
}

// Free returns how many places the instance is known to have free.
func (p *Places) Free(instance *message.Instance) int {
	return max(instance.Concurrency-p.Load(instance), 0)
}

// WithoutFull drops the instances that are known to be full, unless all are. It leaves its argument as it is.
func (p *Places) WithoutFull(instances []*message.Instance) []*message.Instance {
	full := func(instance *message.Instance) bool { return instance.Concurrency > 0 && p.Free(instance) == 0 }
	notFull := func(instance *message.Instance) bool { return !full(instance) }
	if len(instances) == 1 || !slices.ContainsFunc(instances, full) || !slices.ContainsFunc(instances, notFull) {
		return instances
	}
	return slices.DeleteFunc(slices.Clone(instances), full)
}

// StartsSooner reports whether an attempt that waits in the queue of one instance would start sooner on another.
// One that does not tell its concurrency is taken to have room if it has a tenth of the load.
func (p *Places) StartsSooner(other, queuedOn *message.Instance) bool {
	switch {
	case !other.Native || other.Process == queuedOn.Process:
		return false
	case queuedOn.Concurrency > 0 && !queuedOn.Full():
		return false // It is about to begin where it is, or the roster is out of date.
	case other.Concurrency > 0:
		return p.Free(other) > 0
	default:
		return p.Load(other) <= queuedOn.Load/10
	}
}
