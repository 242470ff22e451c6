package shard

import (
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/schedule"
)

const (
	// maxSlotsPerStep bounds the slots within grace that one step takes.
	maxSlotsPerStep = 1000
	// backlogAfter is how late a slot of a catch-up job is when it counts as backlog.
	backlogAfter = 250 * time.Millisecond
)

// fire takes the job's due slots and returns how many executions they made. If
// it is not known whether they overlap, the cursor waits until it is: an outage
// must not pass for a slow handler.
func (s *Shard) fire(j *jobState, now time.Time) int {
	if j.dormant {
		s.wake(j)
		return 0
	}
	if j.Deleted() {
		s.purge(j, now)
		return 0
	}
	if pause := j.Pause; pause != nil {
		// A slot at the very end of the pause runs.
		s.resume(j, pause.Until.Add(-1))
		s.audit(Request{Actor: "hotaru", Reason: "the pause has expired"}, "job.resume", j, pause, nil, now)
		s.pending.urgent = true
		return 0
	}
	if s.undecided(j, now) {
		j.parked, j.parkedFor = true, j.unfinished[0].ID
		s.reviews.soon(j.unfinished[0], now)
		return 0
	}
	return s.takeDueSlots(j, now.Add(-j.def.Offset), now)
}

// takeDueSlots takes the slots up to until, which is now less the job's offset
// unless they cannot wait that out.
func (s *Shard) takeDueSlots(j *jobState, until, now time.Time) int {
	s.skipRestored(j, now)
	draining := j.hasBacklog() && !j.stalled()
	inDoubt := j.def.Overlap.Policy != job.Allow && j.contested() && !s.occupies(j.unfinished[0], now)
	// A wait that only showed a handler to be still running starts no backlog, which would grow for ever behind a slow one.
	stillRunning := !inDoubt && j.oldest() != nil && j.oldest().ID == j.parkedFor
	slots := s.takeMissedSlots(j, now)
	// Other slots that are late through Hotaru's own doing catch up, so that they have no later one skipped.
	catchingUp := j.def.Misfire.Policy == job.CatchUp || j.parkedFor != 0 || s.movedEarlier[j] != 0
	catchingUp = catchingUp && (!stillRunning || len(slots) > 0)
	days := s.rules.Calendars[j.def.Calendar]
	for taken := 0; j.due(until) && taken < maxSlotsPerStep; taken++ {
		if days != nil && days.Excludes(j.Cursor.Next.In(j.def.Schedule.Zone())) {
			s.exclude(j, j.Cursor.Next)
			continue
		}
		slots = append(slots, j.Cursor.Next)
		s.moveCursorPast(j, j.Cursor.Next)
	}
	for _, slot := range slots {
		s.pending.LatestSlot = latest(s.pending.LatestSlot, slot)
		r, due := s.newRun(j, execution.Scheduled, slot, now), slot.Add(j.def.Offset)
		r.Backlog = draining || catchingUp && (len(slots) > 1 || now.Sub(due) > backlogAfter)
		blocker := j.blocker(due)
		if inDoubt && blocker != nil && j.refuses(r) {
			// It cannot stay undecided, and is not skipped on a guess. It waits, for skipIfOverlapped to settle.
			r.Blocker, blocker = blocker.ID, nil
		}
		s.admitOrSkip(r, blocker, now)
	}
	if !j.due(until) {
		j.parkedFor = 0
		delete(s.movedEarlier, j)
	}
	s.restartDelay(j, now)
	s.armSlot(j)
	return len(slots)
}

// takeMissedSlots moves the cursor past the slots that are later than grace. It
// returns those that the misfire policy runs, and records the rest as gaps.
func (s *Shard) takeMissedSlots(j *jobState, now time.Time) (slots []time.Time) {
	missedTo := s.reachedAt(j, now).Add(-j.def.Offset - j.def.Misfire.Grace - s.movedEarlier[j] - 1)
	if !j.due(missedTo) {
		return nil
	}
	stretches := s.rules.Calendars[j.def.Calendar].Split(j.def.Schedule, j.Cursor.Next, missedTo)
	for _, stretch := range slices.Backward(stretches) {
		if !stretch.Excluded {
			slots = append(j.def.Schedule.Latest(stretch.First, stretch.To, j.def.Misfire.Runs()-len(slots)), slots...)
		}
	}
	for _, stretch := range stretches {
		switch {
		case stretch.Excluded:
			s.exclude(j, stretch.To)
		case len(slots) == 0 || slots[0].After(stretch.To):
			s.recordGap(j, stretch.To, now)
		default:
			s.recordGap(j, slots[0].Add(-1), now)
			_, last := j.def.Schedule.Span(j.Cursor.Next, stretch.To)
			s.moveCursorPast(j, last)
		}
	}
	return slots
}

// reachedAt returns the time by which the lateness of the job's slots is judged. Time for which they were
// undecided is not lateness, for up to startWithin. An outage is, so it counts from the end of the last one.
func (s *Shard) reachedAt(j *jobState, now time.Time) time.Time {
	v := s.viewOf(j.def.Executor)
	if j.parkedFor == 0 || !v.fresh(now) {
		return now
	}
	return earliest(now, latest(v.since, now.Add(-j.def.StartWithin)))
}

// closeSlots accounts for every slot that is due, before the job's rules change.
func (s *Shard) closeSlots(j *jobState, now time.Time) {
	if j.def == nil {
		return
	}
	if j.Pause != nil || s.held {
		s.recordGap(j, now, now)
	}
	for until := now.Add(-j.def.Offset); j.due(until); {
		s.takeDueSlots(j, until, now)
	}
}

// dueAt returns when the job's next slot fires.
func (j *jobState) dueAt() time.Time {
	if j.Cursor.Next.IsZero() {
		return time.Time{}
	}
	return j.Cursor.Next.Add(j.def.Offset)
}

func (j *jobState) due(now time.Time) bool {
	return !j.Cursor.Next.IsZero() && !j.Cursor.Next.After(now)
}

func (s *Shard) moveCursorPast(j *jobState, slot time.Time) {
	j.Cursor = job.Cursor{Last: slot}
	if j.def.Schedule.Kind() != schedule.Delay {
		j.Cursor.Next = j.def.Schedule.Next(slot)
	}
	s.touchCursor(j)
}

// restartDelay plans the next slot of a fixed delay, counted from end, unless
// it has one or the execution of its last slot has yet to end.
func (s *Shard) restartDelay(j *jobState, end time.Time) {
	if j.def == nil || j.def.Schedule.Kind() != schedule.Delay || !j.Cursor.Next.IsZero() ||
		slices.ContainsFunc(j.unfinished, func(r *run) bool { return r.Cause == execution.Scheduled }) {
		return
	}
	next := j.def.Schedule.Next(latest(end, j.Cursor.Last))
	if !next.IsZero() && !next.After(j.UpdatedAt) {
		next = j.def.Schedule.Next(j.UpdatedAt) // News of the end came after an edit, which never fires backwards.
	}
	j.Cursor.Next = next
	if !j.Cursor.Next.IsZero() {
		s.touchCursor(j)
		s.armSlot(j)
	}
}

func (s *Shard) armSlot(j *jobState) {
	j.parked = false
	switch {
	case j.Deleted() && s.retention > 0:
		s.slots.set(j, j.DeletedAt.Add(max(s.retention, j.Retention)))
	case j.Pause != nil:
		s.slots.set(j, j.Pause.Until)
	case j.dormant:
		s.slots.set(j, j.wakeAt())
	case j.def == nil:
		s.slots.set(j, time.Time{})
	default:
		s.slots.set(j, j.dueAt())
	}
}
