package httpapi

import (
	"context"
	"math"
	"net/http"

	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/admin-svc/internal/app/jobs"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/auditlog"
)

func (s *server) jobRoutes() []route {
	return []route{
		newRoute(identity.Read, operation{
			id: "list-jobs", action: jobs.ActionRead, method: http.MethodGet, path: v1 + "/jobs", summary: "List jobs",
			params: withPaging(
				stringParam("group", "Only jobs in this group."), stringParam("executor", "Only jobs of this executor."), labelFilter(),
				stringParam("search", "Only jobs with this text in their id, name, executor or handler, in any case."),
				boolParam("paused", "Only paused jobs."),
				integerParam("recent", "How many of its latest executions each job's status has.", 0, control.MaxRecent),
			),
		}, func(ctx context.Context, in request, _ none) (api.Page[api.Job], error) {
			return s.Jobs.List(ctx, in.caller, in.query.Get("group"), control.JobQuery{
				Paging: in.paging(), Executor: in.query.Get("executor"), Labels: in.labels(),
				Search: in.query.Get("search"), Paused: in.flag("paused"),
				Recent: in.number("recent"),
			})
		}),
		newRoute(identity.Read, operation{
			id: "get-job", action: jobs.ActionRead, method: http.MethodGet, path: v1 + "/jobs/{id}", summary: "Get a job",
		}, func(ctx context.Context, in request, _ none) (api.Job, error) {
			return s.Jobs.Get(ctx, in.caller, in.id)
		}),
		newRoute(identity.Read, operation{
			id: "list-gaps", action: jobs.ActionRead, method: http.MethodGet, path: v1 + "/jobs/{id}/gaps",
			summary: "List the runs of a job's slots that led to no execution",
			params:  withPaging(),
		}, func(ctx context.Context, in request, _ none) (api.Page[api.Gap], error) {
			return s.Jobs.Gaps(ctx, in.caller, control.JobPaging{Paging: in.paging(), Job: in.id})
		}),
		newRoute(identity.Read, operation{
			id: "list-versions", action: jobs.ActionRead, method: http.MethodGet, path: v1 + "/jobs/{id}/versions",
			summary: "List a job's versions, the present one first",
			params:  withPaging(),
		}, func(ctx context.Context, in request, _ none) (api.Page[api.JobVersion], error) {
			return s.Jobs.Versions(ctx, in.caller, control.JobPaging{Paging: in.paging(), Job: in.id})
		}),

		newRoute(identity.Edit, operation{
			id: "put-job", action: jobs.ActionSave, method: http.MethodPut, path: v1 + "/jobs/{id}",
			summary: "Create or replace a job, keeping its pause",
			params:  withReason(), creates: true,
		}, func(ctx context.Context, in request, body api.SavedJob) (api.SavedJob, error) {
			return s.Jobs.Put(ctx, in.caller, in.id, body.Job, in.reason())
		}),
		newRoute(identity.Edit, operation{
			id: "apply", action: jobs.ActionSave, method: http.MethodPost, path: v1 + "/apply",
			summary: "Save jobs and calendars, and delete jobs: all or nothing",
			maxBody: maxApplyBody,
		}, func(ctx context.Context, in request, body api.ApplyRequest) (api.Applied, error) {
			return s.Jobs.Apply(ctx, in.caller, body)
		}),
		newRoute(identity.Edit, operation{
			id: "plan", action: jobs.ActionPlan, method: http.MethodPost, path: v1 + "/plan",
			summary: "Say what apply would do, and change nothing",
			maxBody: maxApplyBody, readOnly: true,
		}, func(ctx context.Context, in request, body api.PlanRequest) (api.Plan, error) {
			return s.Jobs.Plan(ctx, in.caller, body)
		}),
		newRoute(identity.Read, operation{
			id: "plan-prune", action: jobs.ActionRead, method: http.MethodPost, path: v1 + "/plan/prune",
			summary: "List the selected jobs that are not among those to keep, and change nothing",
			maxBody: maxApplyBody, readOnly: true,
		}, func(ctx context.Context, in request, body api.PruneRequest) (api.PrunePlan, error) {
			return s.Jobs.PlanPrune(ctx, in.caller, body)
		}),
		newRoute(identity.Edit, operation{
			id: "rollback-job", action: auditlog.RollbackJob, method: http.MethodPost, path: v1 + "/jobs/{id}/rollback",
			summary: "Save an earlier version of a job as its next",
		}, func(ctx context.Context, in request, body api.RollbackRequest) (api.Job, error) {
			return s.Jobs.Rollback(ctx, in.caller, in.id, body)
		}),
		newRoute(identity.Edit, operation{
			id: "delete-job", action: auditlog.DeleteJob, method: http.MethodDelete, path: v1 + "/jobs/{id}",
			summary: "Delete a job",
			params: withReason(
				integerParam("expectedVersion", "If it is given and the job is at another version, the answer is 409.", 1, math.MaxInt32),
			),
		}, func(ctx context.Context, in request, _ none) (none, error) {
			return none{}, s.Jobs.Delete(ctx, in.caller, in.id, int64(in.number("expectedVersion")), in.reason())
		}),

		newRoute(identity.Operate, operation{
			id: "trigger-job", action: auditlog.TriggerJob, method: http.MethodPost, path: v1 + "/jobs/{id}/trigger",
			summary: "Run a job now",
			params:  idempotencyParams(), optionalBody: true,
		}, func(ctx context.Context, in request, body api.TriggerRequest) (api.ExecutionDetail, error) {
			return s.Jobs.Trigger(ctx, in.caller, in.id, body, in.http.Header.Get(idempotencyKey))
		}),
		newRoute(identity.Operate, operation{
			id: "backfill-job", action: auditlog.BackfillJob, method: http.MethodPost, path: v1 + "/jobs/{id}/backfill",
			summary: "Run slots of the past",
			params:  idempotencyParams(),
		}, func(ctx context.Context, in request, body api.BackfillRequest) (api.Backfill, error) {
			return s.Jobs.Backfill(ctx, in.caller, in.id, body, in.http.Header.Get(idempotencyKey))
		}),
		newRoute(identity.Operate, operation{
			id: "pause-job", action: auditlog.PauseJob, method: http.MethodPost, path: v1 + "/jobs/{id}/pause",
			summary:      "Make a job's slots a gap until it is resumed",
			optionalBody: true,
		}, func(ctx context.Context, in request, body api.PauseRequest) (api.Job, error) {
			return s.Jobs.Pause(ctx, in.caller, in.id, body)
		}),
		newRoute(identity.Operate, operation{
			id: "resume-job", action: auditlog.ResumeJob, method: http.MethodPost, path: v1 + "/jobs/{id}/resume",
			summary:      "End a pause, running none of its slots",
			optionalBody: true,
		}, func(ctx context.Context, in request, body api.ReasonRequest) (api.Job, error) {
			return s.Jobs.Resume(ctx, in.caller, in.id, body.Reason)
		}),
	}
}
