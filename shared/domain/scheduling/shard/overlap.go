package shard

import (
	"fmt"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/job"
)

// blocker returns the execution that was in the way at slot, or nil. One that
// only began after the slot, or is catching up, is there because Hotaru was late:
// the slot waits behind it whatever the overlap policy.
func (j *jobState) blocker(slot time.Time) *run {
	for _, r := range j.unfinished {
		if !r.Backlog && r.began().Before(slot) {
			return r
		}
	}
	return nil
}

func (r *run) began() time.Time {
	if accepted := r.AcceptedAt(); !accepted.IsZero() {
		return accepted
	}
	return latest(r.CreatedAt, r.RetriedAt)
}

func (j *jobState) hasBacklog() bool { return len(j.unfinished) > 0 && j.unfinished[0].Backlog }

// stalled reports whether one execution has held up the job's backlog from its
// last slot to its next. Slots join a backlog only while it drains: behind a slow
// handler or a missing executor it would grow for ever.
func (j *jobState) stalled() bool {
	return j.hasBacklog() && j.unfinished[0].began().Before(j.Cursor.Last.Add(j.def.Offset))
}

// contested reports whether the fate of the job's next slot depends on its oldest
// execution being still at work.
func (j *jobState) contested() bool { return j.stalled() || j.blocker(j.dueAt()) != nil }

// oldest returns the execution that is in the way of one asked for now, or nil.
func (j *jobState) oldest() *run {
	if len(j.unfinished) == 0 {
		return nil
	}
	return j.unfinished[0]
}

// skip records an execution that does not run.
func (s *Shard) skip(r *run, why execution.Why, now time.Time) {
	r.End(api.Skipped, why, now)
	s.addRun(r)
	s.touch(r)
}

// admitOrSkip is admit for an execution that is recorded even if it is refused.
func (s *Shard) admitOrSkip(r, blocker *run, now time.Time) {
	blocker = s.admit(r, blocker, now)
	if blocker != nil {
		r.Blocker = blocker.ID
		s.addRun(r)
		s.skipForOverlap(r, blockedBy(blocker), now)
	}
}

func (s *Shard) skipForOverlap(r *run, detail string, now time.Time) {
	r.End(api.Skipped, execution.Why{Reason: execution.Overlap, Detail: detail}, now)
	s.touch(r)
	s.noteTrouble(r.job, Trouble{Kind: api.TroubleMissed, Count: 1, Detail: "skipped: " + detail, Execution: r.ID}, now)
}

func blockedBy(blocker *run) string {
	return fmt.Sprintf("execution %s is still %s", blocker.ID, blocker.State)
}

// admit applies the overlap policy to a new execution. If that refuses it, admit
// returns the execution to blame, and has changed nothing.
func (s *Shard) admit(r, blocker *run, now time.Time) *run {
	j, overlap := r.job, r.def.Overlap
	switch {
	case len(j.unfinished) >= job.MaxUnfinished:
		return j.unfinished[0]
	case blocker != nil && j.refuses(r):
		return blocker
	}
	s.addRun(r)
	s.track(r)
	// It is tracked first, or the end of one that it replaces would restart a fixed delay.
	if blocker != nil && overlap.Policy == job.Replace {
		s.replaceOthers(r, now)
	}
	s.touch(r)
	s.review(r, now)
	return nil
}

// refuses reports whether the overlap policy turns a new execution away, if another is in its way.
func (j *jobState) refuses(r *run) bool {
	overlap := r.def.Overlap
	return overlap.Policy == job.Skip || overlap.Policy == job.Queue && j.queued() >= overlap.Limit
}

// queued counts the executions that take up room under the Queue policy.
func (j *jobState) queued() int {
	count := 0
	for _, r := range j.unfinished {
		if len(r.Items) == 0 && !r.Backlog {
			count++
		}
	}
	return count
}

