package jobs

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
)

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
	for found, err := range r.Jobs.listSelected(ctx, r.caller, r.Selector, ids) {
		if err != nil {
			return nil, fmt.Errorf("select the jobs: %w", err)
		}
		// A scheduler that ignored the ids or labels must not turn this into an action on every job.
		if _, named := slices.BinarySearch(ids, found.ID); (named || ids == nil) && job.HasLabels(found.Labels, r.Selector.Labels) {
			targets = append(targets, target{job: found})
		}
		if len(targets) > api.MaxBulk {
			return nil, fault.New(fault.Invalid, "bulk-too-many-jobs", "more than %d jobs are selected; select fewer", api.MaxBulk)
		}
	}
	return targets, nil
}

// unmatchedTargets returns a target for each id of the selector that has none.
func (r bulkRun) unmatchedTargets(selected []target) (unmatched []target) {
	found := make(map[string]bool, len(selected))
	for i := range selected {
		found[selected[i].job.ID] = true
	}
	for _, id := range r.Selector.Jobs {
		if !found[id] {
			unmatched = append(unmatched, target{job: api.Job{Job: spec.Job{ID: id}}, unmatched: true})
		}
	}
	return unmatched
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
		if r.operation == BulkRetry {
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
				return fault.New(fault.Invalid,
					"bulk-too-many-executions", "more than %d executions are selected; select fewer", api.MaxBulk)
			}
			query.After = page.Next
		}
	}
	for _, target := range targets {
		// They are listed newest first. Sort by slot as well, since a backfill creates executions late for early slots.
		slices.Reverse(target.executions)
		slices.SortStableFunc(target.executions, func(a, b api.Execution) int { return a.ScheduledAt.Compare(b.ScheduledAt) })
	}
	return nil
}
