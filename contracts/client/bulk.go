package client

import (
	"context"
	"net/http"

	"github.com/hotaru/hotaru/contracts/api"
)

// BulkPause pauses the selected jobs. As with every bulk action, one job's
// refusal is in its result, and is no error.
func (c *Client) BulkPause(ctx context.Context, bulk api.BulkRequest) (api.Bulk, error) {
	return c.bulk(ctx, "pause", bulk, "")
}

// BulkResume resumes the selected jobs.
func (c *Client) BulkResume(ctx context.Context, bulk api.BulkRequest) (api.Bulk, error) {
	return c.bulk(ctx, "resume", bulk, "")
}

// BulkTrigger runs the selected jobs now. The idempotency key is as for Trigger, for each job.
func (c *Client) BulkTrigger(ctx context.Context, bulk api.BulkRequest, idempotencyKey string) (api.Bulk, error) {
	return c.bulk(ctx, "trigger", bulk, idempotencyKey)
}

// BulkCancel cancels the unfinished executions of the selected jobs.
func (c *Client) BulkCancel(ctx context.Context, bulk api.BulkRequest) (api.Bulk, error) {
	return c.bulk(ctx, "cancel", bulk, "")
}

// BulkRetry retries the failed executions of the selected jobs since bulk.Since.
func (c *Client) BulkRetry(ctx context.Context, bulk api.BulkRequest) (api.Bulk, error) {
	return c.bulk(ctx, "retry", bulk, "")
}

func (c *Client) bulk(ctx context.Context, action string, bulk api.BulkRequest, idempotencyKey string) (api.Bulk, error) {
	return call[api.Bulk](ctx, c, request{
		method: http.MethodPost, path: v1 + "/bulk/" + action, body: bulk, idempotencyKey: idempotencyKey,
	})
}
