package app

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

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/loop"
)

const (
	// bulkWorkers is how many jobs are acted on at once. The scheduler stores, commits and reads
	// concurrent changes together, so that many cost the database about what one does.
	bulkWorkers = 250
	bulkTimeout = 2 * time.Minute
	// busyPause is the wait before a change that a busy scheduler has refused is sent again.
	busyPause = time.Second
)

// BulkAction is what can be done to many jobs at once.
type BulkAction string

// The bulk actions.
const (
	BulkPause   BulkAction = "pause"
	BulkResume  BulkAction = "resume"
	BulkTrigger BulkAction = "trigger"
	BulkCancel  BulkAction = "cancel"
	BulkRetry   BulkAction = "retry"
)

// Bulk acts on many jobs, through the use cases for one: each is authorised, committed and audited by itself.
type Bulk struct {
	Jobs       Jobs
	Executions Executions
}

// bulkRun is one call of Do.
type bulkRun struct {
	Bulk
	api.BulkRequest
	caller         Caller
	action         BulkAction
	idempotencyKey string
}

// target is a job, with the executions to cancel or retry, oldest first.
type target struct {
	job        api.Job
	executions []api.Execution
	// absent is set if the selector names the job's id and does not select it.
	absent bool
}

// Do selects everything before it changes anything, so an error means that nothing
// was changed. The idempotency key is for triggers.
func (b Bulk) Do(ctx context.Context, caller Caller, action BulkAction, request api.BulkRequest, idempotencyKey string) (_ api.Bulk, err error) {
	act := Act{Action: "bulk." + string(action), Subject: describe(request.Selector), Group: request.Selector.Group, Reason: request.Reason, Reads: request.DryRun}
	defer caller.Audit(ctx, &act, &err)
	run := bulkRun{Bulk: b, BulkRequest: request, caller: caller, action: action, idempotencyKey: idempotencyKey}
	if _, err := caller.scope(Operate, request.Selector.Group); err != nil {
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

	if absent := run.absent(targets); len(absent) > 0 {
		refusal := error(fault.New(fault.NotFound, "%d of the ids select no job, such as %.256q", len(absent), absent[0].job.ID))
		caller.Audit(ctx, &act, &refusal)
		targets = append(targets, absent...)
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

func describe(selector api.Selector) string {
	var parts []string
	if count := len(selector.Jobs); count > 0 {
		parts = append(parts, fmt.Sprintf("%d %s by id", count, either(count == 1, "job", "jobs")))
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

func (r bulkRun) takesExecutions() bool { return r.action == BulkCancel || r.action == BulkRetry }

func (r bulkRun) check() error {
	var faults fault.Fields
	if describe(r.Selector) == "" {
		faults.Add("selector", "is empty, and would select every job; give labels, a group, an executor or jobs")
	}
	// Taking an empty list for no list would act on all that the other fields select.
	if ids := r.Selector.Jobs; ids != nil && len(ids) == 0 || len(ids) > api.MaxBulk {
		faults.Add("selector.jobs", "has %d ids; give 1 to %d", len(ids), api.MaxBulk)
	}
	faults.Nest("", job.CheckText("selector", describe(r.Selector)))
	faults.Nest("", job.CheckText("reason", r.Reason))
	if !r.Until.IsZero() && r.action != BulkPause {
		faults.Add("until", "is only for pause")
	}
	if r.Force && r.action != BulkCancel {
		faults.Add("force", "is only for cancel")
	}
	if r.Since.IsZero() == (r.action == BulkRetry) {
		faults.Add("since", "%s", either(r.Since.IsZero(), "is required", "is only for retry"))
	}
	return faults.Err()
}

func tooMany(what string) error {
	return fault.New(fault.Invalid, "more than %d %s are selected; select fewer", api.MaxBulk, what)
}

func (r bulkRun) selectJobs(ctx context.Context) (targets []target, err error) {
	if r.Selector.Jobs == nil {
		return r.selectAmong(ctx, nil)
	}
	for ids := range slices.Chunk(r.Selector.Jobs, control.MaxJobIDs) {
		found, err := r.selectAmong(ctx, ids)
		if err != nil {
			return nil, err
		}
		targets = append(targets, found...)
	}
	return targets, nil
}

// selectAmong takes sorted ids, or none for any.
func (r bulkRun) selectAmong(ctx context.Context, ids []string) (targets []target, err error) {
	query := control.JobQuery{Paging: control.Paging{Limit: control.MaxPageSize}, Executor: r.Selector.Executor, Labels: r.Selector.Labels, IDs: ids}
	for more := true; more; more = query.After != "" {
		page, err := r.Jobs.List(ctx, r.caller, r.Selector.Group, query)
		if err != nil {
			return nil, fmt.Errorf("select the jobs: %w", err)
		}
		for _, found := range page.Items {
			// A scheduler that ignored the ids or labels must not turn this into an action on every job.
			if _, named := slices.BinarySearch(ids, found.ID); (named || ids == nil) && job.HasLabels(found.Labels, r.Selector.Labels) {
				targets = append(targets, target{job: found})
			}
		}
		query.After = page.Next
		if len(targets) > api.MaxBulk {
			return nil, tooMany("jobs")
		}
	}
	return targets, nil
}

// absent returns a target for each id of the selector that has none.
func (r bulkRun) absent(selected []target) (absent []target) {
	found := make(map[string]bool, len(selected))
	for i := range selected {
		found[selected[i].job.ID] = true
	}
	for _, id := range r.Selector.Jobs {
		if !found[id] {
			absent = append(absent, target{job: api.Job{Job: spec.Job{ID: id}}, absent: true})
		}
	}
	return absent
}

// selectExecutions lists the executions of many jobs in each call.
func (r bulkRun) selectExecutions(ctx context.Context, targets []target) error {
	byID := make(map[string]*target, len(targets))
	for i := range targets {
		byID[targets[i].job.ID] = &targets[i]
	}
	total := 0
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(byID)), control.MaxJobIDs) {
		query := control.ExecutionQuery{Paging: control.Paging{Limit: control.MaxPageSize}, Jobs: ids, Unfinished: true}
		if r.action == BulkRetry {
			query.Unfinished, query.State, query.Since = false, api.Failed, r.Since
		}
		for more := true; more; more = query.After != "" {
			page, err := r.Executions.List(ctx, r.caller, r.Selector.Group, query)
			if err != nil {
				return fmt.Errorf("select the executions: %w", err)
			}
			for _, found := range page.Items {
				// A scheduler that ignored the ids must not turn this into an action on every job.
				if _, named := slices.BinarySearch(ids, found.Job); named {
					byID[found.Job].executions = append(byID[found.Job].executions, found)
					total++
				}
			}
			if total > api.MaxBulk {
				return tooMany("executions")
			}
			query.After = page.Next
		}
	}
	for _, target := range targets {
		// They came newest first. A backfill is newer than the slots that it is ahead of.
		slices.Reverse(target.executions)
		slices.SortStableFunc(target.executions, func(a, b api.Execution) int { return a.ScheduledAt.Compare(b.ScheduledAt) })
	}
	return nil
}

func (r bulkRun) actOn(ctx context.Context, target target) []api.BulkResult {
	if target.absent {
		// One answer for every cause, so that it does not tell which ids other groups have.
		return []api.BulkResult{{Job: target.job.ID, Outcome: api.BulkRefused, Error: "no job that the caller may read has this id and matches the selector"}}
	}
	if !r.takesExecutions() {
		return []api.BulkResult{r.step(ctx, target.job, api.Execution{Group: target.job.Group})}
	}
	// Cancelling the oldest first would let the next in the queue start, only to be cancelled.
	if r.action == BulkCancel {
		slices.Reverse(target.executions)
	}
	return views(target.executions, func(execution api.Execution) api.BulkResult { return r.step(ctx, target.job, execution) })
}

func (r bulkRun) step(ctx context.Context, of api.Job, execution api.Execution) api.BulkResult {
	result := api.BulkResult{Job: of.ID, Execution: execution.ID, Outcome: either(r.DryRun, api.BulkPlanned, api.BulkDone)}
	pause := of.Status.Pause
	if pause != nil && (r.action == BulkPause || r.action == BulkResume) {
		result.Note = strings.TrimSuffix("it was paused by "+pause.Actor+": "+pause.Reason, ": ")
	}
	repaired, err := r.repaired(ctx, execution)
	switch {
	case err != nil:
	case repaired:
		result.Outcome, result.Note = api.BulkUnchanged, "another execution for its slot has succeeded or is under way"
	case r.action == BulkPause && pause != nil && pause.Lasts(r.Until), r.action == BulkResume && pause == nil:
		result.Outcome = api.BulkUnchanged
	case r.DryRun:
		err = r.caller.Require(Operate, execution.Group)
	case ctx.Err() != nil:
		result.Outcome, result.Error = api.BulkRefused, "time ran out before its turn"
	default:
		err = r.change(ctx, &result)
		for fault.IsBusy(err) && loop.Sleep(ctx, busyPause) {
			err = r.change(ctx, &result)
		}
	}
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		inDoubt := refusal.Kind == fault.Unavailable && !fault.IsBusy(refusal)
		result.Outcome, result.Error = either(inDoubt, api.BulkUnknown, api.BulkRefused), refusal.Error()
	} else if err != nil {
		result.Outcome, result.Error = api.BulkUnknown, "the call failed"
	}
	return result
}

// repaired reports whether retrying a failed execution would do its slot's work a second time.
func (r bulkRun) repaired(ctx context.Context, failed api.Execution) (bool, error) {
	if r.action != BulkRetry || ctx.Err() != nil {
		return false, nil
	}
	found, err := r.Jobs.Slots(ctx, r.caller, control.Period{Job: failed.Job, From: failed.ScheduledAt, To: failed.ScheduledAt})
	return slices.ContainsFunc(found.Slots, func(slot api.Slot) bool {
		return slices.Contains(doneOrUnderWay, api.State(slot.Outcome)) || slices.Contains(doneOrUnderWay, slot.Repair)
	}), err
}

var doneOrUnderWay = []api.State{api.Succeeded, api.Waiting, api.Dispatched, api.Running, api.Stopping}

func (r bulkRun) change(ctx context.Context, result *api.BulkResult) (err error) {
	switch r.action {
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
		err = fault.New(fault.Invalid, "there is no bulk action %.64q", r.action)
	}
	return err
}
