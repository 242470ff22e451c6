package attempt

import (
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/protocol"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/routing"
	"github.com/hotaru/hotaru/shared/domain/scheduling/admission"
	"github.com/hotaru/hotaru/shared/domain/scheduling/instant"
	"github.com/hotaru/hotaru/shared/domain/scheduling/liveness"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/message"
)

// An instance that refuses an execution is avoided for twice as long each time, between these bounds.
const (
	firstRefusalDelay = 25 * time.Millisecond
	maxRefusalDelay   = 5 * time.Second
)

// refusal is how often a process has refused an execution, and until when it is avoided.
type refusal struct {
	count int
	until time.Time
	// fullAt is the time of the last refusal if that was for want of room, and else zero.
	fullAt time.Time
}

// eligible returns the instances that take new work for a job, in roster order. The caller must not change the slice.
func (d *Dispatcher) eligible(def *job.Definition, evidence *liveness.Evidence) []*message.Instance {
	cache, key := &d.caches[evidence.GatewayShard], requirements{def.Executor, def.Handler, def.Dispatch.SelectorText}
	found, known := cache.eligible[key]
	if known {
		return found
	}
	instances := evidence.Instances()
	for i := range instances {
		instance := &instances[i]
		if shortageOf(def.Executor, def.Handler, def.Dispatch.Selector, instance, d.cordons) == NoShortage {
			found = append(found, instance)
		}
	}
	if cache.eligible == nil {
		cache.eligible = map[requirements][]*message.Instance{}
	}
	cache.eligible[key] = found
	return found
}

func (r *review) eligible() []*message.Instance { return r.dispatcher.eligible(r.Def, &r.evidence) }

// choose returns the instance for an item. If there is none, it records why in the item, and returns when to try again.
func (r *review) choose(i int, candidates []*message.Instance) (*message.Instance, time.Time) {
	item, state, dispatch := &r.Items[i], &r.states[i], r.Def.Dispatch
	if dispatch.Allocation == routing.Dynamic {
		if !r.allFull {
			open := r.openByProcess()
			candidates = without(candidates, func(c *message.Instance) bool { return open[c.Process] >= dispatch.PerInstance })
			r.allFull = len(candidates) == 0
		}
		if r.allFull {
			item.Why = noRoom
			return nil, time.Time{}
		}
	} else if r.Mode == job.Sharding && len(item.Attempts) == 0 && state.takenBack == 0 {
		return candidates[dispatch.Allocation.Owner(r.Job, i, len(r.Items), len(candidates))], time.Time{}
	}

	reserved := slices.IndexFunc(candidates, func(c *message.Instance) bool { return c.Process == state.reservedOn })
	if reserved >= 0 && state.takenBack > 0 {
		return candidates[reserved], time.Time{}
	}
	candidates, wake := r.preferred(candidates)
	input := routeInput{r.dispatcher, r.places, r.Tracker, i}
	switch {
	case len(candidates) == 0:
		if dispatch.Allocation == routing.Dynamic && len(r.openByProcess()) > 0 {
			item.Why = noRoom
		} else if item.Reason != execution.NoInstance {
			item.Why = allRefused
		}
		return nil, wake
	case r.Mode == job.Broadcast:
		return candidates[0], time.Time{}
	case r.Mode == job.Sharding:
		// An item that moves avoids where it has failed, and then goes where least of its execution is.
		open := r.openByProcess()
		cost := func(c *message.Instance) int { return input.Tries(c)*job.MaxItems + open[c.Process] }
		return routing.Least(candidates, 0, cost), time.Time{}
	}
	memory := &r.job.Routing.memory
	turn := memory.Turn
	chosen := memory.Pick(dispatch.Route, candidates, input)
	if state.takenBack > 0 {
		memory.Turn = turn // Otherwise the instance after an overloaded one would always lose its turn.
	}
	return chosen, time.Time{}
}

// openByProcess counts the execution's open attempts.
func (r *review) openByProcess() map[string]int {
	if r.open == nil {
		r.open = map[string]int{}
		for i := range r.Items {
			if attempt := r.Items[i].Open(); attempt != nil {
				r.open[attempt.Process]++
			}
		}
	}
	return r.open
}

// preferred narrows the candidates to those that are not avoided, then to those with room if the job may run anywhere,
// then to those that have refused the execution least often. If all are avoided, it returns when that first ends.
func (r *review) preferred(candidates []*message.Instance) (_ []*message.Instance, wake time.Time) {
	if len(r.refusals) > 0 {
		for _, c := range candidates {
			wake = instant.Earliest(wake, r.refusals[c.Process].until)
		}
		candidates = without(candidates, func(c *message.Instance) bool { return r.avoids(c, r.places, &r.evidence, r.now) })
	}
	if len(candidates) == 0 {
		return nil, wake
	}
	if r.mayRunAnywhere() {
		candidates = r.places.WithoutFull(candidates)
	}
	if len(r.refusals) == 0 {
		return candidates, time.Time{}
	}
	count := func(c *message.Instance) int { return r.refusals[c.Process].count }
	fewest := count(routing.Least(candidates, 0, count))
	return without(candidates, func(c *message.Instance) bool { return count(c) > fewest }), time.Time{}
}

// mayRunAnywhere reports whether the execution's items may go to any instance that has room.
func (t *Tracker) mayRunAnywhere() bool {
	return t.Mode == job.Sharding || t.Mode == "" && t.Def.Dispatch.Route.Balances()
}

// avoids reports whether an instance has refused the execution too recently to be asked again.
// One that was full may be asked as soon as a later roster shows that it has room.
func (t *Tracker) avoids(instance *message.Instance, places *admission.Places, evidence *liveness.Evidence, now time.Time) bool {
	last := t.refusals[instance.Process]
	hasRoomAgain := !last.fullAt.IsZero() && evidence.RosterAt().After(last.fullAt) && places.Free(instance) > 0
	return now.Before(last.until) && !hasRoomAgain
}

// takeBackRefused takes back an attempt that its process has refused or never got, and avoids that process for a while.
func (s *step) takeBackRefused(i int, cause text.Message) {
	process := s.Items[i].Open().Process
	count := s.refusals[process].count
	last := refusal{count: count + 1, until: s.now.Add(min(firstRefusalDelay<<min(count, 16), maxRefusalDelay))}
	if cause.Text == protocol.Overloaded {
		last.fullAt = s.now
	}
	if s.refusals == nil {
		s.refusals = map[string]refusal{}
	}
	s.refusals[process] = last
	s.takeBack(i, cause)
}

func without(instances []*message.Instance, drop func(*message.Instance) bool) []*message.Instance {
	return slices.DeleteFunc(slices.Clone(instances), drop)
}

// routeInput implements routing.Need for one item.
type routeInput struct {
	dispatcher *Dispatcher
	places     *admission.Places
	tracker    *Tracker
	item       int
}

func (in routeInput) Random() uint64 { return in.dispatcher.ids.Random() }

func (in routeInput) Key() string {
	t := in.tracker
	return t.Def.Dispatch.Key(t.Job, MergeParams(t.Def.Params, t.Params))
}

func (in routeInput) Load(instance *message.Instance) int { return in.places.Load(instance) }

func (in routeInput) Tries(instance *message.Instance) (count int) {
	for _, attempt := range in.tracker.Items[in.item].Attempts {
		if attempt.Instance == instance.ID && attempt.Reason != execution.HandedOver && attempt.Outcome != execution.Succeeded {
			count++
		}
	}
	return count
}
