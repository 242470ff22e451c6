package shard

import (
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/message"
)

// An execution is stored whole at each change, so one with many items keeps less of each error.
const (
	manyItems  = 32
	shortError = 256
)

// takeResult ends the item's open attempt as its executor reported.
func (s *Shard) takeResult(r *run, i int, report *message.Report) {
	attempt := r.Items[i].Open()
	stop := attempt.Why
	stopped := endedByStop(attempt, report)
	recordResult(attempt, report)
	delete(r.refusals, attempt.Process) // It has room again.
	attempt.Detail = job.Redact(attempt.Detail, r.def.Secrets, r.def.Params, r.Params)
	if len(r.Items) > manyItems {
		attempt.Detail = message.CleanText(attempt.Detail, shortError)
	}
	switch {
	case attempt.Outcome == api.Succeeded:
		// Work that was finished is reported as finished, even if it was told to stop.
		attempt.Shed()
		s.endItem(r, i, api.Succeeded, execution.Why{}, attempt.EndedAt)
	case stopped && stop.Reason != "":
		confirmStop(attempt, stop)
		s.afterStop(r, i, attempt.Why, false)
	case report.Kind == message.HandedOver && r.Items[i].Handovers < job.MaxHandovers:
		r.Items[i].Handovers++
		s.reopen(r, i, attempt.Why, attempt.EndedAt)
	default:
		s.afterFailure(r, i, attempt.Why, report.Permanent)
	}
}

// confirmStop gives an attempt whose handler has returned the reason for which it was stopped.
func confirmStop(attempt *execution.Attempt, stop execution.Why) {
	attempt.Why = stop.Confirmed()
	if stop.Reason != execution.Timeout {
		attempt.Outcome = api.Cancelled
	}
}

// endedByStop reports whether the attempt was still at work when it was told to stop. Its result may only have been slow to come.
func endedByStop(attempt *execution.Attempt, result *message.Report) bool {
	return !attempt.StopAt.IsZero() && !result.At.Before(attempt.StopAt) || result.Kind == message.Cancelled
}

func recordResult(attempt *execution.Attempt, report *message.Report) {
	if !report.StartedAt.IsZero() {
		attempt.StartedAt = latest(report.StartedAt, attempt.DispatchedAt)
	}
	attempt.EndedAt = latest(report.At, latest(attempt.StartedAt, attempt.DispatchedAt))
	if report.Headway != nil {
		attempt.LogChunks = report.Headway.LogChunks
	}
	switch {
	case report.Kind == message.Succeeded:
		attempt.Outcome, attempt.Why = api.Succeeded, execution.Why{}
	case report.Kind == message.Failed && report.Shutdown:
		attempt.Outcome, attempt.Why = api.Failed, execution.Why{Reason: execution.Shutdown, Detail: report.Error}
	case report.Kind == message.HandedOver:
		attempt.Outcome, attempt.Why = api.Cancelled, execution.Why{Reason: execution.HandedOver, Detail: report.Error}
	default:
		attempt.Outcome, attempt.Why = api.Failed, execution.Why{Reason: execution.HandlerError, Detail: report.Error}
	}
}

// takeLateResult records the result of an attempt that had been given up. It
// decides the item only if no later attempt has taken over.
func (s *Shard) takeLateResult(r *run, i int, attempt *execution.Attempt, report *message.Report) {
	item := &r.Items[i]
	stop := attempt.Why
	recordResult(attempt, report)
	if j := s.job(r.Job); j != nil && j.def != nil {
		attempt.Detail = job.Redact(attempt.Detail, j.def.Secrets, j.def.Params, r.Params)
	}
	attempt.Late, attempt.Stale = true, !item.Current(attempt)
	s.touch(r)
	switch {
	case attempt.Outcome != api.Succeeded && endedByStop(attempt, report) && attempt.StopAt.IsZero():
		attempt.Reason = stop.Reason
	case attempt.Outcome != api.Succeeded && endedByStop(attempt, report):
		confirmStop(attempt, stop)
	case attempt.Stale, report.Kind == message.HandedOver:
	case attempt.Outcome == api.Succeeded:
		item.End(api.Succeeded, execution.Why{}, attempt.EndedAt)
	case item.Outcome == api.Failed:
		item.Why, item.EndedAt = attempt.Why, attempt.EndedAt
	}
	if !attempt.StopAt.IsZero() && item.Why == stop {
		item.Why = stop.Confirmed() // However the handler ended, it no longer runs.
	}
}

// giveUp ends the item's open attempt with its outcome unknown.
func (s *Shard) giveUp(r *run, i int, why execution.Why, now time.Time) {
	item := &r.Items[i]
	attempt := item.Open()
	attempt.Outcome, attempt.EndedAt = execution.Unknown, now
	final := r.def.OnLost == job.FailLost
	if !attempt.StopAt.IsZero() {
		attempt.Why = attempt.Unconfirmed()
		s.afterStop(r, i, attempt.Why, final)
		return
	}
	attempt.Why = why
	if r.def.OnLost == job.Failover && item.Failovers < job.MaxFailovers {
		item.Failovers++
		attempt.FailedOver = true
		s.reopen(r, i, why, now)
		return
	}
	s.afterFailure(r, i, why, final)
}

func (s *Shard) afterStop(r *run, i int, why execution.Why, final bool) {
	switch attempt := r.Items[i].Last(); {
	case why.Reason == execution.Timeout:
		s.afterFailure(r, i, why, final)
	case attempt.StopAt.Before(r.RetriedAt):
		// It came back after an operator's retry, which the stop was not meant for.
		s.reopen(r, i, execution.Why{}, attempt.EndedAt)
	case why.Reason == execution.Lost:
		s.afterFailure(r, i, why, true)
	default:
		s.endItem(r, i, api.Cancelled, why, attempt.EndedAt)
	}
}

func (s *Shard) endItem(r *run, i int, outcome api.State, why execution.Why, at time.Time) {
	r.Items[i].End(outcome, why, at)
	s.touch(r)
}
