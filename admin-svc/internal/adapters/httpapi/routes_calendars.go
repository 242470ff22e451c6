package httpapi

import (
	"context"
	"net/http"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/admin-svc/internal/app/jobs"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/auditlog"
)

func (s *server) calendarRoutes() []route {
	return []route{
		newRoute(identity.Read, operation{
			id: "preview-schedule", action: jobs.ActionPreview, method: http.MethodPost, path: v1 + "/schedules/preview",
			summary:  "Show what a schedule would do",
			readOnly: true,
		}, func(ctx context.Context, in request, body api.PreviewRequest) (api.Preview, error) {
			return s.Calendars.Preview(ctx, in.caller, body, time.Now())
		}),
		newRoute(identity.Read, operation{
			id: "list-calendars", action: jobs.ActionReadCalendar, method: http.MethodGet, path: v1 + "/calendars",
			summary: "List the calendars, by name",
			params:  withPaging(),
		}, func(ctx context.Context, in request, _ none) (api.Page[spec.Calendar], error) {
			return s.Calendars.List(ctx, in.caller, in.paging())
		}),
		newRoute(identity.Read, operation{
			id: "get-calendar", action: jobs.ActionReadCalendar, method: http.MethodGet, path: v1 + "/calendars/{id}",
			summary: "Get a calendar",
		}, func(ctx context.Context, in request, _ none) (spec.Calendar, error) {
			return s.Calendars.Get(ctx, in.caller, in.id)
		}),
		newRoute(identity.Administer, operation{
			id: "put-calendar", action: auditlog.SaveCalendar, method: http.MethodPut, path: v1 + "/calendars/{id}",
			summary: "Create or replace a calendar",
			params:  withReason(),
		}, func(ctx context.Context, in request, body spec.Calendar) (spec.Calendar, error) {
			return s.Calendars.Put(ctx, in.caller, in.id, body, in.reason())
		}),
		newRoute(identity.Administer, operation{
			id: "delete-calendar", action: auditlog.DeleteCalendar, method: http.MethodDelete, path: v1 + "/calendars/{id}",
			summary: "Delete a calendar that no job names",
			params:  withReason(),
		}, func(ctx context.Context, in request, _ none) (none, error) {
			return none{}, s.Calendars.Delete(ctx, in.caller, in.id, in.reason())
		}),
	}
}
