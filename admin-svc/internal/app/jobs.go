package app

import (
	"context"
	"fmt"
	"slices"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
)

// Jobs reads, edits and operates jobs.
type Jobs struct {
	Reader   JobReader
	History  SlotReader
	Editor   JobEditor
	Operator JobOperator
	// ChannelNames lists the alert channels.
	ChannelNames func(context.Context) ([]string, error)
}

// require checks a permission in the group that a job is in now.
func (j Jobs) require(ctx context.Context, caller Caller, permission Permission, id string) error {
	if caller.May(permission, AllGroups) {
		return nil
	}
	_, err := j.permitted(ctx, caller, permission, id)
	return err
}

func (j Jobs) permitted(ctx context.Context, caller Caller, permission Permission, id string) (api.Job, error) {
	found, err := j.Reader.Job(ctx, id)
	if err != nil {
		return api.Job{}, err
	}
	if !caller.May(permission, found.Group) {
		return api.Job{}, caller.refuse(permission, fmt.Sprintf("job %q", id))
	}
	return found, nil
}

// Audit is Caller.Audit for an act on a job. The refusal goes to the job's group, if there is such a job.
func (j Jobs) Audit(ctx context.Context, caller Caller, act *Act, err *error) {
	if act.refusal(*err) != nil {
		if found, unknown := j.Reader.Job(ctx, act.Subject); unknown == nil {
			act.Group = found.Group
		}
	}
	caller.Audit(ctx, act, err)
}

func readingJob(id string) *Act { return &Act{Action: "job.read", Subject: id, Reads: true} }

// Get returns a job.
func (j Jobs) Get(ctx context.Context, caller Caller, id string) (_ api.Job, err error) {
	defer j.Audit(ctx, caller, readingJob(id), &err)
	return j.permitted(ctx, caller, Read, id)
}

// List returns a page of the jobs of one group, or with none given, of all that
// the caller may read. It sets the query's groups itself.
func (j Jobs) List(ctx context.Context, caller Caller, group string, query control.JobQuery) (page api.Page[api.Job], err error) {
	defer caller.Audit(ctx, &Act{Action: "job.read", Group: group, Reads: true}, &err)
	query.Groups, err = caller.scope(Read, group)
	if err != nil {
		return page, err
	}
	page, err = j.Reader.Jobs(ctx, query)
	// A scheduler of another release ignores a filter that it does not know.
	page.Items = slices.DeleteFunc(page.Items, func(job api.Job) bool { return !caller.May(Read, job.Group) })
	for i := range page.Items {
		status := &page.Items[i].Status
		status.Recent = readable(caller, status.Recent)
	}
	return page, err
}

// Activity counts the last day's executions and the next day's slots, in the groups that the caller may read.
func (j Jobs) Activity(ctx context.Context, caller Caller) (_ api.Activity, err error) {
	defer caller.Audit(ctx, &Act{Action: "activity.read", Reads: true}, &err)
	groups, err := caller.scope(Read, "")
	if err != nil {
		return api.Activity{}, err
	}
	return j.History.Activity(ctx, control.ActivityQuery{Groups: groups})
}

// Gaps returns a page of a job's gaps.
func (j Jobs) Gaps(ctx context.Context, caller Caller, query control.JobPaging) (_ api.Page[api.Gap], err error) {
	defer j.Audit(ctx, caller, readingJob(query.Job), &err)
	if err := j.require(ctx, caller, Read, query.Job); err != nil {
		return api.Page[api.Gap]{}, err
	}
	return j.Reader.Gaps(ctx, query)
}

// Versions returns a page of a job's versions.
func (j Jobs) Versions(ctx context.Context, caller Caller, query control.JobPaging) (_ api.Page[api.JobVersion], err error) {
	defer j.Audit(ctx, caller, readingJob(query.Job), &err)
	if err := j.require(ctx, caller, Read, query.Job); err != nil {
		return api.Page[api.JobVersion]{}, err
	}
	return j.Reader.Versions(ctx, query)
}

// Why says what became of the instant period.From.
func (j Jobs) Why(ctx context.Context, caller Caller, period control.Period) (api.Why, error) {
	return readPeriod(ctx, caller, period, j.History.Why)
}

// Slots accounts for a period.
func (j Jobs) Slots(ctx context.Context, caller Caller, period control.Period) (api.Slots, error) {
	return readPeriod(ctx, caller, period, j.History.Slots)
}

// readPeriod asks first and checks after, since only the answer has the group of a deleted job.
func readPeriod[T any](ctx context.Context, caller Caller, period control.Period, read func(context.Context, control.Period) (control.Grouped[T], error)) (none T, err error) {
	act := readingJob(period.Job)
	defer caller.Audit(ctx, act, &err)
	found, err := read(ctx, period)
	if err != nil {
		return none, err
	}
	act.Group = found.Group
	if !caller.May(Read, found.Group) {
		return none, caller.refuse(Read, fmt.Sprintf("job %q", period.Job))
	}
	return found.Answer, nil
}
