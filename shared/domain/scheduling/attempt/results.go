package attempt

import (
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/instant"
	"github.com/hotaru/hotaru/shared/message"
)

// An execution is stored whole at each change, so one with many items keeps less of each error.
const (
	manyItems  = 32
	shortError = 256
)

// HasManyItems reports whether the execution is costly to store and to review.
func (t *Tracker) HasManyItems() bool { return len(t.Items) > manyItems }

// applyResult ends the item's open attempt as its executor reported.
func (s *step) applyResult(i int, report *message.Report) {
	attempt := s.Items[i].Open()
	stop := attempt.Why
	stopped := endedByStop(attempt, report)
	recordResult(attempt, report)
	delete(s.refusals, attempt.Process) // It has room again.
	s.redact(attempt, s.Def)
	if s.HasManyItems() {
		cut := func(detail string) string { return message.CleanText(detail, shortError) }
		attempt.Why = execution.NewWhy(attempt.Reason, execution.Shorten(attempt.DetailMessage(), cut))
	}
	switch {
	case attempt.Outcome == execution.Succeeded:
		// Work that was finished is reported as finished, even if it was told to stop.
		attempt.Compact()
		s.endItem(i, execution.Succeeded, execution.Why{}, attempt.EndedAt)
	case stopped && stop.Reason != "":
		confirmStop(attempt, stop)
		s.afterStop(i, attempt.Why, false)
	case report.Kind == message.HandedOver && s.Items[i].Handovers < job.MaxHandovers:
		s.Items[i].Handovers++
		s.reopenItem(i, attempt.Why, attempt.EndedAt)
	default:
		s.afterFailure(i, attempt.Why, report.Permanent)
	}
}

// ApplyLateResult takes in a report that matches as a LateResult. It always changes the execution, but decides the item
// only if no later attempt has taken over. current is the job's present definition, or nil; it says which parameters are secret.
func (t *Tracker) ApplyLateResult(m Match, report *message.Report, current *job.Definition) {
	item, attempt := &t.Items[m.item], m.attempt
	stop := attempt.Why
	recordResult(attempt, report)
	if current != nil {
		t.redact(attempt, current)
	}
	attempt.Late, attempt.Stale = true, !item.Current(attempt)
	switch stopped := attempt.Outcome != execution.Succeeded && endedByStop(attempt, report); {
	case stopped && attempt.StopAt.IsZero():
		attempt.Reason = stop.Reason
	case stopped:
		confirmStop(attempt, stop)
	case attempt.Stale, report.Kind == message.HandedOver:
	case attempt.Outcome == execution.Succeeded:
		item.End(execution.Succeeded, execution.Why{}, attempt.EndedAt)
	case item.Outcome == execution.Failed:
		item.Why, item.EndedAt = attempt.Why, attempt.EndedAt
	}
	if !attempt.StopAt.IsZero() && item.SameAs(stop) {
		item.Why = stop.Confirmed() // However the handler ended, it no longer runs.
	}
}

// redact masks in an attempt's error the values of the parameters that are secret in def.
func (t *Tracker) redact(attempt *execution.Attempt, def *job.Definition) {
	attempt.Why = attempt.Redacted(func(detail string) string { return job.Redact(detail, def.Secrets, def.Params, t.Params) })
}

// confirmStop gives an attempt whose handler has returned the reason for which it was stopped.
func confirmStop(attempt *execution.Attempt, stop execution.Why) {
	attempt.Why = stop.Confirmed()
	if stop.Reason != execution.Timeout {
		attempt.Outcome = execution.Cancelled
	}
}

// endedByStop reports whether the attempt was still at work when it was told to stop. Its result may only have been slow to come.
func endedByStop(attempt *execution.Attempt, result *message.Report) bool {
	return !attempt.StopAt.IsZero() && !result.At.Before(attempt.StopAt) || result.Kind == message.Cancelled
}

func recordResult(attempt *execution.Attempt, report *message.Report) {
	if !report.StartedAt.IsZero() {
		attempt.StartedAt = instant.Latest(report.StartedAt, attempt.DispatchedAt)
	}
	attempt.EndedAt = instant.Latest(report.At, instant.Latest(attempt.StartedAt, attempt.DispatchedAt))
	if report.Progress != nil {
		attempt.LogChunks = report.Progress.LogChunks
	}
	switch {
	case report.Kind == message.Succeeded:
		attempt.Outcome, attempt.Why = execution.Succeeded, execution.Why{}
	case report.Kind == message.Failed && report.Shutdown:
		attempt.Outcome, attempt.Why = execution.Failed, execution.NewWhy(execution.Shutdown, errorOf(report))
	case report.Kind == message.HandedOver:
		attempt.Outcome, attempt.Why = execution.Cancelled, execution.NewWhy(execution.HandedOver, errorOf(report))
	default:
		attempt.Outcome, attempt.Why = execution.Failed, execution.NewWhy(execution.HandlerError, errorOf(report))
	}
}