// waitingRepair reports whether it is a backfill, or an operator's retry, that has not had its turn.
func (r *run) waitingRepair() bool {
	return !r.begun() && (r.Cause == execution.Backfill || r.Retries > 0)
}

// mayBegin reports whether it is the turn of an execution that has not begun.
func (r *run) mayBegin() bool {
	return r.overlaps() || r.job.unfinished[0] == r
}

// putBegunFirst restores the order of turns, in which nothing that waits is ahead of what has begun.
// A reload orders executions by age, and an edit can change the policy under which they began.
func (j *jobState) putBegunFirst() {
	if !slices.ContainsFunc(j.unfinished, (*run).begun) {
		return
	}
	turn := func(r *run) int {
		if r.begun() {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(j.unfinished, func(a, b *run) int { return turn(a) - turn(b) })
}

// overlaps reports whether it may run beside its job's other executions.
func (r *run) overlaps() bool {
	return r.def.Overlap.Policy == job.Allow && r.Cause != execution.Backfill
}

// undecided reports whether the fate of the job's next slot depends on something that Hotaru does not know.
// If there is room in its queue it does not: the slot runs whether or not the oldest execution is still at work.
func (s *Shard) undecided(j *jobState, now time.Time) bool {
	overlap := j.def.Overlap
	if overlap.Policy == job.Allow || !j.contested() || s.occupies(j.unfinished[0], now) {
		return false
	}
	return overlap.Policy != job.Queue || j.queued() >= overlap.Limit
}

// skipIfOverlapped settles the slots that had to be admitted while it was not known whether an execution,
// which has now ended, was still at work. Those that came before its result are skipped after all.
func (s *Shard) skipIfOverlapped(ended *run, now time.Time) {
	j := ended.job
	for len(j.unfinished) > 0 {
		r := j.unfinished[0]
		if r.Blocker != ended.ID || !ended.ranUntil(r.ScheduledAt.Add(r.def.Offset)) {
			return
		}
		j.unfinished = slices.Delete(j.unfinished, 0, 1)
		s.unindex(r)
		s.reviews.set(r, time.Time{})
		s.skipForOverlap(r, fmt.Sprintf("execution %s is still %s", ended.ID, api.Running), now)
	}
}

// ranUntil reports whether a result shows that a handler of the execution was still running at that time.
func (r *run) ranUntil(at time.Time) bool {
	return slices.ContainsFunc(r.Items, func(item execution.Item) bool {
		last := item.Last()
		return last != nil && last.Outcome != execution.Unknown && last.EndedAt.After(at)
	})
}

// occupies reports whether an unfinished execution is known to have held its
// job's place at the job's cursor, and not merely to be unheard of.
func (s *Shard) occupies(r *run, now time.Time) bool {
	v := s.viewOf(r.def.Executor)
	for i := range r.Items {
		item, w := &r.Items[i], &r.watches[i]
		switch attempt := item.Open(); {
		case item.Outcome != "":
		case attempt == nil:
			if now.Before(item.NotBefore) || v.complete(now) {
				return true
			}
		case attempt.OnHold(), !attempt.SilentSince.IsZero(), !attempt.HeardAt.Before(r.job.dueAt()):
			return true
		case attempt.State() == api.Stopping:
			if v.fresh(now) && v.process(r.def.Executor, attempt.Process) != nil {
				return true
			}
		case !attempt.Native && !attempt.AcceptedAt.IsZero() && v.fresh(now) && w.asks == 0 && w.sight.Equal(v.since):
			// Asking such a client means repeating its trigger. Its session is evidence enough.
			if instance := v.process(r.def.Executor, attempt.Process); instance != nil && slices.Contains(instance.Sessions, attempt.Session) {
				return true
			}
		}
	}
	return false
}

// unpark lets a parked slot be decided, once it can be.
func (s *Shard) unpark(j *jobState, now time.Time) {
	if j.parked && !s.undecided(j, now) {
		s.armSlot(j)
	}
}
