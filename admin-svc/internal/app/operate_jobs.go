package app

import (
	"context"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
)

// Trigger runs a job now. A repeat with the same idempotency key, if there is
// one, gets the first outcome.
func (j Jobs) Trigger(ctx context.Context, caller Caller, id string, request api.TriggerRequest, idempotencyKey string) (_ api.ExecutionDetail, err error) {
	act := Act{Action: "job.trigger", Subject: id, Reason: request.Reason}
	defer j.Audit(ctx, caller, &act, &err)
	if err := j.require(ctx, caller, Operate, id); err != nil {
		return api.ExecutionDetail{}, err
	}
	return j.Operator.Trigger(ctx, control.Trigger{Origin: caller.repeatable(act, idempotencyKey), Job: id, Params: request.Params, For: request.For})
}

// Backfill runs slots of the past. The idempotency key is as for Trigger, and a dry run does not use it up.
func (j Jobs) Backfill(ctx context.Context, caller Caller, id string, request api.BackfillRequest, idempotencyKey string) (_ api.Backfill, err error) {
	act := Act{Action: "job.backfill", Subject: id, Reason: request.Reason, Reads: request.DryRun}
	defer j.Audit(ctx, caller, &act, &err)
	if err := j.require(ctx, caller, Operate, id); err != nil {
		return api.Backfill{}, err
	}
	origin := caller.repeatable(act, either(request.DryRun, "", idempotencyKey))
	return j.Operator.Backfill(ctx, control.Backfill{Origin: origin, Job: id, Request: request})
}

// Pause makes a job's slots a gap until it is resumed, or the pause ends by itself.
func (j Jobs) Pause(ctx context.Context, caller Caller, id string, request api.PauseRequest) (_ api.Job, err error) {
	defer j.Audit(ctx, caller, &Act{Action: "job.pause", Subject: id, Reason: request.Reason}, &err)
	if err := j.require(ctx, caller, Operate, id); err != nil {
		return api.Job{}, err
	}
	return j.Operator.Pause(ctx, control.JobChange{Origin: caller.originWithin(Operate, request.Reason), Job: id, Until: request.Until})
}

// Resume ends a pause.
func (j Jobs) Resume(ctx context.Context, caller Caller, id, reason string) (_ api.Job, err error) {
	defer j.Audit(ctx, caller, &Act{Action: "job.resume", Subject: id, Reason: reason}, &err)
	if err := j.require(ctx, caller, Operate, id); err != nil {
		return api.Job{}, err
	}
	return j.Operator.Resume(ctx, control.JobChange{Origin: caller.originWithin(Operate, reason), Job: id})
}
