package attempt

import (
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/instant"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// StopGrace is how long an attempt may take to stop before that is a trouble.
const StopGrace = 30 * time.Second

// StopReason returns why the execution may start no more attempts, or nil. The caller must not change it.
func (t *Tracker) StopReason(j Job) *execution.Why {
	if t.Stop == nil && j.Deleted {
		return &jobDeleted
	}
	return t.Stop
}

// ForceStop gives up, without waiting for their handlers, the attempts of an execution whose Stop is set.
// Those on hold are left for Review to take back.
func (d *Dispatcher) ForceStop(t *Tracker, j Job, actor string, now time.Time) Result {
	s := d.newStep(t, j, now)
	for i := range t.Items {
		attempt := t.Items[i].Open()
		if attempt == nil || attempt.OnHold() {
			continue
		}
		if attempt.StopAt.IsZero() {
			s.stopAttempt(i, *t.Stop)
		}
		s.send(t.cancelCommand(attempt, attempt.Reason))
		attempt.Why = execution.NewWhy(attempt.Reason, text.New("stop-forced", "%s; %s forced the end", attempt.DetailMessage(), actor))
		attempt.Forced = true
		s.giveUp(i, execution.Why{})
	}
	return s.result
}

// enforceTimeout stops an attempt that has run too long, and else returns when it will have.
func (r *review) enforceTimeout(i int) time.Time {
	attempt := r.Items[i].Open()
	if r.Def.Timeout == 0 || attempt.StartedAt.IsZero() {
		return time.Time{}
	}
	if deadline := attempt.StartedAt.Add(r.Def.Timeout); r.now.Before(deadline) {
		return deadline
	}
	if r.states[i].unanswered == 1 {
		return time.Time{} // The answer may be that it ended in time.
	}
	detail := text.New("attempt-ran-too-long", "it ran longer than %s", spec.DurationOf(r.Def.Timeout))
	r.stopAttempt(i, execution.NewWhy(execution.Timeout, detail))
	return r.now
}

// stopAttempt marks the item's open attempt as stopping. reviewOpen then sends the command.
func (s *step) stopAttempt(i int, why execution.Why) {
	attempt, state := s.Items[i].Open(), &s.states[i]
	if s.HasManyItems() {
		why.Coded = nil // Each attempt and item would repeat its arguments.
	}
	attempt.StopAt, attempt.Why = s.now, why
	state.unanswered, state.askedAt = 0, time.Time{}
	s.markChanged()
}

// isStopUnanswered reports whether a connected process has said nothing of a stop for so long that the attempt is given up.
// While it answers that the handler still runs, the attempt stays open. Firefly's clients never answer.
func (r *review) isStopUnanswered(attempt *execution.Attempt) bool {
	if !attempt.Native {
		return r.evidence.HasObserved(attempt.StopAt, StopGrace)
	}
	return r.evidence.HasObserved(instant.Latest(attempt.StopAt, attempt.HeardAt), r.stopAnswerTimeout())
}

func (t *Tracker) stopAnswerTimeout() time.Duration {
	if t.stopsWhenCutOff() {
		return StopGrace
	}
	return max(StopGrace, t.Def.LostAfter)
}

// reviewStopping raises a trouble for a stop that takes too long.
func (r *review) reviewStopping(attempt *execution.Attempt) time.Time {
	if attempt.StopOverdue {
		return r.pollAt(instant.Latest(attempt.StopAt, attempt.HeardAt).Add(r.stopAnswerTimeout()))
	}
	if !r.evidence.HasObserved(attempt.StopAt, StopGrace) {
		return r.pollAt(attempt.StopAt.Add(StopGrace))
	}
	attempt.StopOverdue = true
	r.raiseTrouble(attempt, job.TroubleUnstopped)
	return r.now.Add(evidencePoll)
}

// afterStop ends or reopens an item whose last attempt has ended because it was told to stop.
func (s *step) afterStop(i int, why execution.Why, final bool) {
	switch attempt := s.Items[i].Last(); {
	case why.Reason == execution.Timeout:
		s.afterFailure(i, why, final)
	case attempt.StopAt.Before(s.RetriedAt):
		// The attempt came back after an operator's retry, which the stop was not meant for.
		s.reopenItem(i, execution.Why{}, attempt.EndedAt)
	case why.Reason == execution.Lost:
		s.afterFailure(i, why, true)
	default:
		s.endItem(i, execution.Cancelled, why, attempt.EndedAt)
	}
}
