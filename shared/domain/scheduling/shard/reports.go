package shard

import (
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/admission"
	"github.com/hotaru/hotaru/shared/domain/scheduling/attempt"
	"github.com/hotaru/hotaru/shared/message"
)

// UnloadedExecutions returns the executions that batch could change, and that are no longer in memory.
// ApplyReports needs them from history, since a late result counts.
func (s *Shard) UnloadedExecutions(batch message.ReportBatch) []ident.Execution {
	var ids []ident.Execution
	for i := range batch.Reports {
		if report := &batch.Reports[i]; attempt.MattersWhenFinished(report) && s.executions[report.Attempt.Execution] == nil {
			ids = append(ids, report.Attempt.Execution)
		}
	}
	return ids
}

// ApplyReports takes in a batch of reports, whose reading started at began. history has
// as many of the UnloadedExecutions as the store does.
func (s *Shard) ApplyReports(batch message.ReportBatch, history []*execution.Execution, began, now time.Time) {
	for _, finished := range history {
		s.addExecution(storedExecution(finished, inHistory))
	}
	// A review looks at every item, so an execution that has many gets one review for the whole batch.
	var large []*executionState
	for _, report := range batch.Reports {
		e := s.executions[report.Attempt.Execution]
		needsReview := s.applyReport(e, &report, now)
		switch {
		case !needsReview:
		case !e.HasManyItems():
			s.review(e, now)
		case !slices.Contains(large, e):
			large = append(large, e)
		}
	}
	for _, e := range large {
		if !e.State.Finished() {
			s.review(e, now)
		}
	}
	for _, finished := range history {
		if e := s.executions[finished.ID]; e != nil && !e.changed {
			delete(s.executions, e.ID)
		}
	}
	s.reportPosition = batch.Position
	s.monitor.NoteReportsRead(began, batch.Drained, now)
}

// applyReport takes in a report about e, which is nil if the execution is unknown.
func (s *Shard) applyReport(e *executionState, report *message.Report, now time.Time) (needsReview bool) {
	if e == nil {
		s.dispatcher.Receive(nil, report, now)
		return false
	}
	match, result := s.dispatcher.Receive(&e.Tracker, report, now)
	s.gatherAttempts(e, result, now)
	switch match.Kind {
	case attempt.OpenAttempt:
		s.gatherAttempts(e, s.dispatcher.ApplyReport(&e.Tracker, e.job.forAttempts(), match, report, now), now)
		return true
	case attempt.LateResult:
		return s.applyLateResult(e, match, report, now)
	case attempt.Returned:
		return s.applyReturn(e, match, report, now)
	default:
		return false
	}
}

// applyLateResult takes in the result of an attempt that was given up. It can turn a finished execution into a success.
func (s *Shard) applyLateResult(e *executionState, match attempt.Match, report *message.Report, now time.Time) (needsReview bool) {
	j := s.activateByID(e.Job)
	var def *job.Definition
	if j != nil {
		def = j.Def()
	}
	e.ApplyLateResult(match, report, def)
	s.pending.addExecution(e)
	before := e.State
	if !before.Finished() {
		return true
	}
	e.UpdateState()
	if def != nil && e.State == execution.Succeeded && before != execution.Succeeded {
		s.requestFollowUps(e, def, now)
		s.troubles.noteOutcome(j, e.Execution, now)
	}
	return false
}

// applyReturn takes in a report that a process still has an attempt that was given up.
func (s *Shard) applyReturn(e *executionState, match attempt.Match, report *message.Report, now time.Time) (needsReview bool) {
	j := s.activateByID(e.Job)
	if j == nil || j.Def() == nil || !e.MayReopen(match, report) {
		s.gatherAttempts(e, s.dispatcher.Dismiss(&e.Tracker, match, report, now), now)
		return false
	}
	var superseded bool
	if e.State.Finished() {
		superseded = j.hasSuccessorOf(e.Execution)
		s.reinstate(e, j, now)
	}
	s.gatherAttempts(e, s.dispatcher.Reopen(&e.Tracker, j.forAttempts(), match, report, superseded, now), now)
	return true
}

// hasSuccessorOf reports whether a later execution may have started that a finished one must not run beside.
func (j *jobState) hasSuccessorOf(finished *execution.Execution) bool {
	switch last := j.routing.LastDispatched(); {
	case j.Def().Overlap.Policy == job.Allow:
		return false
	case j.line.Contains((*admission.Entry).MayHaveStarted):
		return true
	case j.line.Contains(func(other *admission.Entry) bool { return other.ID == last }):
		return false
	case last != 0:
		return last != finished.ID
	default:
		// An earlier owner may have dispatched one, if a slot has been taken since.
		return j.Cursor.Last.After(finished.EndedAt) && j.line.Len() == 0
	}
}

// reinstate puts a finished execution first in its job's line. Those that have begun meanwhile wait again, if they have not started.
func (s *Shard) reinstate(e *executionState, j *jobState, now time.Time) {
	e.job = j
	e.Reinstate(j.Def(), j.Version)
	for _, other := range s.unfinishedOf(j) {
		if other.HasBegun() && !other.MayHaveStarted() && !other.MayOverlap() {
			s.gatherAttempts(other, s.dispatcher.ReturnToLine(&other.Tracker, j.forAttempts(), now), now)
			s.reviews.setNow(other, now)
		}
	}
	j.line.AddFirst(&e.Entry)
	s.byExecutor.add(e)
}
