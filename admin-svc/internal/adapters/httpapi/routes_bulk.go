package httpapi

import (
	"context"
	"net/http"

	"github.com/hotaru/hotaru/admin-svc/internal/app"
	"github.com/hotaru/hotaru/contracts/api"
)

func (s *server) bulkRoutes() []route {
	return []route{
		s.bulkRoute(app.BulkPause, "Pause the selected jobs"),
		s.bulkRoute(app.BulkResume, "Resume the selected jobs"),
		s.bulkRoute(app.BulkTrigger, "Run the selected jobs now"),
		s.bulkRoute(app.BulkCancel, "Cancel the unfinished executions of the selected jobs"),
		s.bulkRoute(app.BulkRetry, "Retry the failed executions of the selected jobs"),
	}
}

func (s *server) bulkRoute(action app.BulkAction, summary string) route {
	name := string(action)
	op := operation{id: "bulk-" + name, action: "bulk." + name, method: http.MethodPost, path: v1 + "/bulk/" + name, summary: summary}
	if action == app.BulkTrigger {
		op.params = idempotent()
	}
	return newRoute(app.Operate, op, func(ctx context.Context, in request, body api.BulkRequest) (api.Bulk, error) {
		return s.Bulk.Do(ctx, in.caller, action, body, in.http.Header.Get(idempotencyKey))
	})
}
