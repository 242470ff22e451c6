package httpapi

import (
	"context"
	"math"
	"net/http"

	"github.com/hotaru/hotaru/admin-svc/internal/app"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
)

func (s *server) jobRoutes() []route {
	return []route{
		newRoute(app.Read, operation{
			id: "list-jobs", action: "job.read", method: http.MethodGet, path: v1 + "/jobs", summary: "List jobs",
			params: paged(
				filter("group", "Only jobs in this group."), filter("executor", "Only jobs of this executor."), labelFilter(),
				filter("search", "Only jobs with this text in their id, name, executor or handler, in any case."), flag("paused", "Only paused jobs."),
				whole("recent", "How many of its latest executions each job's status has.", 0, control.MaxRecent),
			),
		}, func(ctx context.Context, in request, _ none) (api.Page[api.Job], error) {
			return s.Jobs.List(ctx, in.caller, in.query.Get("group"), control.JobQuery{
				Paging: in.paging(), Executor: in.query.Get("executor"), Labels: in.labels(), Search: in.query.Get("search"), Paused: in.flag("paused"),
				Recent: in.number("recent"),
			})
		}),
		newRoute(app.Read, operation{
			id: "get-job", action: "job.read", method: http.MethodGet, path: v1 + "/jobs/{id}", summary: "Get a job",
		}, func(ctx context.Context, in request, _ none) (api.Job, error) {
			return s.Jobs.Get(ctx, in.caller, in.id)
		}),
		newRoute(app.Read, operation{
			id: "list-gaps", action: "job.read", method: http.MethodGet, path: v1 + "/jobs/{id}/gaps", summary: "List the runs of a job's slots that led to no execution",
			params: paged(),
		}, func(ctx context.Context, in request, _ none) (api.Page[api.Gap], error) {
			return s.Jobs.Gaps(ctx, in.caller, control.JobPaging{Paging: in.paging(), Job: in.id})
		}),
		newRoute(app.Read, operation{
			id: "list-versions", action: "job.read", method: http.MethodGet, path: v1 + "/jobs/{id}/versions", summary: "List a job's versions, the present one first",
			params: paged(),
		}, func(ctx context.Context, in request, _ none) (api.Page[api.JobVersion], error) {
			return s.Jobs.Versions(ctx, in.caller, control.JobPaging{Paging: in.paging(), Job: in.id})
		}),

		newRoute(app.Edit, operation{
			id: "put-job", action: "job.save", method: http.MethodPut, path: v1 + "/jobs/{id}", summary: "Create or replace a job, keeping its pause",
			params: reasoned(), creates: true,
		}, func(ctx context.Context, in request, body api.SavedJob) (api.SavedJob, error) {
			return s.Jobs.Put(ctx, in.caller, in.id, body.Job, in.reason())
		}),
		newRoute(app.Edit, operation{
			id: "apply", action: "job.save", method: http.MethodPost, path: v1 + "/apply", summary: "Save jobs and calendars, and delete jobs: all or nothing",
			maxBody: maxApplyBody,
		}, func(ctx context.Context, in request, body api.ApplyRequest) (api.Applied, error) {
			return s.Jobs.Apply(ctx, in.caller, body)
		}),
		newRoute(app.Edit, operation{
			id: "plan", action: "job.plan", method: http.MethodPost, path: v1 + "/plan", summary: "Say what apply would do, and change nothing",
			maxBody: maxApplyBody, reads: true,
		}, func(ctx context.Context, in request, body api.PlanRequest) (api.Plan, error) {
			return s.Jobs.Plan(ctx, in.caller, body)
		}),
		newRoute(app.Edit, operation{
			id: "rollback-job", action: "job.rollback", method: http.MethodPost, path: v1 + "/jobs/{id}/rollback", summary: "Save an earlier version of a job as its next",
		}, func(ctx context.Context, in request, body api.RollbackRequest) (api.Job, error) {
			return s.Jobs.Rollback(ctx, in.caller, in.id, body)
		}),
		newRoute(app.Edit, operation{
			id: "delete-job", action: "job.delete", method: http.MethodDelete, path: v1 + "/jobs/{id}", summary: "Delete a job",
			params: reasoned(whole("expectedVersion", "If it is given and the job is at another version, the answer is 409.", 1, math.MaxInt32)),
		}, func(ctx context.Context, in request, _ none) (none, error) {
			return none{}, s.Jobs.Delete(ctx, in.caller, in.id, int64(in.number("expectedVersion")), in.reason())
		}),

		newRoute(app.Operate, operation{
			id: "trigger-job", action: "job.trigger", method: http.MethodPost, path: v1 + "/jobs/{id}/trigger", summary: "Run a job now",
			params: idempotent(), optionalBody: true,
		}, func(ctx context.Context, in request, body api.TriggerRequest) (api.ExecutionDetail, error) {
			return s.Jobs.Trigger(ctx, in.caller, in.id, body, in.http.Header.Get(idempotencyKey))
		}),
		newRoute(app.Operate, operation{
			id: "backfill-job", action: "job.backfill", method: http.MethodPost, path: v1 + "/jobs/{id}/backfill", summary: "Run slots of the past",
			params: idempotent(),
		}, func(ctx context.Context, in request, body api.BackfillRequest) (api.Backfill, error) {
			return s.Jobs.Backfill(ctx, in.caller, in.id, body, in.http.Header.Get(idempotencyKey))
		}),
		newRoute(app.Operate, operation{
			id: "pause-job", action: "job.pause", method: http.MethodPost, path: v1 + "/jobs/{id}/pause", summary: "Make a job's slots a gap until it is resumed",
			optionalBody: true,
		}, func(ctx context.Context, in request, body api.PauseRequest) (api.Job, error) {
			return s.Jobs.Pause(ctx, in.caller, in.id, body)
		}),
		newRoute(app.Operate, operation{
			id: "resume-job", action: "job.resume", method: http.MethodPost, path: v1 + "/jobs/{id}/resume", summary: "End a pause, running none of its slots",
			optionalBody: true,
		}, func(ctx context.Context, in request, body api.ReasonRequest) (api.Job, error) {
			return s.Jobs.Resume(ctx, in.caller, in.id, body.Reason)
		}),
	}
}
