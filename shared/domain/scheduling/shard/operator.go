package shard

import (
	"cmp"
	"time"

	"github.com/hotaru/hotaru/shared/domain/auditlog"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/admission"
	"github.com/hotaru/hotaru/shared/domain/scheduling/attempt"
	"github.com/hotaru/hotaru/shared/domain/scheduling/instant"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// This file has an operator's requests about executions: trigger, backfill, cancel and retry.

// MaxRetries is how often operators may have one execution tried again.
const MaxRetries = 20

func (s *Shard) trigger(j *jobState, request Request, now time.Time) (ident.Execution, error) {
	if j.Def() == nil {
		return 0, corruptFault(j)
	}
	if err := job.CheckParams(attempt.MergeParams(j.Def().Params, request.Params)); err != nil {
		return 0, err
	}
	if request.ScheduledAt.After(now) {
		return 0, fault.New(fault.Invalid, "trigger-time-ahead",
			"for: %s is ahead; a trigger runs now, so it cannot be for a later time", request.ScheduledAt.Format(time.RFC3339))
	}
	e := s.newExecution(j, execution.Manual, instant.Earliest(request.ScheduledAt, now), now)
	e.Actor, e.Params = request.Actor, request.Params
	if len(e.Params) > 0 {
		e.Secrets = j.Def().Secrets
	}
	decision := s.submit(e, conflict{blocker: j.line.First()}, now)
	if decision.Verdict == admission.Skip {
		return 0, fault.New(fault.Conflict, "trigger-would-overlap", "job %q may not overlap, and %s", j.ID, decision.Why.DetailMessage())
	}
	s.audit(request, auditlog.TriggerJob, j, nil, auditView(e), now)
	return e.ID, nil
}

// backfill queues an execution for each of the slots that has none unfinished. They
// are backlog, so they run one at a time and cause no slot of the job to be skipped.
func (s *Shard) backfill(j *jobState, request Request, now time.Time) (created []ident.Execution, err error) {
	if j.Def() == nil {
		return nil, corruptFault(j)
	}
	if j.line.Len()+len(request.Slots) > job.MaxUnfinished/2 {
		return nil, tooManyUnfinishedFault(j)
	}
	var slots []time.Time
	for _, slot := range request.Slots {
		if j.line.Contains(func(e *admission.Entry) bool { return e.ScheduledAt.Equal(slot) }) {
			continue
		}
		e := s.newExecution(j, execution.Backfill, slot, now)
		e.Actor, e.Backlog = request.Actor, true
		s.submitOrSkip(e, conflict{}, now)
		created = append(created, e.ID)
		slots = append(slots, slot)
	}
	s.audit(request, auditlog.BackfillJob, j, nil, map[string]any{"slots": slots}, now)
	return created, nil
}

// cancel tells an execution to stop. With force it ends at once, its stops unconfirmed.
func (s *Shard) cancel(request Request, now time.Time) error {
	e := s.executions[request.Execution]
	if e == nil || e.State.Finished() {
		return fault.New(fault.Conflict, "execution-already-ended", "execution %s has already ended", request.Execution)
	}
	before := auditView(e)
	if e.Stop == nil {
		e.Stop = new(execution.NewWhy(execution.CancelRequested, cancelledBy(request)))
		s.pending.addExecution(e)
	}
	if request.Force {
		s.gatherAttempts(e, s.dispatcher.ForceStop(&e.Tracker, e.job.forAttempts(), request.Actor, now), now)
	}
	s.review(e, now)
	s.audit(request, auditlog.CancelExecution, e.job, before, auditView(e), now)
	return nil
}

func cancelledBy(request Request) text.Message {
	if request.Reason == "" {
		return text.New("execution-cancelled-by", "cancelled by %s", request.Actor)
	}
	return text.New("execution-cancelled-with-reason", "cancelled by %s: %s", request.Actor, request.Reason)
}

// retry reopens the items of a finished execution that did not succeed. It is the same execution, so its slot
// still has only one, and keys and checkpoints carry over. It runs under the job as it is now, which may have been fixed.
func (s *Shard) retry(request Request, now time.Time) error {
	e := s.executions[request.Execution]
	if e == nil && request.Finished != nil {
		e = storedExecution(request.Finished, inHistory)
	}
	if e == nil {
		return fault.New(fault.NotFound, "retry-execution-not-found", "there is no execution %s", request.Execution)
	}
	j := s.activateByID(e.Job)
	if err := checkRetry(e, j); err != nil {
		return err
	}
	before := auditView(e)
	e.job = j
	e.RetryFailed(j.Def(), j.Version, request.Actor, now)
	// A retry that must wait is backlog, like a backfill, so that it causes no slot to be skipped.
	waits := j.line.Len() > 0 && j.Def().Overlap.Policy != job.Allow
	e.Backlog, e.Requeued = waits, waits && len(e.Items) > 0
	s.addExecution(e)
	s.addUnfinished(e)
	s.pending.addExecution(e)
	s.review(e, now)
	s.audit(request, auditlog.RetryExecution, j, before, auditView(e), now)
	return nil
}

func checkRetry(e *executionState, j *jobState) error {
	switch {
	case !e.State.Finished():
		return fault.With(fault.Conflict, execution.StillIn(e.ID, e.State))
	case j == nil || j.Deleted():
		return fault.New(fault.Conflict, "retry-job-deleted", "the job of execution %s has been deleted", e.ID)
	case j.Def() == nil:
		return corruptFault(j)
	case e.HasNothingToRetry():
		return fault.New(fault.Conflict, "retry-no-failed-item", "execution %s has no failed item", e.ID)
	case e.ManualRetries >= MaxRetries:
		return fault.New(fault.Conflict, "retry-limit-reached",
			"execution %s has been retried %d times, which is the most", e.ID, MaxRetries)
	case len(e.Items) > 0 && !itemsMatch(e.Execution, j.Def().Dispatch):
		return fault.New(fault.Conflict, "retry-items-changed",
			"job %q has since changed its mode or its number of items, so those of execution %s would mean something else", j.ID, e.ID)
	case j.line.Len() >= job.MaxUnfinished/2:
		return tooManyUnfinishedFault(j)
	}
	return nil
}

// itemsMatch reports whether an execution's items are those that dispatch would give it.
func itemsMatch(e *execution.Execution, dispatch *job.Dispatch) bool {
	return cmp.Or(e.Mode, job.Unicast) == dispatch.Mode && (e.Mode != job.Sharding || len(e.Items) == len(dispatch.ItemParams))
}

func tooManyUnfinishedFault(j *jobState) error {
	return fault.New(fault.Conflict, "job-too-many-unfinished",
		"job %q has %d unfinished executions; let them end first", j.ID, j.line.Len())
}

func corruptFault(j *jobState) error {
	return fault.New(fault.Conflict, "job-corrupt", "job %q is corrupt; save it again", j.ID)
}
