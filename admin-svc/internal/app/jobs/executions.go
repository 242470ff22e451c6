package jobs

import (
	"context"
	"slices"

	"github.com/hotaru/hotaru/admin-svc/internal/app/audit"
	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/auditlog"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// The names of these use cases in the audit log.
const (
	ActionReadExecution = "execution.read"
)

// Executions reads and operates executions. Each stays in the group that its job had when it
// was created, so history outlives a job's move or deletion.
type Executions struct {
	Scheduler control.SchedulerClient
}

// AuditRefusal is Caller.AuditRefusal for an action whose subject is an execution's id. The entry names the execution's job and group.
func (e Executions) AuditRefusal(ctx context.Context, caller identity.Caller, action *audit.Action, err *error) {
	if action.Refusal(*err) != nil {
		if found, lookupErr := control.Call(ctx, e.Scheduler, control.GetExecution, action.Subject); lookupErr == nil {
			action.Subject, action.Group = found.Job, found.Group
		}
	}
	caller.AuditRefusal(ctx, action, err)
}

// Get returns an execution with its attempts.
func (e Executions) Get(ctx context.Context, caller identity.Caller, id string) (_ api.ExecutionDetail, err error) {
	action := &audit.Action{Name: ActionReadExecution, ReadOnly: true}
	defer caller.AuditRefusal(ctx, action, &err)
	return e.getPermitted(ctx, caller, identity.Read, id, action)
}

// getPermitted returns an execution if the caller has the permission in its group. It sets the action's subject and group.
func (e Executions) getPermitted(
	ctx context.Context, caller identity.Caller, permission identity.Permission, id string, action *audit.Action,
) (api.ExecutionDetail, error) {
	found, err := control.Call(ctx, e.Scheduler, control.GetExecution, id)
	if err != nil {
		return api.ExecutionDetail{}, err
	}
	action.Subject, action.Group = found.Job, found.Group
	if !caller.May(permission, found.Group) {
		return api.ExecutionDetail{}, caller.Forbidden(permission, text.New("subject-execution", "execution %q", id))
	}
	return found, nil
}

// List returns a page of the executions of one group's jobs, or with none given, of
// all that the caller may read. It sets the query's groups itself.
func (e Executions) List(
	ctx context.Context, caller identity.Caller, group string, query control.ExecutionQuery,
) (page api.Page[api.Execution], err error) {
	defer caller.AuditRefusal(ctx, &audit.Action{Name: ActionReadExecution, Subject: query.Job, Group: group, ReadOnly: true}, &err)
	query.Groups, err = caller.ReadableGroups(group)
	if err != nil {
		return page, err
	}
	if query.Job != "" && group == "" && query.Groups != nil {
		// A deleted job is in no group now, but its executions still are.
		if _, err := control.Call(ctx, e.Scheduler, control.GetJob, query.Job); fault.Is(err, fault.NotFound) {
			query.Groups = nil
		}
	}
	page, err = control.Call(ctx, e.Scheduler, control.ListExecutions, query)
	page.Items = readableExecutions(caller, page.Items)
	return page, err
}

// readableExecutions drops the executions that a job which has moved has left behind in a group that the caller may not read.
func readableExecutions(caller identity.Caller, executions []api.Execution) []api.Execution {
	return slices.DeleteFunc(executions, func(found api.Execution) bool { return !caller.May(identity.Read, found.Group) })
}

// Logs returns the next part of what an execution's handlers have logged.
func (e Executions) Logs(ctx context.Context, caller identity.Caller, query control.LogQuery) (api.Logs, error) {
	if _, err := e.Get(ctx, caller, query.Execution); err != nil {
		return api.Logs{}, err
	}
	return control.Call(ctx, e.Scheduler, control.GetLogs, query)
}

// Cancel stops an execution.
func (e Executions) Cancel(
	ctx context.Context, caller identity.Caller, id string, request api.CancelRequest,
) (_ api.ExecutionDetail, err error) {
	action := &audit.Action{Name: auditlog.CancelExecution, Subject: id, Reason: request.Reason}
	defer caller.AuditRefusal(ctx, action, &err)
	if _, err := e.getPermitted(ctx, caller, identity.Operate, id, action); err != nil {
		return api.ExecutionDetail{}, err
	}
	return control.Call(ctx, e.Scheduler, control.CancelExecution, control.ExecutionChange{
		Origin: caller.ScopedOrigin(identity.Operate, request.Reason), Execution: id, Force: request.Force,
	})
}

// IsRetriable reports whether an execution has ended with an item that a retry would run again.
func IsRetriable(found api.ExecutionDetail) bool {
	unsuccessful := func(item api.Item) bool { return item.State == api.Failed || item.State == api.Cancelled }
	return found.State.Finished() && (found.State != api.Succeeded || slices.ContainsFunc(found.Items, unsuccessful))
}

// Retry has the items of a finished execution that did not succeed tried again.
func (e Executions) Retry(ctx context.Context, caller identity.Caller, id, reason string) (_ api.ExecutionDetail, err error) {
	action := &audit.Action{Name: auditlog.RetryExecution, Subject: id, Reason: reason}
	defer caller.AuditRefusal(ctx, action, &err)
	found, err := e.getPermitted(ctx, caller, identity.Operate, id, action)
	if err != nil {
		return api.ExecutionDetail{}, err
	}
	// A retry runs the job as it is now, which may be in another group. The scheduler refuses one of a deleted job.
	if err := requireOnJob(ctx, e.Scheduler, caller, identity.Operate, found.Job); err != nil && !fault.Is(err, fault.NotFound) {
		return api.ExecutionDetail{}, err
	}
	return control.Call(ctx, e.Scheduler, control.RetryExecution, control.ExecutionChange{
		Origin: caller.ScopedOrigin(identity.Operate, reason), Execution: id,
	})
}
