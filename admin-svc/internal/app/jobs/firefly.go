package jobs

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"

	"github.com/hotaru/hotaru/admin-svc/internal/app/audit"
	"github.com/hotaru/hotaru/admin-svc/internal/app/causes"
	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/firefly"
	"github.com/hotaru/hotaru/shared/domain/job"
)

const (
	// disabledReason is the reason of a pause that an annotation asks for, and marks it as the annotation's to end.
	disabledReason = "@FireflyJob(enabled = false)"
	// maxUpdateTries lets replicas that start together each get their update through.
	maxUpdateTries = 5
)

// Firefly takes the declarations of Firefly's starter, which makes them one job at a time and over HTTP.
// Jobs are named by Firefly's ids, and described by its flat fields.
type Firefly struct {
	Declarations Declarations
}

// Authenticate returns the holder of an integration key.
func (f Firefly) Authenticate(ctx context.Context, secret string, from netip.Addr) (identity.KeyHolder, error) {
	action := audit.Action{Name: ActionDeclare, Reason: fmt.Sprintf("Firefly's starter at %s", from)}
	return f.Declarations.Keys.Authenticate(ctx, control.HashKey(secret), action)
}

// AuditRefusal records *err if it is the refusal of a request that reached no other method.
func (f Firefly) AuditRefusal(ctx context.Context, holder identity.KeyHolder, id string, err *error) {
	holder.Caller.AuditRefusal(ctx, &audit.Action{Name: ActionDeclare, Subject: id}, err)
}

// Find returns nil if the job exists. A job that the key may not edit is reported as not found.
func (f Firefly) Find(ctx context.Context, holder identity.KeyHolder, id string) error {
	action := readAction(firefly.ID(id))
	_, err := f.getOwnJob(ctx, holder, action)
	holder.Caller.AuditRefusal(ctx, action, &err)
	if fault.Is(err, fault.Forbidden) || fault.Is(err, fault.NotFound) {
		return audit.Handled(job.NotFound(action.Subject))
	}
	return err
}

// getOwnJob returns the job that is the subject of action. Its refusal says nothing of whose the job is.
func (f Firefly) getOwnJob(ctx context.Context, holder identity.KeyHolder, action *audit.Action) (api.Job, error) {
	found, err := control.Call(ctx, f.Declarations.Jobs.Scheduler, control.GetJob, action.Subject)
	if err != nil {
		return api.Job{}, err
	}
	action.Group = found.Group
	if !holder.Caller.May(identity.Edit, found.Group) || holder.RequireExecutor(found.Executor) != nil {
		return api.Job{}, holder.Caller.Forbidden(identity.Edit, identity.SubjectJob(found.ID))
	}
	return found, nil
}

// Create adds a job, or is a Conflict if it exists. The starter takes that for success, so an id that
// is taken by a job that the key may not edit is Forbidden instead.
func (f Firefly) Create(ctx context.Context, holder identity.KeyHolder, fields map[string]string) (err error) {
	doc, err := firefly.Job(fields)
	action := saveAction(ActionDeclare, []spec.Job{doc}, "")
	if doc.StartPaused {
		action.Reason = disabledReason
	}
	defer holder.Caller.AuditRefusal(ctx, &action, &err)
	if err := cmp.Or(err, requireFields(fields, "id", "executorName", "handlerName", "cron")); err != nil {
		return err
	}
	// What the key could never create is refused before the id is looked up, so the answer tells nothing of it.
	if err := cmp.Or(holder.RequireExecutor(doc.Executor), holder.Caller.Require(identity.Edit, action.Group)); err != nil {
		return err
	}
	if _, err := f.getOwnJob(ctx, holder, &action); err != nil && !fault.Is(err, fault.NotFound) {
		return err
	}
	outcome, err := f.save(ctx, holder, &action, doc, 0)
	if err == nil && outcome != api.Created {
		return fault.New(fault.Conflict, "firefly-job-exists", "there is already a job %q", doc.ID)
	}
	return err
}

func requireFields(fields map[string]string, keys ...string) error {
	var faults fault.Fields
	for _, key := range keys {
		if fields[key] == "" {
			faults.AddMessage(key, fault.Required())
		}
	}
	return faults.Err()
}

// Update merges fields into a job, and keeps whatever else operators have set.
func (f Firefly) Update(ctx context.Context, holder identity.KeyHolder, id string, fields map[string]string) (err error) {
	action := audit.Action{Name: ActionDeclare, Subject: firefly.ID(id)}
	defer holder.Caller.AuditRefusal(ctx, &action, &err)
	if stated := cmp.Or(fields["id"], id); stated != id {
		var faults fault.Fields
		faults.AddMessage("id", causes.IDDiffersFromPath(stated, id))
		return faults.Err()
	}
	for range maxUpdateTries {
		err = f.tryUpdate(ctx, holder, &action, fields)
		if !fault.Is(err, fault.Conflict) {
			break
		}
	}
	return err
}

func (f Firefly) tryUpdate(ctx context.Context, holder identity.KeyHolder, action *audit.Action, fields map[string]string) error {
	stored, err := f.getOwnJob(ctx, holder, action)
	if err != nil {
		return err
	}
	doc, err := firefly.Merge(stored.Job, fields)
	if err != nil {
		return err
	}
	pause := doc.StartPaused
	doc.StartPaused = false
	// A restart that changes nothing must pass even if the key could not save what an operator has added.
	if job.Encode(job.WithDefaults(doc)) != job.Encode(job.WithDefaults(stored.Job)) {
		if _, err := f.save(ctx, holder, action, doc, stored.Status.Version); err != nil {
			return err
		}
	}
	current := stored.Status.Pause
	change := control.JobChange{Job: doc.ID, OnlyExecutor: stored.Executor}
	switch {
	case pause && (current == nil || !current.Until.IsZero()):
		change.Origin = holder.Caller.ScopedOrigin(identity.Operate, disabledReason)
		_, err = control.Call(ctx, f.Declarations.Jobs.Scheduler, control.PauseJob, change)
	case !pause && fields["enabled"] != "" && isAnnotationPause(current):
		change.Origin = holder.Caller.ScopedOrigin(identity.Operate, "@FireflyJob(enabled = true)")
		_, err = control.Call(ctx, f.Declarations.Jobs.Scheduler, control.ResumeJob, change)
	}
	return err
}

// isAnnotationPause reports whether an annotation asked for a pause. Any other pause is an operator's, which a restart must not undo.
func isAnnotationPause(pause *api.Pause) bool {
	return pause != nil && pause.Reason == disabledReason && identity.IsKeyActor(pause.Actor)
}

// save replaces that version of a job, or for version 0 only creates it.
func (f Firefly) save(
	ctx context.Context, holder identity.KeyHolder, action *audit.Action, doc spec.Job, version int64,
) (api.Outcome, error) {
	declaration := control.Declaration{Executor: doc.Executor, Jobs: []spec.Job{doc}, Update: version != 0}
	call, err := f.Declarations.authorise(ctx, holder, action, declaration)
	if err != nil {
		return "", trimJobIndex(err)
	}
	if version != 0 {
		call.Versions = map[string]int64{doc.ID: version}
	}
	applied, err := control.Call(ctx, f.Declarations.Jobs.Scheduler, control.SaveJobs, call)
	if err != nil {
		return "", trimJobIndex(err)
	}
	return applied.Jobs[0].Outcome, nil
}
