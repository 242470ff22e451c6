package admission

import (
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/job"
)

// Line is one job's unfinished executions, in the order of their turns. The zero value is empty.
type Line struct {
	entries []*Entry
}

// Len returns the number of executions.
func (l *Line) Len() int { return len(l.entries) }

// Entries returns the executions in order. The slice is good until the line changes, and the caller must not change it.
func (l *Line) Entries() []*Entry { return l.entries }

// First returns the execution whose turn it is, or nil.
func (l *Line) First() *Entry {
	if len(l.entries) == 0 {
		return nil
	}
	return l.entries[0]
}

// Contains reports whether any execution matches.
func (l *Line) Contains(match func(*Entry) bool) bool { return slices.ContainsFunc(l.entries, match) }

// Add puts an execution at the end, but ahead of repairs that wait: a slot must not wait for a whole backfill.
func (l *Line) Add(e *Entry) {
	at := len(l.entries)
	for !e.IsWaitingRepair() && e.Def.Overlap.Policy != job.Allow && at > 0 && l.entries[at-1].IsWaitingRepair() {
		at--
	}
	l.entries = slices.Insert(l.entries, at, e)
}

// AddFirst puts an execution ahead of all others.
func (l *Line) AddFirst(e *Entry) { l.entries = slices.Insert(l.entries, 0, e) }

// Remove takes an execution out of the line.
func (l *Line) Remove(e *Entry) {
	l.entries = slices.DeleteFunc(l.entries, func(other *Entry) bool { return other == e })
}

// YieldToBegun moves the executions that have begun to the front, if e is first in line and must not run beside them.
// That can happen because a reload orders executions by age, and an edit can change the policy under which they began.
func (l *Line) YieldToBegun(e *Entry) {
	if l.First() != e || e.MayOverlap() || !l.Contains((*Entry).HasBegun) {
		return
	}
	rank := func(e *Entry) int {
		if e.HasBegun() {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(l.entries, func(a, b *Entry) int { return rank(a) - rank(b) })
}

// HasRoom reports whether the policy is Queue, and one more execution may wait under it. Backlog takes up no room.
func (l *Line) HasRoom(overlap job.Overlap) bool {
	if overlap.Policy != job.Queue {
		return false
	}
	queued := 0
	for _, e := range l.entries {
		if len(e.Items) == 0 && !e.Backlog {
			queued++
		}
	}
	return queued < overlap.Limit
}

// BlockerAt returns the execution that was in the way of a slot due at that time, or nil. One that became active only later,
// or is backlog, is there because Hotaru was late: the slot waits behind it whatever the overlap policy.
func (l *Line) BlockerAt(due time.Time) *Entry {
	for _, e := range l.entries {
		if !e.Backlog && e.activeSince().Before(due) {
			return e
		}
	}
	return nil
}

// Backlog is the state of the executions with which a job catches up.
type Backlog uint8

// The states of a backlog.
const (
	// NoBacklog means that the job is not catching up.
	NoBacklog Backlog = iota
	// Draining means that the backlog is moving, so new slots join it.
	Draining
	// Stalled means that one execution has held it up from the job's last slot to its next. New slots do not join it,
	// since behind a slow handler or a missing executor it would grow for ever.
	Stalled
)

// Backlog returns the state of the job's backlog, given when its last slot was due.
func (l *Line) Backlog(lastDue time.Time) Backlog {
	switch first := l.First(); {
	case first == nil || !first.Backlog:
		return NoBacklog
	case first.activeSince().Before(lastDue):
		return Stalled
	default:
		return Draining
	}
}

// BlocksNextSlot reports whether the job's next slot is an overlap, provided that the first execution is still at work.
func (l *Line) BlocksNextSlot(lastDue, nextDue time.Time) bool {
	return l.Backlog(lastDue) == Stalled || l.BlockerAt(nextDue) != nil
}

// DecideOverlapped settles the first execution in line, if it had to wait because its blocker was in doubt, and that has now ended.
// The verdict is Skip if the blocker's result shows that it was still running when the other was due.
func (l *Line) DecideOverlapped(ended *Entry) Decision {
	if first := l.First(); first != nil && first.Blocker == ended.ID && ended.ranUntil(first.DueAt()) {
		return skipFor(ended, execution.Running)
	}
	return Decision{}
}

// OverlappedIfOnTime returns the waiting slots that would have been skipped if an execution, which has now ended, had started
// at its own slot. Without this, a slow job would spend many times an outage on running that outage's slots.
func (l *Line) OverlappedIfOnTime(ended *Entry) ([]*Entry, Decision) {
	overlap := ended.Def.Overlap
	canSkip := overlap.Policy == job.Skip || overlap.Policy == job.Queue
	if l.Len() == 0 || !canSkip || ended.Cause != execution.Scheduled || ended.Def.Misfire.Policy == job.CatchUp {
		return nil, Decision{}
	}
	busyUntil := ended.ScheduledAt.Add(ended.longestHandlerTime())
	var overlapped []*Entry
	for _, e := range l.entries {
		isWaitingSlot := e.Cause == execution.Scheduled && e.ManualRetries == 0 && !e.HasBegun() && e.Version == ended.Version
		if isWaitingSlot && e.ScheduledAt.After(ended.ScheduledAt) && e.ScheduledAt.Before(busyUntil) {
			overlapped = append(overlapped, e)
		}
	}
	if overlap.Policy == job.Queue {
		overlapped = overlapped[min(overlap.Limit, len(overlapped)):]
	}
	if len(overlapped) == 0 {
		return nil, Decision{}
	}
	return overlapped, skipFor(ended, execution.Running)
}
