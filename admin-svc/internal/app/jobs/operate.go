package jobs

import (
	"context"

	"github.com/hotaru/hotaru/admin-svc/internal/app/audit"
	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/auditlog"
)

// Trigger runs a job now. A repeat with the same idempotency key, if there is
// one, gets the first outcome.
func (s Service) Trigger(
	ctx context.Context, caller identity.Caller, id string, request api.TriggerRequest, idempotencyKey string,
) (_ api.ExecutionDetail, err error) {
	action := audit.Action{Name: auditlog.TriggerJob, Subject: id, Reason: request.Reason}
	defer s.AuditRefusal(ctx, caller, &action, &err)
	if err := requireOnJob(ctx, s.Scheduler, caller, identity.Operate, id); err != nil {
		return api.ExecutionDetail{}, err
	}
	return control.Call(ctx, s.Scheduler, control.TriggerJob, control.Trigger{
		Origin: caller.IdempotentOrigin(action, idempotencyKey), Job: id, Params: request.Params, For: request.For,
	})
}

// Backfill runs slots of the past. The idempotency key is as for Trigger, and a dry run does not use it up.
func (s Service) Backfill(
	ctx context.Context, caller identity.Caller, id string, request api.BackfillRequest, idempotencyKey string,
) (_ api.Backfill, err error) {
	action := audit.Action{Name: auditlog.BackfillJob, Subject: id, Reason: request.Reason, ReadOnly: request.DryRun}
	defer s.AuditRefusal(ctx, caller, &action, &err)
	if err := requireOnJob(ctx, s.Scheduler, caller, identity.Operate, id); err != nil {
		return api.Backfill{}, err
	}
	if request.DryRun {
		idempotencyKey = ""
	}
	return control.Call(ctx, s.Scheduler, control.BackfillJob, control.Backfill{
		Origin: caller.IdempotentOrigin(action, idempotencyKey), Job: id, Request: request,
	})
}

// Pause makes a job's slots a gap until it is resumed, or the pause ends by itself.
func (s Service) Pause(ctx context.Context, caller identity.Caller, id string, request api.PauseRequest) (_ api.Job, err error) {
	defer s.AuditRefusal(ctx, caller, &audit.Action{Name: auditlog.PauseJob, Subject: id, Reason: request.Reason}, &err)
	if err := requireOnJob(ctx, s.Scheduler, caller, identity.Operate, id); err != nil {
		return api.Job{}, err
	}
	return control.Call(ctx, s.Scheduler, control.PauseJob, control.JobChange{
		Origin: caller.ScopedOrigin(identity.Operate, request.Reason), Job: id, Until: request.Until,
	})
}

// Resume ends a pause.
func (s Service) Resume(ctx context.Context, caller identity.Caller, id, reason string) (_ api.Job, err error) {
	defer s.AuditRefusal(ctx, caller, &audit.Action{Name: auditlog.ResumeJob, Subject: id, Reason: reason}, &err)
	if err := requireOnJob(ctx, s.Scheduler, caller, identity.Operate, id); err != nil {
		return api.Job{}, err
	}
	return control.Call(ctx, s.Scheduler, control.ResumeJob, control.JobChange{
		Origin: caller.ScopedOrigin(identity.Operate, reason), Job: id,
	})
}
