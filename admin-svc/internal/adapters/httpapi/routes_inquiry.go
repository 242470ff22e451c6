package httpapi

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/hotaru/hotaru/admin-svc/internal/app"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
)

func (s *server) inquiryRoutes() []route {
	return []route{
		newRoute(app.Read, operation{
			id: "explain-slot", action: "job.read", method: http.MethodGet, path: v1 + "/jobs/{id}/why", summary: "Say what became of one instant of a job",
			params: []*huma.Param{required(instant("at", "The instant."))},
		}, func(ctx context.Context, in request, _ none) (api.Why, error) {
			return s.Jobs.Why(ctx, in.caller, control.Period{Job: in.id, From: in.instant("at")})
		}),
		newRoute(app.Read, operation{
			id: "list-slots", action: "job.read", method: http.MethodGet, path: v1 + "/jobs/{id}/slots", summary: "Account for a job's slots in a period, oldest first",
			params: []*huma.Param{required(instant("from", "Inclusive.")), instant("to", "Inclusive. Default: now."), pageSize()},
		}, func(ctx context.Context, in request, _ none) (api.Slots, error) {
			return s.Jobs.Slots(ctx, in.caller, control.Period{Job: in.id, From: in.instant("from"), To: in.instant("to"), Limit: in.number("limit")})
		}),
		newRoute(app.Read, operation{
			id: "get-activity", action: "activity.read", method: http.MethodGet, path: v1 + "/activity", summary: "Count the last day's executions and the next day's slots, by the hour",
		}, func(ctx context.Context, in request, _ none) (api.Activity, error) {
			return s.Jobs.Activity(ctx, in.caller)
		}),
		newRoute(app.Read, operation{
			id: "list-audit", action: "audit.read", method: http.MethodGet, path: v1 + "/audit", summary: "List the changes and refusals",
			params: paged(
				filter("subject", "Only entries about this job, user, key or other thing."), filter("actor", "Only this actor's, such as user:ada."),
				filter("group", "Only this group's."), instant("since", "Only those made then or later."),
			),
		}, func(ctx context.Context, in request, _ none) (api.Page[api.AuditEntry], error) {
			return s.Audit.List(ctx, in.caller, app.AuditFilter{
				Paging: in.paging(), Subject: in.query.Get("subject"), Actor: in.query.Get("actor"), Group: in.query.Get("group"), Since: in.instant("since"),
			})
		}),
		newRoute(app.Read, operation{
			id: "list-troubles", action: "trouble.read", method: http.MethodGet, path: v1 + "/troubles", summary: "List what needs a person, by id",
			params: paged(),
		}, func(ctx context.Context, in request, _ none) (api.Page[api.Trouble], error) {
			return s.Doctor.Troubles(ctx, in.caller, in.paging())
		}),
		newRoute(app.Read, operation{
			id: "doctor", action: "cluster.read", method: http.MethodGet, path: v1 + "/doctor", summary: "Name what is wrong with the installation",
		}, func(ctx context.Context, in request, _ none) (api.Diagnosis, error) {
			found, err := s.Doctor.Diagnose(ctx, in.caller)
			return found.Diagnosis, err
		}),
	}
}
