package app

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

// Executions starts and reads executions.
type Executions struct {
	Reader    ExecutionReader
	Requester Requester
	// Connected reports whether a process is in a roster.
	Connected func(process string) bool
}

// Trigger runs a job now, paused or not.
func (e Executions) Trigger(ctx context.Context, call control.Trigger) (api.ExecutionDetail, error) {
	if err := job.CheckParams(call.Params); err != nil {
		return api.ExecutionDetail{}, err
	}
	if !call.For.IsZero() && call.For.Unix() <= 0 {
		return api.ExecutionDetail{}, fault.New(fault.Invalid, "for: it must be later than 1970")
	}
	outcome, err := e.Requester.ask(ctx, call.Origin, shard.Request{Kind: shard.Trigger, Job: call.Job, Params: call.Params, ScheduledAt: call.For.UTC().Truncate(time.Microsecond)})
	if err != nil {
		return api.ExecutionDetail{}, err
	}
	return e.Get(ctx, outcome.Execution.String())
}

// Cancel stops an execution. Cancelling it again is harmless.
func (e Executions) Cancel(ctx context.Context, call control.ExecutionChange) (api.ExecutionDetail, error) {
	changed, err := e.change(ctx, call, shard.Cancel)
	if fault.Is(err, fault.Conflict) {
		if found, getErr := e.Get(ctx, call.Execution); getErr == nil && found.State == api.Cancelled {
			return found, nil
		}
	}
	return changed, err
}

// Retry has the items of a finished execution that did not succeed tried again.
func (e Executions) Retry(ctx context.Context, call control.ExecutionChange) (api.ExecutionDetail, error) {
	return e.change(ctx, call, shard.Retry)
}

func (e Executions) change(ctx context.Context, call control.ExecutionChange, kind shard.RequestKind) (api.ExecutionDetail, error) {
	found, err := findExecution(ctx, e.Reader, call.Execution)
	if err == nil {
		_, err = e.Requester.askAll(ctx, call.Origin, []shard.Request{{Shard: found.ID.Shard(), Kind: kind, Execution: found.ID, Force: call.Force}})
	}
	if err != nil {
		return api.ExecutionDetail{}, err
	}
	return e.Get(ctx, call.Execution)
}

// Get returns an execution with its attempts, and what became of its follow-ups.
func (e Executions) Get(ctx context.Context, text string) (api.ExecutionDetail, error) {
	found, err := findExecution(ctx, e.Reader, text)
	if err != nil {
		return api.ExecutionDetail{}, err
	}
	found.DoubtReturns(e.Connected)
	view := found.DetailView()
	for i := range found.FollowUps {
		if err := e.traceFollowUp(ctx, found, i, &view.FollowUps[i]); err != nil {
			return api.ExecutionDetail{}, fmt.Errorf("read the follow-ups of execution %s: %w", found.ID, err)
		}
	}
	return view, nil
}

// traceFollowUp tells view what became of the follow-up at that index. The request
// knows, but history may be kept for longer than requests are.
func (e Executions) traceFollowUp(ctx context.Context, first *execution.Execution, index int, view *api.FollowUp) error {
	sequel := first.FollowUps[index]
	outcomes, err := e.Requester.Desk.Outcomes(ctx, first.RequestKey(sequel))
	for _, outcome := range outcomes {
		if outcome.Fault != nil {
			view.Error = outcome.Fault.Error()
		} else {
			view.Execution = outcome.Execution.String()
		}
	}
	if err != nil || len(outcomes) > 0 {
		return err
	}

	// A follow-up has the scheduled time of what it follows.
	const atOneTime = 100
	page := Page{After: Position{Major: first.ScheduledAt.UnixMicro(), Minor: math.MaxInt64}, Limit: atOneTime}
	followers, err := e.Reader.ListExecutions(ctx, control.ExecutionQuery{Job: sequel.Job}, page)
	followers = slices.DeleteFunc(followers, func(other *execution.Execution) bool { return other.Follows != first.ID })
	// A job may follow both a failure and the success of its retry. Only their order tells the two apart.
	asked := slices.DeleteFunc(slices.Clone(first.FollowUps), func(other execution.FollowUpRef) bool { return other.Job != sequel.Job })
	if len(followers) == len(asked) {
		slices.Reverse(followers)
		view.Execution = followers[slices.Index(asked, sequel)].ID.String()
	}
	return err
}

func findExecution(ctx context.Context, reader ExecutionReader, text string) (found *execution.Execution, err error) {
	if id, err := ident.ParseExecution(text); err == nil {
		found, err = reader.Execution(ctx, id)
		if err != nil {
			return nil, fmt.Errorf("read execution %s: %w", id, err)
		}
	}
	if found == nil {
		return nil, fault.New(fault.NotFound, "there is no execution %.64q", text)
	}
	return found, nil
}

// List returns executions, newest first.
func (e Executions) List(ctx context.Context, query control.ExecutionQuery) (api.Page[api.Execution], error) {
	return paginate(query.Paging, func(page Page) ([]*execution.Execution, error) {
		if !storable(query.Job+string(query.State)) || !allStorable(query.Groups) {
			return nil, nil
		}
		return e.Reader.ListExecutions(ctx, query, page)
	}, func(found *execution.Execution) (api.Execution, Position) {
		return found.View(), Position{Major: found.ScheduledAt.UnixMicro(), Minor: int64(found.ID)}
	})
}
