package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/expected"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
)

// Apply saves jobs and calendars, and deletes jobs. If one is refused, nothing is changed.
// One that states a version is a Conflict if it has been edited since.
func (j Jobs) Apply(ctx context.Context, caller Caller, request api.ApplyRequest) (api.Applied, error) {
	applied, err := save(ctx, j, caller, request, false, j.Editor.Save)
	if err == nil {
		j.warnOfUnknownChannels(ctx, request.Jobs, func(i int, warning string) { applied.Jobs[i].Warnings = append(applied.Jobs[i].Warnings, warning) })
	}
	return applied, err
}

// Plan says what Apply would do, and needs the same permissions.
func (j Jobs) Plan(ctx context.Context, caller Caller, request api.PlanRequest) (api.Plan, error) {
	plan, err := save(ctx, j, caller, request.ApplyRequest, true, j.Editor.Plan)
	if err == nil {
		j.warnOfUnknownChannels(ctx, request.Jobs, func(i int, warning string) { plan.Jobs[i].Warnings = append(plan.Jobs[i].Warnings, warning) })
	}
	return plan, err
}

func save[T any](ctx context.Context, j Jobs, caller Caller, request api.ApplyRequest, plans bool, send func(context.Context, control.Save) (T, error)) (none T, err error) {
	docs := views(request.Jobs, func(edit api.Job) spec.Job { return edit.Job })
	act := saving(either(plans, "job.plan", "job.save"), docs, request.Reason)
	act.Reads = plans
	defer j.Audit(ctx, caller, &act, &err)
	call, err := j.authorise(ctx, caller, &act, docs)
	if err != nil {
		return none, err
	}
	if len(request.Calendars) > 0 && !plans {
		if err := caller.administer("calendars"); err != nil {
			return none, err
		}
	}
	call.Calendars = request.Calendars
	for _, deletion := range request.Delete {
		call.Delete = append(call.Delete, deletion.ID)
	}
	call.Versions, err = expectedVersions(request)
	if err != nil {
		return none, err
	}
	return send(ctx, call)
}

// expectedVersions returns the versions that the request states, by the job's id, or nil if it states none.
func expectedVersions(request api.ApplyRequest) (versions map[string]int64, err error) {
	var faults fault.Fields
	expect := func(id string, version int64, path string, index int) {
		if version == 0 {
			return
		}
		faults.Nest("", expected.Check(fmt.Sprintf(path, index), version))
		if versions == nil {
			versions = map[string]int64{}
		}
		versions[id] = version
	}
	for i := range request.Jobs {
		expect(request.Jobs[i].ID, request.Jobs[i].Status.Version, "jobs[%d].status.version", i)
	}
	for i, deletion := range request.Delete {
		expect(deletion.ID, deletion.ExpectedVersion, "delete[%d].expectedVersion", i)
	}
	return versions, faults.Err()
}

// saving has a group only if all of docs are in it, since its refusal may name any of them.
func saving(action string, docs []spec.Job, reason string) Act {
	act := Act{Action: action, Subject: fmt.Sprintf("%d jobs", len(docs)), Reason: reason}
	if len(docs) == 1 {
		act.Subject = docs[0].ID
	}
	if groups := slices.Compact(views(docs, func(doc spec.Job) string { return job.WithDefaults(doc).Group })); len(groups) == 1 {
		act.Group = groups[0]
	}
	return act
}

// authorise returns the call that saves docs. If one of them is refused, it becomes the subject of act.
func (j Jobs) authorise(ctx context.Context, caller Caller, act *Act, docs []spec.Job) (control.Save, error) {
	if !caller.May(Edit, AllGroups) {
		cleared := make(map[string]bool, len(docs))
		for _, doc := range docs {
			cleared[doc.ID] = true
		}
		for _, doc := range docs {
			err := j.requireBothGroups(ctx, caller, doc)
			if err == nil {
				err = j.requireFollowUps(ctx, caller, doc, cleared)
			}
			if err != nil {
				act.Subject, act.Group = doc.ID, job.WithDefaults(doc).Group
				return control.Save{}, err
			}
		}
	}
	// The scheduler checks again, for a job that has been moved or created in the meantime.
	origin := caller.originWithin(Edit, act.Reason)
	reach, _ := caller.scope(Operate, "") // Whoever may edit may operate.
	return control.Save{Origin: origin, Jobs: docs, AllowedGroups: reach}, caller.RequireSomewhere(Edit)
}

