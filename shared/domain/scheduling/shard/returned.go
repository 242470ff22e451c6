package shard

import (
	"fmt"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/message"
)

// stillHas reports whether a report says that its process runs the attempt, or has it on hold.
func stillHas(report *message.Report) bool { return report.Kind == message.Started || report.Hold > 0 }

// takeReturn takes news of an attempt that was given up, and that its process turns out to have. If its item has not
// gone on without it, it is open again and has its place back. It returns the execution if that must be reviewed.
func (s *Shard) takeReturn(r *run, i int, attempt *execution.Attempt, report *message.Report, now time.Time) *run {
	// A report that was held up on its way tells of a time before the attempt was given up.
	isNews := report.At.After(attempt.EndedAt.Add(-LossGrace))
	j := s.job(r.Job)
	if !isNews || !r.Items[i].Current(attempt) || attempt.Forced || r.Requeued || j == nil || j.def == nil {
		if isNews && report.Kind == message.Started && attempt.ReturnedAt.IsZero() {
			attempt.ReturnedAt = report.At
			s.touch(r)
		}
		s.dismiss(r, i, attempt, report, now)
		return nil
	}

	superseded := r.State.Finished() && j.hasSuccessorOf(r)
	if r.State.Finished() {
		s.reinstate(r, j, now)
	}
	s.reopenAttempt(r, i, report.At)
	if superseded && attempt.StopAt.IsZero() {
		detail := fmt.Sprintf("instance %s came back with it after a later execution had begun", attempt.Instance)
		s.stopAttempt(r, i, execution.Why{Reason: execution.Lost, Detail: detail}, now)
	}
	s.takeNews(r, i, report, now)
	return r
}

// hasSuccessorOf reports whether an execution has begun that a finished one must not run beside.
func (j *jobState) hasSuccessorOf(r *run) bool {
	switch {
	case j.def.Overlap.Policy == job.Allow:
		return false
	case slices.ContainsFunc(j.unfinished, (*run).mayHaveBegun):
		return true
	case slices.ContainsFunc(j.unfinished, func(other *run) bool { return other.ID == j.lastDispatched }):
		return false
	case j.lastDispatched != 0:
		return j.lastDispatched != r.ID
	default:
		// An earlier owner may have dispatched one, if a slot has been taken since.
		return j.Cursor.Last.After(r.EndedAt) && len(j.unfinished) == 0
	}
}

// mayHaveBegun reports whether the execution has an attempt that is not on hold.
func (r *run) mayHaveBegun() bool {
	for i := range r.Items {
		item := &r.Items[i]
		onlyHeld := len(item.Attempts) == 1 && item.Open() != nil && item.Open().OnHold()
		if len(item.Attempts) > 0 && !onlyHeld {
			return true
		}
	}
	return false
}

// reinstate makes a finished execution the first of its job's unfinished ones.
func (s *Shard) reinstate(r *run, j *jobState, now time.Time) {
	r.job, r.def, r.watches = j, j.def, make([]watch, len(r.Items))
	if r.Version != j.Version {
		// Its own version is no longer in memory, so it is followed to its end and starts no other attempt.
		r.def = new(*j.def)
		r.def.Handler, r.def.Retry, r.def.OnLost = "", job.Retry{}, job.FailLost
	}
	r.End(api.Running, execution.Why{}, time.Time{})
	for _, other := range j.unfinished {
		if other.begun() && !other.mayHaveBegun() && !other.overlaps() {
			for i := range other.Items {
				if other.Items[i].Open() != nil {
					s.takeBackHeld(other, i, now)
				}
			}
			other.Items, other.watches, other.State = nil, nil, api.Waiting
			s.touch(other)
			s.reviews.soon(other, now)
		}
	}
	j.unfinished = slices.Insert(j.unfinished, 0, r)
	s.index(r)
}

// reopenAttempt undoes giveUp.
func (s *Shard) reopenAttempt(r *run, i int, at time.Time) {
	item := &r.Items[i]
	attempt := item.Last()
	if attempt.FailedOver {
		item.Failovers = max(item.Failovers-1, 0)
	} else if attempt.StopAt.IsZero() || attempt.Reason == execution.Timeout {
		item.Failures = max(item.Failures-1, 0)
	}
	attempt.Why = attempt.Pending()
	if attempt.StopAt.IsZero() {
		attempt.Why = execution.Why{}
	}
	attempt.Outcome, attempt.EndedAt, attempt.ReturnedAt = "", time.Time{}, at
	attempt.FailedOver, attempt.StopOverdue, attempt.SilentSince = false, false, time.Time{}
	s.reopen(r, i, execution.Why{}, time.Time{})
}

// dismiss tells an attempt that stays given up to stop, if nobody wants its result.
func (s *Shard) dismiss(r *run, i int, attempt *execution.Attempt, report *message.Report, now time.Time) {
	if report.Hold > 0 {
		s.send(message.Command{Kind: message.Withdraw, Session: report.Session, Attempt: report.Attempt}, now)
		return
	}
	// It does so once, since the answer is another report.
	if attempt.Dismissed || r.Items[i].Current(attempt) && attempt.StopAt.IsZero() && r.Stop == nil && !r.Requeued {
		return
	}
	attempt.Dismissed, attempt.Session = true, report.Session
	s.touch(r)
	s.send(r.cancel(attempt, attempt.Reason), now)
}
