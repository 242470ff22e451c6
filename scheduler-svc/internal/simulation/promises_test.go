package simulation_test

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/message"
)

// checkFiring verifies that no job has stopped firing, once all has been well for a while.
func (w *world) checkFiring() {
	const maxDelay = 20 * second
	for _, id := range jobIDs {
		j := w.checker.jobs[id]
		if j == nil || j.record.Deleted() || j.record.Pause != nil {
			continue
		}
		switch next := j.record.Cursor.Next; {
		case next.IsZero() && !slices.Contains(slices.Collect(maps.Values(w.checker.unfinished)), j.record.Key):
			violate("P2", "%s has no next slot, and no execution to count one from", id)
		case !next.IsZero() && w.clock.now().Sub(next) > maxDelay:
			violate("P2", "the slot %s of %s is still undecided at %s", next, id, w.clock.now())
		}
	}
}

// checkRecord compares what the store has with the schedules, and with the executors' own record. It returns all that is stored.
func (w *world) checkRecord() (stored []any) {
	from, to := w.clock.epoch.AddDate(0, 0, -1), w.clock.epoch.AddDate(0, 0, 1)
	visible := map[ident.Attempt]bool{}
	for _, id := range jobIDs {
		j := w.checker.jobs[id]
		if j == nil {
			continue
		}
		executions := must(w.store.ExecutionsBetween(w.ctx, j.record.Key, from, to, math.MaxInt32))
		gaps := must(w.store.GapsBetween(w.ctx, j.record.Key, from, to, math.MaxInt32))
		checkSlots(j, executions, gaps, w.clockMoved())
		for _, e := range executions {
			w.record("ended: "+strings.TrimSpace(string(e.State)+" "+string(e.Reason)), e.ID)
			checkPolicy(e, j.versions[e.Version])
			w.checkOutcome(e)
			eachAttempt(e, func(id ident.Attempt, attempt *execution.Attempt) {
				visible[id] = true
				w.checkAttempt(id, attempt)
			})
		}
		stored = append(stored, executions, gaps)
	}
	for _, t := range w.checker.starts {
		if !visible[t.id] {
			violate("P3", "%s ran on %s as attempt %s, of which there is no record", t.work.Key, t.process.id, t.id)
		}
	}
	return stored
}

// checkSlots verifies that each slot of the job's schedules, and nothing else, is accounted for exactly once.
func checkSlots(j *trackedJob, executions []*execution.Execution, gaps []job.Gap, clockMoved bool) {
	var slots []time.Time
	for _, p := range j.periods {
		slots = append(slots, p.slots()...)
	}
	// The slots of a fixed delay depend on how long its executions took.
	delayed := func(t time.Time) bool {
		return slices.ContainsFunc(j.periods, func(p period) bool { return p.schedule.Delay != "" && t.After(p.from) && !t.After(p.to) })
	}
	slices.SortFunc(slots, time.Time.Compare)
	accounts := map[int64]string{}
	account := func(slot time.Time, as string) {
		if _, isSlot := slices.BinarySearchFunc(slots, slot, time.Time.Compare); !isSlot && !delayed(slot) {
			violate("P6", "%s has %s for %s, which is no slot of its schedule", j.record.ID, as, slot)
		}
		if other := accounts[slot.UnixMicro()]; other != "" {
			violate("P1", "the slot %s of %s has both %s and %s", slot, j.record.ID, other, as)
		}
		accounts[slot.UnixMicro()] = as
	}
	// The delay counts from whichever is heard of last, so the check needs each slot's execution to have been the only one.
	alone := !slices.ContainsFunc(executions, func(e *execution.Execution) bool { return e.ManualRetries > 0 })
	var last *execution.Execution
	for _, e := range executions {
		if e.Cause != execution.Scheduled {
			continue
		}
		account(e.ScheduledAt, "execution "+e.ID.String())
		if last != nil && alone && delayed(last.ScheduledAt) && delayed(e.ScheduledAt) && !endedLate(last) && e.ScheduledAt.Sub(last.EndedAt) < delay && !clockMoved {
			violate("P6", "the slot %s of %s is less than its delay after the end at %s", e.ScheduledAt, j.record.ID, last.EndedAt)
		}
		last = e
	}
	for _, gap := range gaps {
		within := []time.Time{gap.First, gap.Last}
		for _, slot := range slots {
			if slot.After(gap.First) && slot.Before(gap.Last) {
				within = append(within, slot)
			}
		}
		within = slices.CompactFunc(within, time.Time.Equal)
		if int64(len(within)) != gap.Slots || gap.Reason == "" {
			violate("P2", "%s has the gap %+v, which covers %d slots", j.record.ID, gap, len(within))
		}
		for _, slot := range within {
			account(slot, "a gap")
		}
	}
	for _, slot := range slots {
		if accounts[slot.UnixMicro()] == "" {
			violate("P2", "the slot %s of %s has neither an execution nor a gap", slot, j.record.ID)
		}
	}
}

