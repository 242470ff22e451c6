package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hotaru/hotaru/admin-svc/internal/app/audit"
	"github.com/hotaru/hotaru/admin-svc/internal/app/causes"
	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/auditlog"
	"github.com/hotaru/hotaru/shared/domain/expected"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// The names of these use cases in the audit log.
const (
	ActionSave = "job.save"
	ActionPlan = "job.plan"
)

// Apply saves jobs and calendars, and deletes jobs. If one is refused, nothing is changed.
// One that states a version is a Conflict if it has been edited since.
func (s Service) Apply(ctx context.Context, caller identity.Caller, request api.ApplyRequest) (_ api.Applied, err error) {
	action := saveAction(ActionSave, documents(request), request.Reason)
	defer s.AuditRefusal(ctx, caller, &action, &err)
	save, err := s.prepareSave(ctx, caller, &action, request)
	if err != nil {
		return api.Applied{}, err
	}
	applied, err := control.Call(ctx, s.Scheduler, control.SaveJobs, save)
	if err != nil {
		return api.Applied{}, err
	}
	for i, warnings := range s.channelWarnings(ctx, request.Jobs) {
		applied.Jobs[i].Warnings = append(applied.Jobs[i].Warnings, text.English(warnings)...)
		applied.Jobs[i].CodedWarnings = append(applied.Jobs[i].CodedWarnings, text.Views(warnings)...)
	}
	return applied, nil
}

// Plan says what Apply would do. It needs the same permissions, except that for calendars.
func (s Service) Plan(ctx context.Context, caller identity.Caller, request api.PlanRequest) (_ api.Plan, err error) {
	action := saveAction(ActionPlan, documents(request.ApplyRequest), request.Reason)
	action.ReadOnly = true
	defer s.AuditRefusal(ctx, caller, &action, &err)
	save, err := s.prepareSave(ctx, caller, &action, request.ApplyRequest)
	if err != nil {
		return api.Plan{}, err
	}
	plan, err := control.Call(ctx, s.Scheduler, control.PlanJobs, save)
	if err != nil {
		return api.Plan{}, err
	}
	for i, warnings := range s.channelWarnings(ctx, request.Jobs) {
		plan.Jobs[i].Warnings = append(plan.Jobs[i].Warnings, text.English(warnings)...)
		plan.Jobs[i].CodedWarnings = append(plan.Jobs[i].CodedWarnings, text.Views(warnings)...)
	}
	return plan, nil
}

func documents(request api.ApplyRequest) []spec.Job {
	docs := make([]spec.Job, len(request.Jobs))
	for i := range request.Jobs {
		docs[i] = request.Jobs[i].Job
	}
	return docs
}

// prepareSave authorises a request, and returns the call that carries it out.
func (s Service) prepareSave(
	ctx context.Context, caller identity.Caller, action *audit.Action, request api.ApplyRequest,
) (control.Save, error) {
	save, err := s.authorise(ctx, caller, action, documents(request))
	if err != nil {
		return control.Save{}, err
	}
	if len(request.Calendars) > 0 && !action.ReadOnly {
		if err := caller.RequireAdmin(identity.SubjectCalendars); err != nil {
			return control.Save{}, err
		}
	}
	save.Calendars = request.Calendars
	for _, deletion := range request.Delete {
		save.Delete = append(save.Delete, deletion.ID)
	}
	save.Versions, err = expectedVersions(request)
	return save, err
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

// saveAction has a group only if all of docs are in it, since its refusal may name any of them.
func saveAction(name string, docs []spec.Job, reason string) audit.Action {
	action := audit.Action{Name: name, Subject: fmt.Sprintf("%d jobs", len(docs)), Reason: reason}
	if len(docs) == 1 {
		action.Subject = docs[0].ID
	}
	if len(docs) > 0 && !slices.ContainsFunc(docs, func(doc spec.Job) bool { return groupOf(doc) != groupOf(docs[0]) }) {
		action.Group = groupOf(docs[0])
	}
	return action
}

func groupOf(doc spec.Job) string { return job.WithDefaults(doc).Group }

// authorise returns the call that saves docs. If one of them is refused, it becomes the subject of action.
func (s Service) authorise(ctx context.Context, caller identity.Caller, action *audit.Action, docs []spec.Job) (control.Save, error) {
	if !caller.May(identity.Edit, identity.AllGroups) {
		permitted := make(map[string]bool, len(docs))
		for _, doc := range docs {
			permitted[doc.ID] = true
		}
		for _, doc := range docs {
			err := s.requireBothGroups(ctx, caller, doc)
			if err == nil {
				err = s.requireFollowUps(ctx, caller, doc, permitted)
			}
			if err != nil {
				action.Subject, action.Group = doc.ID, groupOf(doc)
				return control.Save{}, err
			}
		}
	}
	// The scheduler checks again, for a job that has been moved or created in the meantime.
	origin := caller.ScopedOrigin(identity.Edit, action.Reason)
	operable, _ := caller.PermittedGroups(identity.Operate, "") // Whoever may edit may operate.
	return control.Save{Origin: origin, Jobs: docs, AllowedGroups: operable}, caller.RequireInSomeGroup(identity.Edit)
}

// requireBothGroups checks the group that a job goes to and the one it leaves.
// Without the second, an editor could take over any job by naming its id.
func (s Service) requireBothGroups(ctx context.Context, caller identity.Caller, doc spec.Job) error {
	if err := caller.Require(identity.Edit, groupOf(doc)); err != nil {
		return err
	}
	if err := requireOnJob(ctx, s.Scheduler, caller, identity.Edit, doc.ID); !fault.Is(err, fault.NotFound) {
		return err
	}
	return nil
}

// requireFollowUps checks that the caller could trigger each follow-up by hand. One that does not
// exist yet could turn up in any group, so it must be saved in the same request.
// It skips the ids in permitted, and adds those that pass.
func (s Service) requireFollowUps(ctx context.Context, caller identity.Caller, doc spec.Job, permitted map[string]bool) error {
	for _, id := range job.FollowUps(doc) {
		if permitted[id] {
			continue
		}
		err := requireOnJob(ctx, s.Scheduler, caller, identity.Operate, id)
		if fault.Is(err, fault.NotFound) {
			return caller.Forbidden(identity.Operate,
				text.New("subject-missing-follow-up", "the follow-up %.64q, which does not exist", id))
		}
		if err != nil {
			return err
		}
		permitted[id] = true
	}
	return nil
}

// Put is Apply for the job with that id, which edit need not repeat.
func (s Service) Put(ctx context.Context, caller identity.Caller, id string, edit api.Job, reason string) (_ api.SavedJob, err error) {
	if edit.ID != "" && edit.ID != id {
		var faults fault.Fields
		faults.AddMessage("id", causes.IDDiffersFromPath(edit.ID, id))
		err = faults.Err()
		s.AuditRefusal(ctx, caller, &audit.Action{Name: ActionSave, Subject: id, Reason: reason}, &err)
		return api.SavedJob{}, err
	}
	edit.ID = id
	applied, err := s.Apply(ctx, caller, api.ApplyRequest{Jobs: []api.Job{edit}, Reason: reason})
	if err != nil {
		return api.SavedJob{}, trimJobIndex(err)
	}
	saved, err := s.Get(ctx, caller, id)
	if err != nil {
		return api.SavedJob{}, err
	}
	change := applied.Jobs[0]
	return api.SavedJob{Job: saved, Outcome: change.Outcome, Warnings: change.Warnings, CodedWarnings: change.CodedWarnings}, nil
}

// trimJobIndex removes "jobs[0]." from the paths of a fault, for a caller who sent one job and no list.
func trimJobIndex(err error) error {
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		for i, field := range refusal.Fields {
			refusal.Fields[i].Path = strings.TrimPrefix(field.Path, "jobs[0].")
		}
	}
	return err
}

