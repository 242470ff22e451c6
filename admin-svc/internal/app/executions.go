package app

import (
	"context"
	"fmt"
	"slices"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

// Executions reads and operates executions. Each stays in the group that its job had when it
// was created, so history outlives a job's move or deletion.
type Executions struct {
	Reader   ExecutionReader
	Operator ExecutionOperator
	Jobs     JobReader
}

// Audit is Caller.Audit for an act whose subject is an execution's id. The refusal goes to its job and group.
func (e Executions) Audit(ctx context.Context, caller Caller, act *Act, err *error) {
	if act.refusal(*err) != nil {
		if found, unknown := e.Reader.Execution(ctx, act.Subject); unknown == nil {
			act.Subject, act.Group = found.Job, found.Group
		}
	}
	caller.Audit(ctx, act, err)
}

// Get returns an execution with its attempts.
func (e Executions) Get(ctx context.Context, caller Caller, id string) (_ api.ExecutionDetail, err error) {
	act := &Act{Action: "execution.read", Reads: true}
	defer caller.Audit(ctx, act, &err)
	return e.permitted(ctx, caller, Read, id, act)
}

// permitted gives act its subject and group.
func (e Executions) permitted(ctx context.Context, caller Caller, permission Permission, id string, act *Act) (api.ExecutionDetail, error) {
	found, err := e.Reader.Execution(ctx, id)
	if err != nil {
		return api.ExecutionDetail{}, err
	}
	act.Subject, act.Group = found.Job, found.Group
	if !caller.May(permission, found.Group) {
		return api.ExecutionDetail{}, caller.refuse(permission, fmt.Sprintf("execution %q", id))
	}
	return found, nil
}

// List returns a page of the executions of one group's jobs, or with none given, of
// all that the caller may read. It sets the query's groups itself.
func (e Executions) List(ctx context.Context, caller Caller, group string, query control.ExecutionQuery) (page api.Page[api.Execution], err error) {
	defer caller.Audit(ctx, &Act{Action: "execution.read", Subject: query.Job, Group: group, Reads: true}, &err)
	query.Groups, err = caller.scope(Read, group)
	if err != nil {
		return page, err
	}
	if query.Job != "" && group == "" && query.Groups != nil {
		// A deleted job is in no group now, but its executions still are.
		if _, err := e.Jobs.Job(ctx, query.Job); fault.Is(err, fault.NotFound) {
			query.Groups = nil
		}
	}
	page, err = e.Reader.Executions(ctx, query)
	page.Items = readable(caller, page.Items)
	return page, err
}

// readable drops the executions that a job which has moved has left behind in a group that the caller may not read.
func readable(caller Caller, executions []api.Execution) []api.Execution {
	return slices.DeleteFunc(executions, func(found api.Execution) bool { return !caller.May(Read, found.Group) })
}

// Logs returns the next part of what an execution's handlers have logged.
func (e Executions) Logs(ctx context.Context, caller Caller, query control.LogQuery) (api.Logs, error) {
	if _, err := e.Get(ctx, caller, query.Execution); err != nil {
		return api.Logs{}, err
	}
	return e.Reader.Logs(ctx, query)
}

// Cancel stops an execution.
func (e Executions) Cancel(ctx context.Context, caller Caller, id string, request api.CancelRequest) (_ api.ExecutionDetail, err error) {
	act := &Act{Action: "execution.cancel", Subject: id, Reason: request.Reason}
	defer caller.Audit(ctx, act, &err)
	if _, err := e.permitted(ctx, caller, Operate, id, act); err != nil {
		return api.ExecutionDetail{}, err
	}
	return e.Operator.Cancel(ctx, control.ExecutionChange{Origin: caller.originWithin(Operate, request.Reason), Execution: id, Force: request.Force})
}

// Retry has the items of a finished execution that did not succeed tried again.
func (e Executions) Retry(ctx context.Context, caller Caller, id, reason string) (_ api.ExecutionDetail, err error) {
	act := &Act{Action: "execution.retry", Subject: id, Reason: reason}
	defer caller.Audit(ctx, act, &err)
	found, err := e.permitted(ctx, caller, Operate, id, act)
	if err != nil {
		return api.ExecutionDetail{}, err
	}
	// A retry runs the job as it is now, which may be in another group. The scheduler refuses one of a deleted job.
	if err := (Jobs{Reader: e.Jobs}).require(ctx, caller, Operate, found.Job); err != nil && !fault.Is(err, fault.NotFound) {
		return api.ExecutionDetail{}, err
	}
	return e.Operator.Retry(ctx, control.ExecutionChange{Origin: caller.originWithin(Operate, reason), Execution: id})
}
