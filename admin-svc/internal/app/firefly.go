package app

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"strings"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/firefly"
	"github.com/hotaru/hotaru/shared/domain/job"
)

const (
	// disabled is the reason of a pause that an annotation asks for, and marks it as the annotation's to end.
	disabled = "@FireflyJob(enabled = false)"
	// maxUpdateTries lets replicas that start together each get their update through.
	maxUpdateTries = 5
)

// Firefly takes the declarations of Firefly's starter, which makes them one job at a time and over HTTP.
// Jobs are named by Firefly's ids, and described by its flat fields.
type Firefly struct {
	Declarations Declarations
}

// Authenticate returns the holder of an integration key.
func (f Firefly) Authenticate(ctx context.Context, secret string, from netip.Addr) (KeyHolder, error) {
	return f.Declarations.holderOf(ctx, control.HashKey(secret), fmt.Sprintf("Firefly's starter at %s", from))
}

// Audit records *err if it is the refusal of a request that reached no other method.
func (f Firefly) Audit(ctx context.Context, holder KeyHolder, id string, err *error) {
	holder.caller.Audit(ctx, &Act{Action: declaring, Subject: id}, err)
}

// Find returns nil if the job exists. To the holder, one that is beyond its key does not.
func (f Firefly) Find(ctx context.Context, holder KeyHolder, id string) error {
	act := readingJob(firefly.ID(id))
	_, err := f.own(ctx, holder, act)
	holder.caller.Audit(ctx, act, &err)
	if fault.Is(err, fault.Forbidden) || fault.Is(err, fault.NotFound) {
		return audited{job.NotFound(act.Subject)}
	}
	return err
}

// own returns the job that is the subject of act. Its refusal says nothing of whose the job is.
func (f Firefly) own(ctx context.Context, holder KeyHolder, act *Act) (api.Job, error) {
	found, err := f.Declarations.Jobs.Reader.Job(ctx, act.Subject)
	if err != nil {
		return api.Job{}, err
	}
	act.Group = found.Group
	if !holder.caller.May(Edit, found.Group) || holder.requireExecutor(found.Executor) != nil {
		return api.Job{}, holder.caller.refuse(Edit, fmt.Sprintf("job %q", found.ID))
	}
	return found, nil
}

// Create adds a job, or is a Conflict if it exists. The starter takes that for success, so an id that
// is taken by a job beyond the key is Forbidden instead.
func (f Firefly) Create(ctx context.Context, holder KeyHolder, fields map[string]string) (err error) {
	doc, err := firefly.Job(fields)
	act := saving(declaring, []spec.Job{doc}, either(doc.StartPaused, disabled, ""))
	defer holder.caller.Audit(ctx, &act, &err)
	if err = cmp.Or(err, requireFields(fields, "id", "executorName", "handlerName", "cron")); err != nil {
		return err
	}
	// What the key could never create is refused before the id is looked up, so the answer tells nothing of it.
	if err := cmp.Or(holder.requireExecutor(doc.Executor), holder.caller.Require(Edit, act.Group)); err != nil {
		return err
	}
	if _, err := f.own(ctx, holder, &act); err != nil && !fault.Is(err, fault.NotFound) {
		return err
	}
	outcome, err := f.save(ctx, holder, &act, doc, 0)
	if err == nil && outcome != api.Created {
		return fault.New(fault.Conflict, "there is already a job %q", doc.ID)
	}
	return err
}

func requireFields(fields map[string]string, keys ...string) error {
	var faults fault.Fields
	for _, key := range keys {
		if fields[key] == "" {
			faults.Add(key, "is required")
		}
	}
	return faults.Err()
}

// Update lays fields over a job, so what operators have set beyond them stays.
func (f Firefly) Update(ctx context.Context, holder KeyHolder, id string, fields map[string]string) (err error) {
	act := Act{Action: declaring, Subject: firefly.ID(id)}
	defer holder.caller.Audit(ctx, &act, &err)
	if stated := cmp.Or(fields["id"], id); stated != id {
		var faults fault.Fields
		faults.Add("id", "%.64q is not the id in the path, %.64q", stated, id)
		return faults.Err()
	}
	for range maxUpdateTries {
		if err = f.update(ctx, holder, &act, fields); !fault.Is(err, fault.Conflict) {
			break
		}
	}
	return err
}

func (f Firefly) update(ctx context.Context, holder KeyHolder, act *Act, fields map[string]string) error {
	stored, err := f.own(ctx, holder, act)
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
		if _, err := f.save(ctx, holder, act, doc, stored.Status.Version); err != nil {
			return err
		}
	}
	change := func(reason string) control.JobChange {
		return control.JobChange{Origin: holder.caller.originWithin(Operate, reason), Job: doc.ID, OnlyExecutor: stored.Executor}
	}
	switch jobs, paused := f.Declarations.Jobs.Operator, stored.Status.Pause; {
	case pause && (paused == nil || !paused.Until.IsZero()):
		_, err = jobs.Pause(ctx, change(disabled))
	case !pause && fields["enabled"] != "" && paused != nil && paused.Reason == disabled && strings.HasPrefix(paused.Actor, holder.caller.kind+":"):
		// Any other pause is an operator's, which a restart must not undo.
		_, err = jobs.Resume(ctx, change("@FireflyJob(enabled = true)"))
	}
	return err
}

// save replaces that version of a job, or for version 0 only creates it.
func (f Firefly) save(ctx context.Context, holder KeyHolder, act *Act, doc spec.Job, version int64) (api.Outcome, error) {
	call, err := f.Declarations.authorise(ctx, holder, act, control.Declaration{Executor: doc.Executor, Jobs: []spec.Job{doc}, Update: version != 0})
	if err != nil {
		return "", asSingleJob(err)
	}
	if version != 0 {
		call.Versions = map[string]int64{doc.ID: version}
	}
	applied, err := f.Declarations.Jobs.Editor.Save(ctx, call)
	if err != nil {
		return "", asSingleJob(err)
	}
	return applied.Jobs[0].Outcome, nil
}
