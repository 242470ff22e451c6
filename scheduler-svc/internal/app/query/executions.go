package query

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/ident"
)

// ExecutionReader reads executions, finished or not.
type ExecutionReader interface {
	// Execution returns nil if there is none.
	Execution(ctx context.Context, id ident.Execution) (*execution.Execution, error)
	// ListExecutions sorts by scheduled time in Unix microseconds and then id if
	// a job is given, else by id alone. It finds those of deleted jobs too.
	ListExecutions(ctx context.Context, query control.ExecutionQuery, page Page) ([]*execution.Execution, error)
}

// Executions reads executions.
type Executions struct {
	Reader  ExecutionReader
	Results engine.ResultReader
	// Connected reports whether a process is in a roster.
	Connected func(process string) bool
}

// Get returns an execution with its attempts, and what became of its follow-ups.
func (e Executions) Get(ctx context.Context, text string) (api.ExecutionDetail, error) {
	found, err := FindExecution(ctx, e.Reader, text)
	if err != nil {
		return api.ExecutionDetail{}, err
	}
	found.ClearStaleReturns(e.Connected)
	view := found.DetailView()
	for i := range found.FollowUps {
		if err := e.traceFollowUp(ctx, found, i, &view.FollowUps[i]); err != nil {
			return api.ExecutionDetail{}, fmt.Errorf("read the follow-ups of execution %s: %w", found.ID, err)
		}
	}
	return view, nil
}

// traceFollowUp fills view with what became of the follow-up at that index. It reads the result of the follow-up's
// request. Requests are pruned sooner than history, so without one it searches the executions.
func (e Executions) traceFollowUp(ctx context.Context, first *execution.Execution, index int, view *api.FollowUp) error {
	followUp := first.FollowUps[index]
	key := first.RequestKey(followUp)
	byKey, err := e.Results.ResultsByKey(ctx, []string{key})
	results := byKey[key]
	for _, result := range results {
		if result.Fault != nil {
			view.Error, view.Coded = result.Fault.Error(), result.Fault.AsMessage().Coded.View()
		} else {
			view.Execution = result.Execution.String()
		}
	}
	if err != nil || len(results) > 0 {
		return err
	}

	// A follow-up has the scheduled time of what it follows.
	const maxFollowers = 100
	page := Page{After: Position{Major: first.ScheduledAt.UnixMicro(), Minor: math.MaxInt64}, Limit: maxFollowers}
	followers, err := e.Reader.ListExecutions(ctx, control.ExecutionQuery{Job: followUp.Job}, page)
	followers = slices.DeleteFunc(followers, func(other *execution.Execution) bool { return other.Follows != first.ID })
	// A job may follow both a failure and the success of its retry. Only their order tells the two apart.
	requested := slices.DeleteFunc(slices.Clone(first.FollowUps), func(other execution.FollowUpRef) bool {
		return other.Job != followUp.Job
	})
	if len(followers) == len(requested) {
		slices.Reverse(followers)
		view.Execution = followers[slices.Index(requested, followUp)].ID.String()
	}
	return err
}

// FindExecution returns the execution whose id is text, or a NotFound fault.
func FindExecution(ctx context.Context, reader ExecutionReader, text string) (found *execution.Execution, err error) {
	if id, err := ident.ParseExecution(text); err == nil {
		found, err = reader.Execution(ctx, id)
		if err != nil {
			return nil, fmt.Errorf("read execution %s: %w", id, err)
		}
	}
	if found == nil {
		return nil, fault.New(fault.NotFound, "execution-id-unknown", "there is no execution %.64q", text)
	}
	return found, nil
}

// List returns executions, newest first.
func (e Executions) List(ctx context.Context, query control.ExecutionQuery) (api.Page[api.Execution], error) {
	return paginate(query.Paging, func(page Page) ([]*execution.Execution, error) {
		if !IsStorable(query.Job+string(query.State)) || !allStorable(query.Groups) {
			return nil, nil
		}
		return e.Reader.ListExecutions(ctx, query, page)
	}, func(found *execution.Execution) (api.Execution, Position) {
		return found.View(), Position{Major: found.ScheduledAt.UnixMicro(), Minor: int64(found.ID)}
	})
}
