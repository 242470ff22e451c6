package httpapi

import (
	"context"
	"net/http"

	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/admin-svc/internal/app/jobs"
	"github.com/hotaru/hotaru/contracts/api"
)

func (s *server) bulkRoutes() []route {
	return []route{
		s.bulkRoute(jobs.BulkPause, "Pause the selected jobs"),
		s.bulkRoute(jobs.BulkResume, "Resume the selected jobs"),
		s.bulkRoute(jobs.BulkTrigger, "Run the selected jobs now"),
		s.bulkRoute(jobs.BulkCancel, "Cancel the unfinished executions of the selected jobs"),
		s.bulkRoute(jobs.BulkRetry, "Retry the failed executions of the selected jobs"),
	}
}

func (s *server) bulkRoute(bulk jobs.BulkOperation, summary string) route {
	name := string(bulk)
	op := operation{
		id: "bulk-" + name, action: bulk.ActionName(), method: http.MethodPost, path: v1 + "/bulk/" + name, summary: summary,
	}
	if bulk == jobs.BulkTrigger {
		op.params = idempotencyParams()
	}
	return newRoute(identity.Operate, op, func(ctx context.Context, in request, body api.BulkRequest) (api.Bulk, error) {
		return s.Bulk.Do(ctx, in.caller, bulk, body, in.http.Header.Get(idempotencyKey))
	})
}
