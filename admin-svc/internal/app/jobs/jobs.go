// Package jobs has the use cases of jobs, their executions and their calendars.
//
// The scheduler stores all of these, and trusts what admin-svc asks. So each use case checks the caller's
// permission in the group concerned before it shows or changes anything, and audits its own refusal. A change also
// carries the caller's groups, which the scheduler checks again as it commits, in case the job has moved meanwhile.
package jobs

import (
	"context"
	"iter"
	"slices"

	"github.com/hotaru/hotaru/admin-svc/internal/app/audit"
	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
)

// The names of these use cases in the audit log.
const (
	ActionRead         = "job.read"
	ActionReadActivity = "activity.read"
)

// Service reads, edits and operates jobs.
type Service struct {
	Scheduler control.SchedulerClient
	Calendars Calendars
	// ChannelNames lists the alert channels.
	ChannelNames func(context.Context) ([]string, error)
}

// requireOnJob checks a permission in the group that a job is in now.
func requireOnJob(
	ctx context.Context, scheduler control.SchedulerClient, caller identity.Caller, permission identity.Permission, id string,
) error {
	if caller.May(permission, identity.AllGroups) {
		return nil
	}
	_, err := getPermitted(ctx, scheduler, caller, permission, id)
	return err
}

func getPermitted(
	ctx context.Context, scheduler control.SchedulerClient, caller identity.Caller, permission identity.Permission, id string,
) (api.Job, error) {
	found, err := control.Call(ctx, scheduler, control.GetJob, id)
	if err != nil {
		return api.Job{}, err
	}
	if !caller.May(permission, found.Group) {
		return api.Job{}, caller.Forbidden(permission, identity.SubjectJob(id))
	}
	return found, nil
}

// AuditRefusal is Caller.AuditRefusal for an action on a job. The entry is in the job's group, if there is such a job.
func (s Service) AuditRefusal(ctx context.Context, caller identity.Caller, action *audit.Action, err *error) {
	if action.Refusal(*err) != nil {
		if found, lookupErr := control.Call(ctx, s.Scheduler, control.GetJob, action.Subject); lookupErr == nil {
			action.Group = found.Group
		}
	}
	caller.AuditRefusal(ctx, action, err)
}

func readAction(id string) *audit.Action {
	return &audit.Action{Name: ActionRead, Subject: id, ReadOnly: true}
}

// Get returns a job.
func (s Service) Get(ctx context.Context, caller identity.Caller, id string) (_ api.Job, err error) {
	defer s.AuditRefusal(ctx, caller, readAction(id), &err)
	return getPermitted(ctx, s.Scheduler, caller, identity.Read, id)
}

// List returns a page of the jobs of one group, or with none given, of all that
// the caller may read. It sets the query's groups itself.
func (s Service) List(
	ctx context.Context, caller identity.Caller, group string, query control.JobQuery,
) (page api.Page[api.Job], err error) {
	defer caller.AuditRefusal(ctx, &audit.Action{Name: ActionRead, Group: group, ReadOnly: true}, &err)
	query.Groups, err = caller.ReadableGroups(group)
	if err != nil {
		return page, err
	}
	page, err = control.Call(ctx, s.Scheduler, control.ListJobs, query)
	// A scheduler of another release ignores a filter that it does not know.
	page.Items = slices.DeleteFunc(page.Items, func(job api.Job) bool { return !caller.May(identity.Read, job.Group) })
	for i := range page.Items {
		status := &page.Items[i].Status
		status.Recent = readableExecutions(caller, status.Recent)
	}
	return page, err
}

// listSelected yields the jobs that List gives for a selector's group, executor and labels, page after page.
// ids narrows them, unless it is nil. An error is the last thing yielded.
func (s Service) listSelected(ctx context.Context, caller identity.Caller, selector api.Selector, ids []string) iter.Seq2[api.Job, error] {
	return func(yield func(api.Job, error) bool) {
		query := control.JobQuery{
			Paging: control.Paging{Limit: control.MaxPageSize}, Executor: selector.Executor, Labels: selector.Labels, IDs: ids,
		}
		for more := true; more; more = query.After != "" {
			page, err := s.List(ctx, caller, selector.Group, query)
			if err != nil {
				yield(api.Job{}, err)
				return
			}
			for _, found := range page.Items {
				if !yield(found, nil) {
					return
				}
			}
			query.After = page.Next
		}
	}
}

// Activity counts the last day's executions and the next day's slots, in the groups that the caller may read.
func (s Service) Activity(ctx context.Context, caller identity.Caller) (_ api.Activity, err error) {
	defer caller.AuditRefusal(ctx, &audit.Action{Name: ActionReadActivity, ReadOnly: true}, &err)
	groups, err := caller.ReadableGroups("")
	if err != nil {
		return api.Activity{}, err
	}
	return control.Call(ctx, s.Scheduler, control.GetActivity, control.ActivityQuery{Groups: groups})
}

// Gaps returns a page of a job's gaps.
func (s Service) Gaps(ctx context.Context, caller identity.Caller, query control.JobPaging) (_ api.Page[api.Gap], err error) {
	defer s.AuditRefusal(ctx, caller, readAction(query.Job), &err)
	if err := requireOnJob(ctx, s.Scheduler, caller, identity.Read, query.Job); err != nil {
		return api.Page[api.Gap]{}, err
	}
	return control.Call(ctx, s.Scheduler, control.ListGaps, query)
}

// Versions returns a page of a job's versions.
func (s Service) Versions(ctx context.Context, caller identity.Caller, query control.JobPaging) (_ api.Page[api.JobVersion], err error) {
	defer s.AuditRefusal(ctx, caller, readAction(query.Job), &err)
	if err := requireOnJob(ctx, s.Scheduler, caller, identity.Read, query.Job); err != nil {
		return api.Page[api.JobVersion]{}, err
	}
	return control.Call(ctx, s.Scheduler, control.ListVersions, query)
}