// requireBothGroups checks the group that a job goes to and the one it leaves.
// Without the second, an editor could take over any job by naming its id.
func (j Jobs) requireBothGroups(ctx context.Context, caller Caller, doc spec.Job) error {
	if err := caller.Require(Edit, job.WithDefaults(doc).Group); err != nil {
		return err
	}
	if err := j.require(ctx, caller, Edit, doc.ID); !fault.Is(err, fault.NotFound) {
		return err
	}
	return nil
}

// requireFollowUps checks that the caller could trigger each follow-up by hand. One
// that does not exist yet could turn up in any group, so it must be saved along.
// cleared has the jobs that are saved along, and gains those that pass.
func (j Jobs) requireFollowUps(ctx context.Context, caller Caller, doc spec.Job, cleared map[string]bool) error {
	for _, id := range job.FollowUps(doc) {
		if cleared[id] {
			continue
		}
		if err := j.require(ctx, caller, Operate, id); fault.Is(err, fault.NotFound) {
			return caller.refuse(Operate, fmt.Sprintf("the follow-up %.64q, which does not exist", id))
		} else if err != nil {
			return err
		}
		cleared[id] = true
	}
	return nil
}

// Put is Apply for the job with that id, which edit need not repeat.
func (j Jobs) Put(ctx context.Context, caller Caller, id string, edit api.Job, reason string) (_ api.SavedJob, err error) {
	if edit.ID != "" && edit.ID != id {
		var faults fault.Fields
		faults.Add("id", "%.64q is not the id in the path, %.64q", edit.ID, id)
		err = faults.Err()
		j.Audit(ctx, caller, &Act{Action: "job.save", Subject: id, Reason: reason}, &err)
		return api.SavedJob{}, err
	}
	edit.ID = id
	applied, err := j.Apply(ctx, caller, api.ApplyRequest{Jobs: []api.Job{edit}, Reason: reason})
	if err != nil {
		return api.SavedJob{}, asSingleJob(err)
	}
	saved, err := j.Get(ctx, caller, id)
	if err != nil {
		return api.SavedJob{}, err
	}
	return api.SavedJob{Job: saved, Outcome: applied.Jobs[0].Outcome, Warnings: applied.Jobs[0].Warnings}, nil
}

// asSingleJob names a fault's fields as the caller wrote them: in no list.
func asSingleJob(err error) error {
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		for i, field := range refusal.Fields {
			refusal.Fields[i].Path = strings.TrimPrefix(field.Path, "jobs[0].")
		}
	}
	return err
}

// Rollback saves an earlier version as the job's next. It needs what saving that
// document would: it may name another group, or other follow-ups.
func (j Jobs) Rollback(ctx context.Context, caller Caller, id string, request api.RollbackRequest) (_ api.Job, err error) {
	act := Act{Action: "job.rollback", Subject: id, Reason: request.Reason}
	defer j.Audit(ctx, caller, &act, &err)
	var save control.Save
	if !caller.May(Edit, AllGroups) {
		if err := j.require(ctx, caller, Edit, id); err != nil {
			return api.Job{}, err
		}
		doc, err := j.version(ctx, id, request.Version)
		if err != nil {
			return api.Job{}, err
		}
		save, err = j.authorise(ctx, caller, &act, []spec.Job{doc})
		if err != nil {
			return api.Job{}, err
		}
	}
	return j.Editor.Rollback(ctx, control.Rollback{
		Origin: caller.originWithin(Edit, request.Reason),
		Job:    id, Version: request.Version, ExpectedVersion: request.ExpectedVersion, AllowedGroups: save.AllowedGroups,
	})
}

func (j Jobs) version(ctx context.Context, id string, number int64) (spec.Job, error) {
	// A job keeps fewer versions than a page holds.
	page, err := j.Reader.Versions(ctx, control.JobPaging{Job: id, Paging: control.Paging{Limit: control.MaxPageSize}})
	if err != nil {
		return spec.Job{}, err
	}
	for _, version := range page.Items {
		if version.Version == number {
			version.Job.ID = id
			return version.Job, nil
		}
	}
	return spec.Job{}, fault.New(fault.NotFound, "job %q has no version %d", id, number)
}

// Delete removes a job. If version is set, it is a Conflict if the job has been edited since.
func (j Jobs) Delete(ctx context.Context, caller Caller, id string, version int64, reason string) (err error) {
	defer j.Audit(ctx, caller, &Act{Action: "job.delete", Subject: id, Reason: reason}, &err)
	if err := j.require(ctx, caller, Edit, id); err != nil {
		return err
	}
	return j.Editor.Delete(ctx, control.JobChange{Origin: caller.originWithin(Edit, reason), Job: id, Version: version})
}