// endedLate reports whether a late result, or an attempt that came back, may have moved the execution's end.
func endedLate(e *execution.Execution) (late bool) {
	eachAttempt(e, func(_ ident.Attempt, attempt *execution.Attempt) {
		late = late || attempt.Late || !attempt.ReturnedAt.IsZero()
	})
	return late
}

// checkPolicy verifies that each further attempt was allowed. An operator's retry allows anything.
func checkPolicy(e *execution.Execution, doc spec.Job) {
	for i := 0; i < len(e.Items) && e.ManualRetries == 0; i++ {
		attempts, failures := e.Items[i].Attempts, 0
		for n := 0; n < len(attempts)-1; n++ {
			a := attempts[n]
			unknown := a.Outcome == execution.OutcomeUnknown || a.Late
			if !unknown && a.Reason != execution.HandedOver || unknown && (doc.OnLost != "failover" || !a.StopAt.IsZero()) {
				failures++
			}
			if a.Outcome == execution.Succeeded && !a.Late || unknown && doc.OnLost == "fail" || failures >= doc.Retry.Attempts {
				violate("P3", "item %d of execution %s was tried again after %+v, under %+v and onLost %s", i, e.ID, a, doc.Retry, doc.OnLost)
			}
		}
	}
}

// checkOutcome verifies that an execution says what became of its items, and blames no executor for Hotaru's outage.
func (w *world) checkOutcome(e *execution.Execution) {
	if !e.State.Finished() {
		violate("P4", "execution %s is still %s: %s", e.ID, e.State, e.Detail)
	}
	done := 0
	for i, item := range e.Items {
		if last := item.Last(); last != nil && last.Outcome == execution.Succeeded || item.Outcome == execution.Skipped {
			done++
		}
		if item.Reason == execution.NoInstance && !w.has[executorFaults] && w.workers > 10 {
			violate("P4", "item %d of execution %s found no instance, though nothing was wrong with any: %s", i, e.ID, item.Detail)
		}
	}
	if len(e.Items) > 0 && (done == len(e.Items)) != (e.State == execution.Succeeded) && e.Attempts() > 0 {
		violate("P4", "execution %s is %s, with %d of %d items done", e.ID, e.State, done, len(e.Items))
	}
}

// checkAttempt verifies that an attempt has the result that its handler gave, if its process could still tell it.
func (w *world) checkAttempt(id ident.Attempt, attempt *execution.Attempt) {
	t := cmp.Or(w.checker.attempts[id].start, &task{})
	if attempt.Late {
		w.record("late result", id)
	}
	switch known := attempt.Outcome != execution.OutcomeUnknown; {
	case known && (attempt.Outcome == execution.Succeeded) != (t.result == message.Succeeded),
		attempt.Reason == execution.HandlerError && t.result != message.Failed:
		violate("P4", "attempt %s is %s (%s), and its handler's result was %q", id, attempt.Outcome, attempt.Reason, t.result)
	case known && attempt.Reason == execution.Timeout && t.process.native && t.endedAt-t.startedAt < timeout-second && !w.clockMoved():
		violate("P4", "attempt %s has timed out, and its handler took %s", id, t.endedAt-t.startedAt)
	case !known && t.result != "" && t.process.native && !t.process.dead:
		violate("P4", "attempt %s is still lost, though %s had its result %s", id, t.process.id, t.result)
	}
}
