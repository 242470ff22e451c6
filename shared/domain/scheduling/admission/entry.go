package admission

import (
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/instant"
)

// lateAfter is how long after it was due a slot counts as late. A late slot of a job that catches up is backlog.
const lateAfter = 250 * time.Millisecond

// Entry is an execution, with the version of its job that it runs under.
type Entry struct {
	*execution.Execution
	// Def is nil for a finished execution that was read from history.
	Def *job.Definition
}

// DueAt returns when the execution was meant to fire.
func (e *Entry) DueAt() time.Time { return e.ScheduledAt.Add(e.Def.SpreadOffset) }

// IsLate reports whether an execution that gets under way at that time is late.
func (e *Entry) IsLate(at time.Time) bool { return at.Sub(e.DueAt()) > lateAfter }

// HasBegun reports whether the execution has been admitted, so that its items may have attempts.
func (e *Entry) HasBegun() bool { return len(e.Items) > 0 && !e.Requeued }

// IsWaitingRepair reports whether the execution is a backfill, or an operator's retry, that has not begun.
func (e *Entry) IsWaitingRepair() bool {
	return !e.HasBegun() && (e.Cause == execution.Backfill || e.ManualRetries > 0)
}

// MayOverlap reports whether the execution may run beside its job's other executions.
func (e *Entry) MayOverlap() bool {
	return e.Def.Overlap.Policy == job.Allow && e.Cause != execution.Backfill
}

// MayHaveStarted reports whether a handler may have started: the execution has an attempt that is not on hold.
func (e *Entry) MayHaveStarted() bool {
	for i := range e.Items {
		item := &e.Items[i]
		onlyHeld := len(item.Attempts) == 1 && item.Open() != nil && item.Open().OnHold()
		if len(item.Attempts) > 0 && !onlyHeld {
			return true
		}
	}
	return false
}

// activeSince returns when an instance accepted the execution, or else since when it has been waiting.
func (e *Entry) activeSince() time.Time {
	if accepted := e.AcceptedAt(); !accepted.IsZero() {
		return accepted
	}
	return instant.Latest(e.CreatedAt, e.RetriedAt)
}

// ranUntil reports whether a result shows that a handler of the execution was still running at that time.
func (e *Entry) ranUntil(at time.Time) bool {
	return slices.ContainsFunc(e.Items, func(item execution.Item) bool {
		last := item.Last()
		return last != nil && last.Outcome != execution.OutcomeUnknown && last.EndedAt.After(at)
	})
}

// longestHandlerTime returns the longest time for which a result shows one of the execution's handlers to have run.
func (e *Entry) longestHandlerTime() (longest time.Duration) {
	for i := range e.Items {
		if last := e.Items[i].Last(); last != nil && last.Outcome != execution.OutcomeUnknown && !last.StartedAt.IsZero() {
			longest = max(longest, last.EndedAt.Sub(last.StartedAt))
		}
	}
	return longest
}
