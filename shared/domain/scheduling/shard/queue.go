package shard

import (
	"cmp"
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/message"
)

// An attempt in an executor's queue is on hold, if its client can do that. The scheduler may then take it back
// at any time, unasked and even from a process that has died. Any other must be asked back, and may begin first.

// queuePatience is how often an attempt that is queued, but not on hold, is looked at.
const queuePatience = 5 * time.Second

// takeHold records that the item's open attempt is on hold.
func (s *Shard) takeHold(r *run, i int, report *message.Report, now time.Time) {
	attempt, w := r.Items[i].Open(), &r.watches[i]
	if report.Hold > attempt.Hold {
		attempt.Hold, w.ready = report.Hold, false
		s.touch(r)
	}
	switch {
	case report.Hold < attempt.Hold || !report.Ready:
	case attempt.OnHold():
		w.ready = true
	case attempt.StopAt.IsZero() && attempt.StartedAt.IsZero():
		s.send(r.start(attempt), now) // The first may have been lost.
	}
}

func (r *run) start(attempt *execution.Attempt) message.Command {
	command := r.command(message.Start, attempt)
	command.Hold = attempt.Released
	return command
}

// takeBackHeld has an item wait again, whose open attempt is on hold.
func (s *Shard) takeBackHeld(r *run, i int, now time.Time) {
	s.send(r.command(message.Withdraw, r.Items[i].Open()), now) // It only frees its place in the queue.
	s.takeBack(r, i, "it had no room to start it")
}

// watchQueue lets an attempt in an executor's queue begin once there is a place for it. It takes
// it back when it has waited there for all of startWithin, or would start sooner on another instance.
func (s *Shard) watchQueue(r *run, i int, instance *message.Instance, now time.Time) time.Time {
	item, w, v := &r.Items[i], &r.watches[i], s.viewOf(r.def.Executor)
	attempt := item.Open()
	deadline := latest(attempt.DispatchedAt, v.since).Add(r.def.StartWithin - item.Waited)
	if !attempt.OnHold() {
		return s.askBack(r, i, instance, deadline, now)
	}
	switch {
	case !now.Before(deadline):
		s.takeBackHeld(r, i, now)
	case w.ready:
		attempt.Released, w.ready = attempt.Hold, false
		s.touch(r)
		s.send(r.start(attempt), now)
	case s.findHeir(r, w, instance, now):
		s.takeBackHeld(r, i, now)
	}
	return deadline
}

// askBack is watchQueue for an attempt that is not on hold.
func (s *Shard) askBack(r *run, i int, instance *message.Instance, deadline, now time.Time) time.Time {
	attempt, w := r.Items[i].Open(), &r.watches[i]
	next := func() time.Time {
		patient := latest(attempt.AcceptedAt, w.withdrawnAt).Add(queuePatience)
		if deadline.After(w.withdrawnAt) {
			return earliest(patient, deadline)
		}
		return patient
	}
	if now.Before(next()) {
		return next()
	}
	w.withdrawnAt = now
	// One that has been released is about to begin, or to go on hold again.
	if !now.Before(deadline) || attempt.Released == 0 && s.findHeir(r, w, instance, now) {
		s.send(r.command(message.Withdraw, attempt), now)
	}
	return next()
}

// balances reports whether the execution's items may go to any instance that has room.
func (r *run) balances() bool {
	return r.Mode == job.Sharding || r.Mode == "" && r.def.Dispatch.Route.Balances()
}

// findHeir reserves a place for a queued attempt on an instance where it would start sooner, and reports whether there is one.
func (s *Shard) findHeir(r *run, w *watch, queuedOn *message.Instance, now time.Time) bool {
	if !r.balances() {
		return false
	}
	v := s.viewOf(r.def.Executor)
	for _, instance := range v.offering(r.def, s.rules) {
		if v.places.StartsSooner(instance, queuedOn) && !r.resting(instance, v, now) {
			v.places.Take(instance)
			w.heir = instance.Process
			return true
		}
	}
	return false
}

// couldUsePlace reports whether an item waits that a free place on some instance could help.
func (r *run) couldUsePlace() bool {
	for i := range r.Items {
		item := &r.Items[i]
		attempt := item.Open()
		if attempt != nil && attempt.OnHold() && r.balances() || attempt == nil && item.Outcome == "" && len(r.refusals) > 0 {
			return true
		}
	}
	return false
}

// setAwaitsPlace puts the execution into the shard's awaitingPlace, or takes it out.
func (s *Shard) setAwaitsPlace(r *run, awaits bool) {
	if awaits == r.awaitsPlace {
		return
	}
	r.awaitsPlace = awaits
	if awaits {
		s.awaitingPlace.add(r)
	} else {
		s.awaitingPlace.remove(r)
	}
}

// offerFreePlaces has the oldest executions reviewed that could use the free places in a new roster.
func (s *Shard) offerFreePlaces(executor string, now time.Time) {
	v := s.viewOf(executor)
	free := 0
	for i := range v.roster.Executors[executor] {
		free += v.places.Free(&v.roster.Executors[executor][i])
	}
	if free == 0 {
		return
	}
	var waiting []*run
	for r := range s.awaitingPlace[executor] {
		usable := func(instance *message.Instance) bool {
			return v.places.Free(instance) > 0 && !r.resting(instance, v, now)
		}
		if slices.ContainsFunc(v.offering(r.def, s.rules), usable) {
			waiting = append(waiting, r)
		}
	}
	slices.SortFunc(waiting, func(a, b *run) int { return cmp.Compare(a.ID, b.ID) })
	for _, r := range waiting[:min(len(waiting), free)] {
		s.reviews.soon(r, now)
	}
}
