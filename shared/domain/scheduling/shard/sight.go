package shard

import (
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/admission"
	"github.com/hotaru/hotaru/shared/domain/scheduling/liveness"
	"github.com/hotaru/hotaru/shared/message"
)

// RosterMaxAge is how old a roster may be before Hotaru counts as blind. It then
// dispatches nothing to that roster's executors, and gives up on nothing.
const RosterMaxAge = 5 * message.RosterInterval

// view is what the shard knows of one gateway shard's executors.
type view struct {
	roster *message.Roster
	// blind is set from when the roster is found out of sight until another comes. A step of the clock
	// must not end it, since whatever was put off meanwhile is looked at again only by See.
	blind bool
	// since is when the present spell of sight began.
	since time.Time
	// completeFrom is when absence from the roster starts to mean something.
	completeFrom time.Time
	// waived is a roster's CompleteFrom that need not be waited for.
	waived time.Time
	offers map[offer][]*message.Instance
	places admission.Places
}

type offer struct{ executor, handler, selector string }

// ApplyRoster takes in a roster. One that is not the latest of its shard is ignored.
func (s *Shard) ApplyRoster(roster *message.Roster, now time.Time) {
	if roster.Shard < 0 || roster.Shard >= len(s.views) || roster.At.Sub(now) > RosterMaxAge {
		return
	}
	v := &s.views[roster.Shard]
	before := *v
	if before.roster != nil && !roster.Supersedes(before.roster) {
		return
	}
	if before.roster == nil && s.lease.Token == 1 {
		// The shard's first owner has no earlier sessions to wait for.
		v.waived = roster.CompleteFrom
	}
	v.roster, v.completeFrom, v.offers, v.places = roster, roster.CompleteFrom, nil, admission.Places{}
	if roster.CompleteFrom.Equal(v.waived) {
		v.completeFrom = time.Time{}
	}
	wasBlind := !before.fresh(now)
	if wasBlind {
		v.since, v.blind = now, false
	}
	if !v.fresh(now) {
		return
	}
	allChanged := wasBlind || !before.completeFrom.Equal(v.completeFrom)
	for executor, runs := range s.byExecutor {
		if s.viewOf(executor) != v {
			continue
		}
		if !allChanged && sameInstances(before.roster, roster, executor) {
			s.offerFreePlaces(executor, now)
			continue
		}
		for r := range runs {
			s.reviews.soon(r, now)
			if wasBlind {
				r.forgetWaits()
			}
		}
	}
}

// forgetWaits drops the times that it was waiting from when sight was lost. If the clock was set back, they are ahead.
func (r *run) forgetWaits() {
	r.refusals = nil
	for i := range r.watches {
		r.watches[i].absence, r.watches[i].withdrawnAt = liveness.Absence{}, time.Time{}
	}
}

func sameInstances(a, b *message.Roster, executor string) bool {
	return slices.EqualFunc(a.Executors[executor], b.Executors[executor], sameInstance) && slices.Equal(a.Closed[executor], b.Closed[executor])
}

func sameInstance(a, b message.Instance) bool {
	// Handlers and labels are fixed for the length of a session.
	return a.Process == b.Process && a.Draining == b.Draining && slices.Equal(a.Sessions, b.Sessions)
}

func (s *Shard) viewOf(executor string) *view { return &s.views[ident.GatewayShard(executor)] }

// observed reports whether Hotaru has watched for all of d from the later of
// from and the start of its sight, and has read every report up to then.
func (s *Shard) observed(v *view, from time.Time, d time.Duration) bool {
	end := latest(from, v.since).Add(d)
	return !v.roster.At.Before(end) && !s.reportsReadTo.Before(end)
}

// IsRosterFresh reports whether a roster, which may be nil, tells of the present. One from before the clock was set back does not.
func IsRosterFresh(roster *message.Roster, now time.Time) bool {
	return roster != nil && now.Sub(roster.At).Abs() <= RosterMaxAge
}

func (v *view) fresh(now time.Time) bool {
	v.blind = v.blind || !IsRosterFresh(v.roster, now)
	return !v.blind
}

func (v *view) complete(now time.Time) bool { return v.fresh(now) && !now.Before(v.completeFrom) }

// completeFor returns when the absence of an item's process starts to mean
// something. One that was seen after the last disturbance needs no time to come back from it.
func (v *view) completeFor(w *watch) time.Time {
	if w.seenUnder.Equal(v.completeFrom) {
		return time.Time{}
	}
	return v.completeFrom
}

// process returns the instance that runs as that process, or nil.
func (v *view) process(executor, process string) *message.Instance {
	instances := v.roster.Executors[executor]
	for i := range instances {
		if instances[i].Process == process {
			return &instances[i]
		}
	}
	return nil
}

// offering returns the instances that take new work for a job, in roster order.
func (v *view) offering(def *job.Definition, rules *Rules) []*message.Instance {
	key := offer{def.Executor, def.Handler, def.Dispatch.SelectorText}
	found, known := v.offers[key]
	if known {
		return found
	}
	instances := v.roster.Executors[def.Executor]
	for i := range instances {
		if instance := &instances[i]; instance.Offers(def.Handler) && def.Dispatch.Selects(instance.Labels) &&
			!instance.Draining && !rules.Cordoned(def.Executor, instance.ID) {
			found = append(found, instance)
		}
	}
	if v.offers == nil {
		v.offers = map[offer][]*message.Instance{}
	}
	v.offers[key] = found
	return found
}
