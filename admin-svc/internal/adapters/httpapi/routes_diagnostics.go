package httpapi

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/hotaru/hotaru/admin-svc/internal/app/audit"
	"github.com/hotaru/hotaru/admin-svc/internal/app/cluster"
	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/admin-svc/internal/app/jobs"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
)

func (s *server) diagnosticRoutes() []route {
	return []route{
		newRoute(identity.Read, operation{
			id: "explain-slot", action: jobs.ActionRead, method: http.MethodGet, path: v1 + "/jobs/{id}/why",
			summary: "Say what became of one instant of a job",
			params:  []*huma.Param{required(timeParam("at", "The instant."))},
		}, func(ctx context.Context, in request, _ none) (api.Why, error) {
			return s.Jobs.Why(ctx, in.caller, control.Period{Job: in.id, From: in.time("at")})
		}),
		newRoute(identity.Read, operation{
			id: "list-slots", action: jobs.ActionRead, method: http.MethodGet, path: v1 + "/jobs/{id}/slots",
			summary: "Account for a job's slots in a period, oldest first",
			params:  []*huma.Param{required(timeParam("from", "Inclusive.")), timeParam("to", "Inclusive. Default: now."), limitParam()},
		}, func(ctx context.Context, in request, _ none) (api.Slots, error) {
			return s.Jobs.Slots(ctx, in.caller, control.Period{
				Job: in.id, From: in.time("from"), To: in.time("to"), Limit: in.number("limit"),
			})
		}),
		newRoute(identity.Read, operation{
			id: "get-activity", action: jobs.ActionReadActivity, method: http.MethodGet, path: v1 + "/activity",
			summary: "Count the last day's executions and the next day's slots, by the hour",
		}, func(ctx context.Context, in request, _ none) (api.Activity, error) {
			return s.Jobs.Activity(ctx, in.caller)
		}),
		newRoute(identity.Read, operation{
			id: "list-audit", action: audit.ActionRead, method: http.MethodGet, path: v1 + "/audit",
			summary: "List the changes and refusals",
			params: withPaging(
				stringParam("subject", "Only entries about this job, user, key or other thing."),
				stringParam("actor", "Only this actor's, such as user:ada."),
				stringParam("group", "Only this group's."), timeParam("since", "Only those made then or later."),
			),
		}, func(ctx context.Context, in request, _ none) (api.Page[api.AuditEntry], error) {
			return s.Audit.List(ctx, in.caller, audit.Filter{
				Paging: in.paging(), Subject: in.query.Get("subject"), Actor: in.query.Get("actor"), Group: in.query.Get("group"),
				Since: in.time("since"),
			})
		}),
		newRoute(identity.Read, operation{
			id: "list-troubles", action: cluster.ActionReadTrouble, method: http.MethodGet, path: v1 + "/troubles",
			summary: "List what needs a person, by id",
			params:  withPaging(),
		}, func(ctx context.Context, in request, _ none) (api.Page[api.Trouble], error) {
			return s.Doctor.Troubles(ctx, in.caller, in.paging())
		}),
		newRoute(identity.Read, operation{
			id: "doctor", action: cluster.ActionRead, method: http.MethodGet, path: v1 + "/doctor",
			summary: "Name what is wrong with the installation",
		}, func(ctx context.Context, in request, _ none) (api.Diagnosis, error) {
			found, err := s.Doctor.Diagnose(ctx, in.caller)
			return found.Diagnosis, err
		}),
	}
}
