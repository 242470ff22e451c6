package shard

import (
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/routing"
	"github.com/hotaru/hotaru/shared/message"
)

// refusal is how often a process has turned an execution down, and until when it is left alone.
type refusal struct {
	count int
	until time.Time
	// fullAt is the time of the last refusal if that was for want of room, and else zero.
	fullAt time.Time
}

// holdings counts the open attempts of one execution by process, for the length of one review.
type holdings struct {
	counts map[string]int
	// full is set once no instance has room.
	full bool
}

func (h *holdings) of(r *run) map[string]int {
	if h.counts == nil {
		h.counts = map[string]int{}
		for i := range r.Items {
			if attempt := r.Items[i].Open(); attempt != nil {
				h.counts[attempt.Process]++
			}
		}
	}
	return h.counts
}

func (h *holdings) add(process string) {
	if h.counts != nil {
		h.counts[process]++
	}
}

var noRoom = execution.Why{Reason: execution.NoRoom, Detail: "it waits for an instance to finish another item"}

// choose returns the instance for an item, or else when to look again.
func (s *Shard) choose(r *run, i int, candidates []*message.Instance, held *holdings, now time.Time) (*message.Instance, time.Time) {
	item, dispatch, v := &r.Items[i], r.def.Dispatch, s.viewOf(r.def.Executor)
	if dispatch.Allocation == routing.Dynamic {
		if !held.full {
			candidates = without(candidates, func(c *message.Instance) bool { return held.of(r)[c.Process] >= dispatch.PerInstance })
			held.full = len(candidates) == 0
		}
		if held.full {
			item.Why = noRoom
			return nil, time.Time{}
		}
	} else if r.Mode == job.Sharding && len(item.Attempts) == 0 && r.watches[i].moves == 0 {
		return candidates[dispatch.Allocation.Owner(r.Job, i, len(r.Items), len(candidates))], time.Time{}
	}

	heir := slices.IndexFunc(candidates, func(c *message.Instance) bool { return c.Process == r.watches[i].heir })
	if heir >= 0 && r.watches[i].moves > 0 {
		return candidates[heir], time.Time{}
	}
	candidates, wake := r.willing(candidates, v, now)
	switch {
	case len(candidates) == 0:
		if dispatch.Allocation == routing.Dynamic && len(held.of(r)) > 0 {
			item.Why = noRoom
		} else if item.Reason != execution.NoInstance {
			item.Why = execution.Why{Reason: execution.NoInstance, Detail: "every instance that could run it has refused work of this execution"}
		}
		return nil, wake
	case r.Mode == job.Broadcast:
		return candidates[0], time.Time{}
	case r.Mode == job.Sharding:
		// An item that moves avoids where it has failed, and then goes where least of its execution is.
		tries, counts := need{s, r, i}.Tries, held.of(r)
		return routing.Least(candidates, 0, func(c *message.Instance) int { return tries(c)*job.MaxItems + counts[c.Process] }), time.Time{}
	}
	turn := r.job.route.Turn
	chosen := r.job.route.Pick(dispatch.Route, candidates, need{s, r, i})
	if r.watches[i].moves > 0 {
		r.job.route.Turn = turn // Or whoever follows an overloaded instance would always lose its turn.
	}
	return chosen, time.Time{}
}

// willing returns the instances that have refused the execution least often, of those that may be
// asked again and, if the job does not mind, have room. If there are none, it returns when one may.
func (r *run) willing(candidates []*message.Instance, v *view, now time.Time) (_ []*message.Instance, wake time.Time) {
	if len(r.refusals) > 0 {
		candidates = without(candidates, func(c *message.Instance) bool {
			wake = earliest(wake, r.refusals[c.Process].until)
			return r.resting(c, v, now)
		})
	}
	if len(candidates) == 0 {
		return nil, wake
	}
	if r.balances() {
		candidates = v.places.WithoutFull(candidates)
	}
	if len(r.refusals) == 0 {
		return candidates, time.Time{}
	}
	count := func(c *message.Instance) int { return r.refusals[c.Process].count }
	fewest := count(routing.Least(candidates, 0, count))
	return without(candidates, func(c *message.Instance) bool { return count(c) > fewest }), time.Time{}
}

// resting reports whether the execution leaves an instance alone after a refusal.
// One that was full may be asked again as soon as a later roster shows that it has room.
func (r *run) resting(instance *message.Instance, v *view, now time.Time) bool {
	last := r.refusals[instance.Process]
	hasRoomAgain := !last.fullAt.IsZero() && v.roster.At.After(last.fullAt) && v.places.Free(instance) > 0
	return now.Before(last.until) && !hasRoomAgain
}

func without(instances []*message.Instance, drop func(*message.Instance) bool) []*message.Instance {
	return slices.DeleteFunc(slices.Clone(instances), drop)
}

// need implements routing.Need for one item.
type need struct {
	shard *Shard
	run   *run
	item  int
}

func (n need) Random() uint64 { return n.shard.random() }

func (n need) Key() string {
	return n.run.def.Dispatch.Key(n.run.Job, overlay(n.run.def.Params, n.run.Params))
}

func (n need) Load(instance *message.Instance) int {
	return n.shard.viewOf(n.run.def.Executor).places.Load(instance)
}

func (n need) Tries(instance *message.Instance) (count int) {
	for _, attempt := range n.run.Items[n.item].Attempts {
		if attempt.Instance == instance.ID && attempt.Reason != execution.HandedOver && attempt.Outcome != api.Succeeded {
			count++
		}
	}
	return count
}
