package httpapi

import (
	"context"
	"net/http"

	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/admin-svc/internal/app/jobs"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/auditlog"
)

func (s *server) executionRoutes() []route {
	return []route{
		newRoute(identity.Read, operation{
			id: "list-executions", action: jobs.ActionReadExecution, method: http.MethodGet, path: v1 + "/executions",
			summary: "List executions",
			params: withPaging(
				stringParam("job", "Only executions of this job."), stringParam("group", "Only executions of this group's jobs."),
				stateFilter(),
				boolParam("unfinished", "Only those that have not ended."),
				timeParam("since", "Only those created then or later."),
				timeParam("before", "Only those created before then."),
			),
		}, func(ctx context.Context, in request, _ none) (api.Page[api.Execution], error) {
			return s.Executions.List(ctx, in.caller, in.query.Get("group"), control.ExecutionQuery{
				Paging: in.paging(), Job: in.query.Get("job"), State: api.State(in.query.Get("state")), Unfinished: in.flag("unfinished"),
				Since: in.time("since"), Before: in.time("before"),
			})
		}),
		newRoute(identity.Read, operation{
			id: "get-execution", action: jobs.ActionReadExecution, method: http.MethodGet, path: v1 + "/executions/{id}",
			summary: "Get an execution with its attempts",
		}, func(ctx context.Context, in request, _ none) (api.ExecutionDetail, error) {
			return s.Executions.Get(ctx, in.caller, in.id)
		}),
		newRoute(identity.Read, operation{
			id: "get-logs", action: jobs.ActionReadExecution, method: http.MethodGet, path: v1 + "/executions/{id}/logs",
			summary: "Read on in what an execution's handlers have logged",
			params:  logPositionParams(),
		}, func(ctx context.Context, in request, _ none) (api.Logs, error) {
			return s.Executions.Logs(ctx, in.caller, control.LogQuery{Execution: in.id, After: in.number("after")})
		}),
		newRoute(identity.Operate, operation{
			id: "cancel-execution", action: auditlog.CancelExecution, method: http.MethodPost, path: v1 + "/executions/{id}/cancel",
			summary:      "Tell an execution to stop",
			optionalBody: true,
		}, func(ctx context.Context, in request, body api.CancelRequest) (api.ExecutionDetail, error) {
			return s.Executions.Cancel(ctx, in.caller, in.id, body)
		}),
		newRoute(identity.Operate, operation{
			id: "retry-execution", action: auditlog.RetryExecution, method: http.MethodPost, path: v1 + "/executions/{id}/retry",
			summary:      "Try again the items of a finished execution that did not succeed",
			optionalBody: true,
		}, func(ctx context.Context, in request, body api.ReasonRequest) (api.ExecutionDetail, error) {
			return s.Executions.Retry(ctx, in.caller, in.id, body.Reason)
		}),
	}
}
