package shard

import (
	"time"

	"github.com/hotaru/hotaru/shared/domain/scheduling/attempt"
	"github.com/hotaru/hotaru/shared/domain/scheduling/firing"
	"github.com/hotaru/hotaru/shared/domain/scheduling/instant"
)

// review does whatever an unfinished execution needs now, and sets its timer.
// Every input ends here, so a rule holds however the execution came to its state.
func (s *Shard) review(e *executionState, now time.Time) {
	j, state, why := e.job, e.State, e.Why
	evidence := s.monitor.Evidence(e.Def.Executor, now)
	if !evidence.IsFresh() {
		s.monitor.NoteOutage(evidence.GatewayShard)
	}
	if !e.HasBegun() {
		s.beginIfAdmitted(e, now)
	}
	var wake time.Time
	if e.HasBegun() {
		var result attempt.Result
		result, wake = s.dispatcher.Review(&e.Tracker, j.forAttempts(), &evidence, now)
		s.gatherAttempts(e, result, now)
	}
	switch flushAt := e.CreatedAt.Add(maxTimeInJournal); {
	case e.State != state || !e.SameAs(why):
		s.pending.addExecution(e)
	case e.location != inJournal:
	case now.Before(flushAt) && evidence.IsFresh():
		wake = instant.Earliest(wake, flushAt)
	default:
		// The API does not show what is in the journal, and in an outage no report would get it flushed.
		s.pending.addExecution(e)
	}
	s.reviews.set(e, wake)
	s.byExecutor.setAwaitsPlace(e, e.AwaitsPlace())
	s.troubles.reviseAfterReview(e.Execution, now)
	if e.State.Finished() {
		s.finish(e, now)
	}
	if j.State() == firing.Undecided && !s.mustAwaitEvidence(j, now) {
		s.resetTimer(j)
	}
}

// gatherAttempts adds what the dispatcher has done with an execution to the pending changes.
func (s *Shard) gatherAttempts(e *executionState, result attempt.Result, now time.Time) {
	if result.Changed {
		s.pending.addExecution(e)
	}
	for _, t := range result.Troubles {
		s.troubles.raise(e.job, occurrence{kind: t.Kind, count: 1, detail: t.Detail, execution: e.ID}, now)
	}
}

// finish takes an execution that has ended out of its job's line, and does what its end leads to.
func (s *Shard) finish(e *executionState, now time.Time) {
	j := e.job
	s.removeUnfinished(e)
	s.skipOverlapped(e, now)
	s.skipAsIfOnTime(e, now)
	if next := s.firstInLine(j); next != nil {
		if next.SharesWaitOf(&e.Tracker, j.forAttempts()) {
			s.beginIfAdmitted(next, now)
			next.InheritWait(&e.Tracker, now)
		}
		s.reviews.setNow(next, now)
	}
	s.expireVersion(j, e.Version)
	s.planDelay(j, e.EndedAt)
	s.requestFollowUps(e, e.Def, now)
	s.troubles.noteOutcome(j, e.Execution, now)
}
