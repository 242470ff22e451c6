package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hotaru/hotaru/admin-svc/internal/app/audit"
	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/loop"
)

const (
	// bulkWorkers is how many jobs are acted on at once. The scheduler stores, commits and reads
	// concurrent changes together, so that many cost the database about what one does.
	bulkWorkers = 250
	bulkTimeout = 2 * time.Minute
	// busyRetryDelay is the wait before a change that a busy scheduler has refused is sent again.
	busyRetryDelay = time.Second
)

// BulkOperation is what can be done to many jobs at once.
type BulkOperation string

// The bulk operations.
const (
	BulkPause   BulkOperation = "pause"
	BulkResume  BulkOperation = "resume"
	BulkTrigger BulkOperation = "trigger"
	BulkCancel  BulkOperation = "cancel"
	BulkRetry   BulkOperation = "retry"
)

// ActionName is the name in the audit log of a refusal of the whole operation.
func (o BulkOperation) ActionName() string { return "bulk." + string(o) }

// Bulk acts on many jobs, through the use cases for one: each is authorised, committed and audited by itself.
type Bulk struct {
	Jobs       Service
	Executions Executions
}

// bulkRun is one call of Do.
type bulkRun struct {
	Bulk
	api.BulkRequest
	caller         identity.Caller
	operation      BulkOperation
	idempotencyKey string
}

// target is a job, with the executions to cancel or retry, oldest first.
type target struct {
	job        api.Job
	executions []api.Execution
	// unmatched is set if the selector names the job's id and does not select it.
	unmatched bool
}

// Do selects everything before it changes anything, so an error means that nothing
// was changed. The idempotency key is for triggers.
func (b Bulk) Do(
	ctx context.Context, caller identity.Caller, operation BulkOperation, request api.BulkRequest, idempotencyKey string,
) (_ api.Bulk, err error) {
	action := audit.Action{
		Name: operation.ActionName(), Subject: describeSelector(request.Selector), Group: request.Selector.Group,
		Reason: request.Reason, ReadOnly: request.DryRun,
	}
	defer caller.AuditRefusal(ctx, &action, &err)
	run := bulkRun{Bulk: b, BulkRequest: request, caller: caller, operation: operation, idempotencyKey: idempotencyKey}
	if _, err := caller.PermittedGroups(identity.Operate, request.Selector.Group); err != nil {
		return api.Bulk{}, err
	}
	if err := run.check(); err != nil {
		return api.Bulk{}, err
	}
	run.Selector.Jobs = slices.Compact(slices.Sorted(slices.Values(request.Selector.Jobs)))
	ctx, cancel := context.WithTimeout(ctx, bulkTimeout)
	defer cancel()
	targets, err := run.selectJobs(ctx)
	if err == nil && run.takesExecutions() {
		err = run.selectExecutions(ctx, targets)
	}
	if err != nil {
		return api.Bulk{}, err
	}

	if unmatched := run.unmatchedTargets(targets); len(unmatched) > 0 {
		refusal := error(fault.New(fault.NotFound,
			"bulk-ids-unmatched", "%d of the ids select no job, such as %.256q", len(unmatched), unmatched[0].job.ID))
		caller.AuditRefusal(ctx, &action, &refusal)
		targets = append(targets, unmatched...)
	}
	slices.SortFunc(targets, func(a, b target) int { return cmp.Compare(a.job.ID, b.job.ID) })

	results := make([][]api.BulkResult, len(targets))
	var workers errgroup.Group
	workers.SetLimit(bulkWorkers)
	for i, target := range targets {
		workers.Go(func() error {
			results[i] = run.actOn(ctx, target)
			return nil
		})
	}
	err = workers.Wait()
	return api.Bulk{Results: append([]api.BulkResult{}, slices.Concat(results...)...)}, err
}

func describeSelector(selector api.Selector) string {
	var parts []string
	if count := len(selector.Jobs); count == 1 {
		parts = append(parts, "1 job by id")
	} else if count > 1 {
		parts = append(parts, fmt.Sprintf("%d jobs by id", count))
	}
	if selector.Group != "" {
		parts = append(parts, "group "+selector.Group)
	}
	if selector.Executor != "" {
		parts = append(parts, "executor "+selector.Executor)
	}
	for _, name := range slices.Sorted(maps.Keys(selector.Labels)) {
		parts = append(parts, name+"="+selector.Labels[name])
	}
	return strings.Join(parts, ", ")
}

func (r bulkRun) takesExecutions() bool { return r.operation == BulkCancel || r.operation == BulkRetry }

func (r bulkRun) check() error {
	var faults fault.Fields
	if describeSelector(r.Selector) == "" {
		faults.Add("selector", "bulk-selector-empty", "is empty, and would select every job; give labels, a group, an executor or jobs")
	}
	// Taking an empty list for no list would act on all that the other fields select.
	if ids := r.Selector.Jobs; ids != nil && len(ids) == 0 || len(ids) > api.MaxBulk {
		faults.Add("selector.jobs", "bulk-id-count", "has %d ids; give 1 to %d", len(ids), api.MaxBulk)
	}
	faults.Nest("", job.CheckText("selector", describeSelector(r.Selector)))
	faults.Nest("", job.CheckText("reason", r.Reason))
	if !r.Until.IsZero() && r.operation != BulkPause {
		faults.Add("until", "bulk-only-for-pause", "is only for pause")
	}
	if r.Force && r.operation != BulkCancel {
		faults.Add("force", "bulk-only-for-cancel", "is only for cancel")
	}
	if r.Since.IsZero() && r.operation == BulkRetry {
		faults.AddMessage("since", fault.Required())
	}
	if !r.Since.IsZero() && r.operation != BulkRetry {
		faults.Add("since", "bulk-only-for-retry", "is only for retry")
	}
	return faults.Err()
}

