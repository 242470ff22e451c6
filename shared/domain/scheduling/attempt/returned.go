package attempt

import (
	"time"

	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/liveness"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/message"
)

// An attempt has returned when it was given up, and its process turns out to have it still.
// It is reopened if its item has not gone on without it, and else dismissed.

// isRecent is false for a report that was delayed on its way, and tells of a time before the attempt was given up.
func isRecent(report *message.Report, attempt *execution.Attempt) bool {
	return report.At.After(attempt.EndedAt.Add(-liveness.LossGrace))
}

// MayReopen reports whether an attempt that has Returned can be open again.
func (t *Tracker) MayReopen(m Match, report *message.Report) bool {
	return isRecent(report, m.attempt) && t.Items[m.item].Current(m.attempt) && !m.attempt.Forced && !t.Requeued
}

// Reinstate makes a finished execution unfinished again, ahead of Reopen. def and version are its job's present ones.
func (t *Tracker) Reinstate(def *job.Definition, version int64) {
	t.Def, t.states = def, make([]itemState, len(t.Items))
	if t.Version != version {
		// Its own version is no longer in memory, so it is followed to its end and starts no other attempt.
		t.Def = new(*def)
		t.Def.Handler, t.Def.Retry, t.Def.OnLost = "", job.Retry{}, job.FailLost
	}
	t.End(execution.Running, execution.Why{}, time.Time{})
}

// Reopen undoes the giving up of an attempt that has Returned, and takes in its report. The execution then needs a Review.
// If superseded is set, a later execution has begun that this one must not run beside, and the attempt is told to stop.
func (d *Dispatcher) Reopen(t *Tracker, j Job, m Match, report *message.Report, superseded bool, now time.Time) Result {
	s := d.newStep(t, j, now)
	item, attempt := &t.Items[m.item], m.attempt
	if attempt.FailedOver {
		item.Failovers = max(item.Failovers-1, 0)
	} else if attempt.StopAt.IsZero() || attempt.Reason == execution.Timeout {
		item.Failures = max(item.Failures-1, 0)
	}
	attempt.Why = attempt.Pending()
	if attempt.StopAt.IsZero() {
		attempt.Why = execution.Why{}
	}
	attempt.Outcome, attempt.EndedAt, attempt.ReturnedAt = "", time.Time{}, report.At
	attempt.FailedOver, attempt.StopOverdue, attempt.SilentSince = false, false, time.Time{}
	s.reopenItem(m.item, execution.Why{}, time.Time{})

	if superseded && attempt.StopAt.IsZero() {
		detail := text.New("instance-came-back-late", "instance %s came back with it after a later execution had begun", attempt.Instance)
		s.stopAttempt(m.item, execution.NewWhy(execution.Lost, detail))
	}
	s.applyReport(m.item, report)
	return s.result
}

// Dismiss is for an attempt that has Returned and stays given up. It tells the attempt to stop if nobody wants its result.
func (d *Dispatcher) Dismiss(t *Tracker, m Match, report *message.Report, now time.Time) Result {
	s, attempt := d.newStep(t, Job{}, now), m.attempt
	if isRecent(report, attempt) && report.Kind == message.Started && attempt.ReturnedAt.IsZero() {
		attempt.ReturnedAt = report.At
		s.markChanged()
	}
	resultWanted := t.Items[m.item].Current(attempt) && attempt.StopAt.IsZero() && t.Stop == nil && !t.Requeued
	switch {
	case report.Hold > 0:
		s.send(replyTo(report, message.Withdraw))
	case !resultWanted && !attempt.Dismissed: // It is told only once, since the answer is another such report.
		attempt.Dismissed, attempt.Session = true, report.Session
		s.markChanged()
		s.send(t.cancelCommand(attempt, attempt.Reason))
	}
	return s.result
}
