package client

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
)

// Gaps lists the runs of a job's slots that led to no execution.
func (c *Client) Gaps(id string) List[api.Gap] {
	return List[api.Gap]{client: c, path: jobPath(id) + "/gaps"}
}

// Preview shows what a schedule would do, and saves nothing.
func (c *Client) Preview(ctx context.Context, preview api.PreviewRequest) (api.Preview, error) {
	return call[api.Preview](ctx, c, request{method: http.MethodPost, path: v1 + "/schedules/preview", body: preview})
}

// Why says what became of one instant of a job.
func (c *Client) Why(ctx context.Context, id string, at time.Time) (api.Why, error) {
	return call[api.Why](ctx, c, request{method: http.MethodGet, path: jobPath(id) + "/why", query: url.Values{"at": {timeParam(at)}}})
}

// Slots accounts for a job's slots from one instant up to and including another.
// A zero to is now, and a zero limit the server's default.
func (c *Client) Slots(ctx context.Context, id string, from, to time.Time, limit int) (api.Slots, error) {
	return call[api.Slots](ctx, c, request{method: http.MethodGet, path: jobPath(id) + "/slots", query: url.Values{
		"from": {timeParam(from)}, "to": {timeParam(to)}, "limit": {intParam(limit)},
	}})
}

// Backfill runs slots of the past. The idempotency key is as for Trigger.
func (c *Client) Backfill(ctx context.Context, id string, backfill api.BackfillRequest, idempotencyKey string) (api.Backfill, error) {
	return call[api.Backfill](ctx, c, request{
		method: http.MethodPost, path: jobPath(id) + "/backfill", body: backfill, idempotencyKey: idempotencyKey,
	})
}
