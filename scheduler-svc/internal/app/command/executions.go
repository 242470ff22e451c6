package command

import (
	"context"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/query"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

// Executions starts, cancels and retries executions.
type Executions struct {
	Requester Requester
	// Query reads the execution that a call names, and Slots the period of a backfill.
	Query query.Executions
	Slots query.Slots
}

// Trigger runs a job now, paused or not.
func (e Executions) Trigger(ctx context.Context, call control.Trigger) (api.ExecutionDetail, error) {
	if err := job.CheckParams(call.Params); err != nil {
		return api.ExecutionDetail{}, err
	}
	if !call.For.IsZero() && call.For.Unix() <= 0 {
		return api.ExecutionDetail{}, fault.New(fault.Invalid, "trigger-time-too-early", "for: it must be later than 1970")
	}
	request := shard.Request{Kind: shard.Trigger, Job: call.Job, Params: call.Params, ScheduledAt: query.StoredTime(call.For)}
	result, err := e.Requester.send(ctx, call.Origin, request)
	if err != nil {
		return api.ExecutionDetail{}, err
	}
	return e.Query.Get(ctx, result.Execution.String())
}

// Cancel stops an execution. Cancelling it again is harmless.
func (e Executions) Cancel(ctx context.Context, call control.ExecutionChange) (api.ExecutionDetail, error) {
	changed, err := e.change(ctx, call, shard.Cancel)
	if fault.Is(err, fault.Conflict) {
		if found, getErr := e.Query.Get(ctx, call.Execution); getErr == nil && found.State == api.Cancelled {
			return found, nil
		}
	}
	return changed, err
}

// Retry reopens a finished execution, and runs again the items that did not succeed.
func (e Executions) Retry(ctx context.Context, call control.ExecutionChange) (api.ExecutionDetail, error) {
	return e.change(ctx, call, shard.Retry)
}

func (e Executions) change(ctx context.Context, call control.ExecutionChange, kind shard.RequestKind) (api.ExecutionDetail, error) {
	found, err := query.FindExecution(ctx, e.Query.Reader, call.Execution)
	if err != nil {
		return api.ExecutionDetail{}, err
	}
	request := shard.Request{Shard: found.ID.Shard(), Kind: kind, Execution: found.ID, Force: call.Force}
	if _, err := e.Requester.sendAll(ctx, call.Origin, []shard.Request{request}); err != nil {
		return api.ExecutionDetail{}, err
	}
	return e.Query.Get(ctx, call.Execution)
}
