package attempt

import (
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/scheduling/instant"
	"github.com/hotaru/hotaru/shared/domain/scheduling/liveness"
	"github.com/hotaru/hotaru/shared/message"
)

// An attempt in an executor's queue is on hold, if its client can do that. The scheduler may then take it back at any time,
// even from a process that has died. For any other it can only ask the process to withdraw it, and the attempt may start first.

// withdrawInterval is how often the scheduler considers withdrawing an attempt that is queued, but not on hold.
const withdrawInterval = 5 * time.Second

// applyHold records that the item's open attempt is on hold.
func (s *step) applyHold(i int, report *message.Report) {
	attempt, state := s.Items[i].Open(), &s.states[i]
	if report.Hold > attempt.Hold {
		attempt.Hold, state.ready = report.Hold, false
		s.markChanged()
	}
	switch {
	case report.Hold < attempt.Hold || !report.Ready:
	case attempt.OnHold():
		state.ready = true
	case attempt.StopAt.IsZero() && attempt.StartedAt.IsZero():
		s.send(s.startCommand(attempt)) // The first may have been lost.
	}
}

// takeBackHeld takes back the item's open attempt, which is on hold.
func (s *step) takeBackHeld(i int) {
	s.send(s.command(message.Withdraw, s.Items[i].Open())) // This only frees its place in the queue.
	s.takeBack(i, hadNoRoom)
}

// ReturnToLine undoes Begin for an execution whose attempts are all on hold. It must then be admitted again.
func (d *Dispatcher) ReturnToLine(t *Tracker, j Job, now time.Time) Result {
	s := d.newStep(t, j, now)
	for i := range t.Items {
		if t.Items[i].Open() != nil {
			s.takeBackHeld(i)
		}
	}
	t.Items, t.states, t.State = nil, nil, execution.Waiting
	s.markChanged()
	return s.result
}

// reviewQueued lets an attempt in an executor's queue start once there is a place for it. It takes the attempt
// back when it has waited there for all of startWithin, or would start sooner on another instance.
func (r *review) reviewQueued(i int, queuedOn *message.Instance) time.Time {
	item, state := &r.Items[i], &r.states[i]
	attempt := item.Open()
	deadline := instant.Latest(attempt.DispatchedAt, r.evidence.FreshSince).Add(r.Def.StartWithin - item.Waited)
	switch {
	case !attempt.OnHold():
		if !r.now.Before(r.nextWithdrawal(i, deadline)) {
			r.considerWithdrawal(i, queuedOn, deadline)
		}
		return r.nextWithdrawal(i, deadline)
	case !r.now.Before(deadline):
		r.takeBackHeld(i)
	case state.ready:
		attempt.EndedHold, state.ready = attempt.Hold, false
		r.markChanged()
		r.send(r.startCommand(attempt))
	default:
		if sooner := r.soonerInstance(queuedOn); sooner != nil {
			r.reservePlace(i, sooner)
			r.takeBackHeld(i)
		}
	}
	return deadline
}

// nextWithdrawal returns when considerWithdrawal is next due.
func (t *Tracker) nextWithdrawal(i int, deadline time.Time) time.Time {
	last := t.states[i].withdrawnAt
	next := instant.Latest(t.Items[i].Open().AcceptedAt, last).Add(withdrawInterval)
	if deadline.After(last) {
		return instant.Earliest(next, deadline)
	}
	return next
}

// considerWithdrawal asks for a queued attempt that is not on hold, if it is past its deadline or would start sooner elsewhere.
func (r *review) considerWithdrawal(i int, queuedOn *message.Instance, deadline time.Time) {
	attempt := r.Items[i].Open()
	r.states[i].withdrawnAt = r.now
	if r.now.Before(deadline) {
		sooner := r.soonerInstance(queuedOn)
		// An attempt that has been released is about to start, or to go on hold again.
		if sooner == nil || attempt.EndedHold != 0 {
			return
		}
		r.reservePlace(i, sooner)
	}
	r.send(r.command(message.Withdraw, attempt))
}

// soonerInstance returns an instance on which a queued attempt would start sooner, or nil.
func (r *review) soonerInstance(queuedOn *message.Instance) *message.Instance {
	if !r.mayRunAnywhere() {
		return nil
	}
	for _, instance := range r.eligible() {
		if r.places.StartsSooner(instance, queuedOn) && !r.avoids(instance, r.places, &r.evidence, r.now) {
			return instance
		}
	}
	return nil
}

// reservePlace keeps a place on an instance for the item's next attempt.
func (r *review) reservePlace(i int, instance *message.Instance) {
	r.places.Take(instance)
	r.states[i].reservedOn = instance.Process
}

// AwaitsPlace reports whether an item waits that a free place on some instance could help.
func (t *Tracker) AwaitsPlace() bool {
	for i := range t.Items {
		item := &t.Items[i]
		attempt := item.Open()
		movable := attempt != nil && attempt.OnHold() && t.mayRunAnywhere()
		refused := attempt == nil && item.Outcome == "" && len(t.refusals) > 0
		if movable || refused {
			return true
		}
	}
	return false
}

// FreePlaces returns how many places an executor's instances are known to have free. The evidence must be fresh.
func (d *Dispatcher) FreePlaces(evidence *liveness.Evidence) (free int) {
	places, instances := &d.caches[evidence.GatewayShard].places, evidence.Instances()
	for i := range instances {
		free += places.Free(&instances[i])
	}
	return free
}

// HasPlaceFor reports whether an instance that the execution could go to has a free place. The evidence must be fresh.
func (d *Dispatcher) HasPlaceFor(t *Tracker, evidence *liveness.Evidence, now time.Time) bool {
	places := &d.caches[evidence.GatewayShard].places
	return slices.ContainsFunc(d.eligible(t.Def, evidence), func(instance *message.Instance) bool {
		return places.Free(instance) > 0 && !t.avoids(instance, places, evidence, now)
	})
}
