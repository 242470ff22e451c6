package shard

import (
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/admission"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// conflict is what is in the way of a new execution. The zero value is nothing.
type conflict struct {
	blocker *admission.Entry
	// inDoubt is set if it is not known whether blocker is still at work.
	inDoubt bool
}

// submit puts a new execution through admission, and reviews it. If the verdict is Skip, it has changed nothing.
func (s *Shard) submit(e *executionState, c conflict, now time.Time) admission.Decision {
	candidate := admission.Candidate{Entry: &e.Entry, Line: &e.job.line, New: true, Blocker: c.blocker, BlockerInDoubt: c.inDoubt}
	decision := admission.Decide(candidate)
	if decision.Verdict == admission.Skip {
		return decision
	}
	if decision.Blocker != nil {
		e.Blocker = decision.Blocker.ID
	}
	s.addExecution(e)
	// It joins the line first, or the end of an execution that it replaces would plan a fixed delay's next slot.
	s.addUnfinished(e)
	if candidate.Replaces() {
		s.replaceOthers(e, now)
	}
	s.pending.addExecution(e)
	s.review(e, now)
	return decision
}

// submitOrSkip is submit for an execution that is recorded even if it is skipped.
func (s *Shard) submitOrSkip(e *executionState, c conflict, now time.Time) {
	decision := s.submit(e, c, now)
	if decision.Verdict == admission.Skip {
		s.addExecution(e)
		s.skip(e, decision, now)
	}
}

// beginIfAdmitted puts an execution that waits in its job's line through admission again, and acts on the verdict.
func (s *Shard) beginIfAdmitted(e *executionState, now time.Time) {
	e.job.line.YieldToBegun(&e.Entry)
	stop := e.StopReason(e.job.forAttempts())
	if stop != nil && !e.Requeued {
		e.End(execution.Cancelled, *stop, now)
		return
	}
	// A retry that is stopped has items already. It is admitted out of turn, only for those to be cancelled.
	var decision admission.Decision
	if stop == nil {
		decision = admission.Decide(admission.Candidate{Entry: &e.Entry, Line: &e.job.line})
	}
	switch decision.Verdict {
	case admission.Admit:
		e.Begin(now)
		s.pending.addExecution(e)
	case admission.Wait:
		e.WaitedInLine, e.Why = true, decision.Why
	case admission.Skip:
		s.skip(e, decision, now)
	}
}

// skip ends an execution that admission has skipped, and counts it among its job's missed slots.
func (s *Shard) skip(e *executionState, decision admission.Decision, now time.Time) {
	if decision.Blocker != nil {
		e.Blocker = decision.Blocker.ID
	}
	e.End(execution.Skipped, decision.Why, now)
	s.pending.addExecution(e)
	detail := text.New("trouble-skipped", "skipped: %s", decision.Why.DetailMessage())
	s.troubles.raise(e.job, occurrence{kind: job.TroubleMissed, count: 1, detail: detail, execution: e.ID}, now)
}

// skipOverlapped skips the slots that waited because it was not known whether an execution, which has now ended,
// was still at work, if its result shows that it was.
func (s *Shard) skipOverlapped(ended *executionState, now time.Time) {
	for {
		decision := ended.job.line.DecideOverlapped(&ended.Entry)
		if decision.Verdict != admission.Skip {
			return
		}
		s.skipWaiting(s.firstInLine(ended.job), decision, now)
	}
}

// skipAsIfOnTime skips the waiting slots that an execution, which has now ended, would have had skipped if it had been on time.
func (s *Shard) skipAsIfOnTime(ended *executionState, now time.Time) {
	overlapped, decision := ended.job.line.OverlappedIfOnTime(&ended.Entry)
	for _, entry := range overlapped {
		s.skipWaiting(s.executions[entry.ID], decision, now)
	}
}

func (s *Shard) skipWaiting(e *executionState, decision admission.Decision, now time.Time) {
	s.removeUnfinished(e)
	s.reviews.set(e, time.Time{})
	s.skip(e, decision, now)
}

// replaceOthers stops every other unfinished execution of e's job, except for repairs that wait.
func (s *Shard) replaceOthers(e *executionState, now time.Time) {
	why := execution.NewWhy(execution.Replaced, text.New("execution-replaced", "replaced by execution %s", e.ID))
	others := slices.DeleteFunc(s.unfinishedOf(e.job), func(other *executionState) bool { return other == e })
	for _, other := range others {
		if other.Stop == nil && !other.IsWaitingRepair() {
			other.Stop = &why
			s.pending.addExecution(other)
		}
	}
	for _, other := range others {
		s.review(other, now)
	}
}