// Rollback saves an earlier version as the job's next. It needs what saving that
// document would: it may name another group, or other follow-ups.
func (s Service) Rollback(ctx context.Context, caller identity.Caller, id string, request api.RollbackRequest) (_ api.Job, err error) {
	action := audit.Action{Name: auditlog.RollbackJob, Subject: id, Reason: request.Reason}
	defer s.AuditRefusal(ctx, caller, &action, &err)
	var save control.Save
	if !caller.May(identity.Edit, identity.AllGroups) {
		if err := requireOnJob(ctx, s.Scheduler, caller, identity.Edit, id); err != nil {
			return api.Job{}, err
		}
		doc, err := s.findVersion(ctx, id, request.Version)
		if err != nil {
			return api.Job{}, err
		}
		save, err = s.authorise(ctx, caller, &action, []spec.Job{doc})
		if err != nil {
			return api.Job{}, err
		}
	}
	return control.Call(ctx, s.Scheduler, control.RollbackJob, control.Rollback{
		Origin: caller.ScopedOrigin(identity.Edit, request.Reason),
		Job:    id, Version: request.Version, ExpectedVersion: request.ExpectedVersion, AllowedGroups: save.AllowedGroups,
	})
}

func (s Service) findVersion(ctx context.Context, id string, number int64) (spec.Job, error) {
	// A job keeps fewer versions than a page holds.
	query := control.JobPaging{Job: id, Paging: control.Paging{Limit: control.MaxPageSize}}
	page, err := control.Call(ctx, s.Scheduler, control.ListVersions, query)
	if err != nil {
		return spec.Job{}, err
	}
	for _, version := range page.Items {
		if version.Version == number {
			version.Job.ID = id
			return version.Job, nil
		}
	}
	return spec.Job{}, fault.New(fault.NotFound, "rollback-version-not-found", "job %q has no version %d", id, number)
}

// Delete removes a job. If version is set, it is a Conflict if the job has been edited since.
func (s Service) Delete(ctx context.Context, caller identity.Caller, id string, version int64, reason string) (err error) {
	defer s.AuditRefusal(ctx, caller, &audit.Action{Name: auditlog.DeleteJob, Subject: id, Reason: reason}, &err)
	if err := requireOnJob(ctx, s.Scheduler, caller, identity.Edit, id); err != nil {
		return err
	}
	_, err = control.Call(ctx, s.Scheduler, control.DeleteJob, control.JobChange{
		Origin: caller.ScopedOrigin(identity.Edit, reason), Job: id, Version: version,
	})
	return err
}

// channelWarnings returns, by the job's index, a warning for each alert channel that a job names and that does not exist.
// Such a job is saved all the same: only an admin can add a channel, and the job must run meanwhile.
func (s Service) channelWarnings(ctx context.Context, edits []api.Job) map[int][]text.Message {
	if !slices.ContainsFunc(edits, func(edit api.Job) bool { return len(edit.Alerts.Channels) > 0 }) {
		return nil
	}
	known, err := s.ChannelNames(ctx)
	if err != nil {
		return nil // The jobs are saved, and doctor names the channels too.
	}
	warnings := map[int][]text.Message{}
	for i := range edits {
		for _, name := range edits[i].Alerts.Channels {
			if !slices.Contains(known, name) {
				warnings[i] = append(warnings[i], text.New("channel-missing", "The alert channel %q does not exist.", name))
			}
		}
	}
	return warnings
}