func (r bulkRun) actOn(ctx context.Context, target target) []api.BulkResult {
	if target.unmatched {
		// One answer for every cause, so that it does not tell which ids other groups have.
		cause := text.New("bulk-job-unmatched", "no job that the caller may read has this id and matches the selector")
		return []api.BulkResult{{Job: target.job.ID, Outcome: api.BulkRefused, Error: cause.Text, Coded: cause.Coded.View()}}
	}
	if !r.takesExecutions() {
		return []api.BulkResult{r.actOnOne(ctx, target.job, api.Execution{Group: target.job.Group})}
	}
	// Cancelling the oldest first would let the next in the queue start, only to be cancelled.
	if r.operation == BulkCancel {
		slices.Reverse(target.executions)
	}
	var results []api.BulkResult
	for _, execution := range target.executions {
		results = append(results, r.actOnOne(ctx, target.job, execution))
	}
	return results
}

func (r bulkRun) actOnOne(ctx context.Context, of api.Job, execution api.Execution) api.BulkResult {
	result := api.BulkResult{Job: of.ID, Execution: execution.ID, Outcome: api.BulkDone}
	if r.DryRun {
		result.Outcome = api.BulkPlanned
	}
	var note, failure text.Message
	pause := of.Status.Pause
	if pause != nil && (r.operation == BulkPause || r.operation == BulkResume) {
		note = describePause(*pause)
	}
	repaired, err := r.isRepaired(ctx, execution)
	switch {
	case err != nil:
	case repaired:
		result.Outcome = api.BulkUnchanged
		note = text.New("bulk-slot-repaired", "another execution for its slot has succeeded or is under way")
	case r.operation == BulkPause && pause != nil && pause.Lasts(r.Until), r.operation == BulkResume && pause == nil:
		result.Outcome = api.BulkUnchanged
	case r.DryRun:
		err = r.caller.Require(identity.Operate, execution.Group)
	case ctx.Err() != nil:
		result.Outcome, failure = api.BulkRefused, text.New("bulk-out-of-time", "time ran out before its turn")
	default:
		err = r.change(ctx, &result)
		for fault.IsBusy(err) && loop.Sleep(ctx, busyRetryDelay) {
			err = r.change(ctx, &result)
		}
	}
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		result.Outcome, failure = api.BulkRefused, refusal.AsMessage()
		if refusal.Kind == fault.Unavailable && !fault.IsBusy(refusal) {
			result.Outcome = api.BulkUnknown // The change may have been made.
		}
	} else if err != nil {
		result.Outcome, failure = api.BulkUnknown, text.New("bulk-call-failed", "the call failed")
	}
	result.Note, result.Error, result.Coded = note.Text, failure.Text, note.Coded.View()
	if failure.Text != "" {
		result.Coded = failure.Coded.View()
	}
	return result
}

func describePause(pause api.Pause) text.Message {
	if pause.Reason == "" {
		return text.New("bulk-was-paused", "it was paused by %s", pause.Actor)
	}
	return text.New("bulk-was-paused-because", "it was paused by %s: %s", pause.Actor, pause.Reason)
}

// isRepaired reports whether retrying a failed execution would do its slot's work a second time.
func (r bulkRun) isRepaired(ctx context.Context, failed api.Execution) (bool, error) {
	if r.operation != BulkRetry || ctx.Err() != nil {
		return false, nil
	}
	found, err := r.Jobs.Slots(ctx, r.caller, control.Period{Job: failed.Job, From: failed.ScheduledAt, To: failed.ScheduledAt})
	return slices.ContainsFunc(found.Slots, func(slot api.Slot) bool {
		return slices.Contains(doneOrUnderWay, api.State(slot.Outcome)) || slices.Contains(doneOrUnderWay, slot.Repair)
	}), err
}

var doneOrUnderWay = []api.State{api.Succeeded, api.Waiting, api.Dispatched, api.Running, api.Stopping}

func (r bulkRun) change(ctx context.Context, result *api.BulkResult) (err error) {
	switch r.operation {
	case BulkPause:
		_, err = r.Jobs.Pause(ctx, r.caller, result.Job, api.PauseRequest{Reason: r.Reason, Until: r.Until})
	case BulkResume:
		_, err = r.Jobs.Resume(ctx, r.caller, result.Job, r.Reason)
	case BulkTrigger:
		var started api.ExecutionDetail
		started, err = r.Jobs.Trigger(ctx, r.caller, result.Job, api.TriggerRequest{Reason: r.Reason}, r.idempotencyKey)
		result.Execution = started.ID
	case BulkCancel:
		_, err = r.Executions.Cancel(ctx, r.caller, result.Execution, api.CancelRequest{Reason: r.Reason, Force: r.Force})
	case BulkRetry:
		_, err = r.Executions.Retry(ctx, r.caller, result.Execution, r.Reason)
	default:
		err = fault.New(fault.Invalid, "bulk-action-unknown", "there is no bulk action %.64q", r.operation)
	}
	return err
}
