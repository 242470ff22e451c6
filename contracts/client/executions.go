package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
)

func executionPath(id string) string { return v1 + "/executions/" + url.PathEscape(id) }

// Trigger runs a job now. If idempotencyKey is not empty, a repeat with the
// same user, job and key within a day gets the first outcome and starts nothing.
func (c *Client) Trigger(ctx context.Context, id string, trigger api.TriggerRequest, idempotencyKey string) (api.ExecutionDetail, error) {
	return call[api.ExecutionDetail](ctx, c, request{
		method: http.MethodPost, path: jobPath(id) + "/trigger", body: trigger, idempotencyKey: idempotencyKey,
	})
}

// ExecutionFilter selects executions. An empty field selects all.
type ExecutionFilter struct {
	Job, Group string
	State      api.State
	Unfinished bool
	// Since selects those that were created then or later, and Before those that were created before then.
	Since, Before time.Time
}

// Executions lists the executions that match filter.
func (c *Client) Executions(filter ExecutionFilter) List[api.Execution] {
	return List[api.Execution]{c, v1 + "/executions", url.Values{
		"job": {filter.Job}, "group": {filter.Group}, "state": {string(filter.State)},
		"unfinished": {boolParam(filter.Unfinished)}, "since": {timeParam(filter.Since)}, "before": {timeParam(filter.Before)},
	}}
}

// Execution returns one execution with its attempts.
func (c *Client) Execution(ctx context.Context, id string) (api.ExecutionDetail, error) {
	return call[api.ExecutionDetail](ctx, c, request{method: http.MethodGet, path: executionPath(id)})
}

// Cancel tells an execution to stop. It is stopping until its handlers have confirmed that.
func (c *Client) Cancel(ctx context.Context, id string, cancel api.CancelRequest) (api.ExecutionDetail, error) {
	return call[api.ExecutionDetail](ctx, c, request{method: http.MethodPost, path: executionPath(id) + "/cancel", body: cancel})
}

// Retry has the items of a finished execution that did not succeed tried again.
func (c *Client) Retry(ctx context.Context, id, reason string) (api.ExecutionDetail, error) {
	return call[api.ExecutionDetail](ctx, c, request{
		method: http.MethodPost, path: executionPath(id) + "/retry", body: api.ReasonRequest{Reason: reason},
	})
}

// Logs returns what an execution's handlers have logged after a position: zero, or an earlier Next.
func (c *Client) Logs(ctx context.Context, id string, after int) (api.Logs, error) {
	return call[api.Logs](ctx, c, request{
		method: http.MethodGet, path: executionPath(id) + "/logs", query: url.Values{"after": {strconv.Itoa(after)}},
	})
}

// Activity counts the last day's executions and the next day's slots, by the hour.
func (c *Client) Activity(ctx context.Context) (api.Activity, error) {
	return call[api.Activity](ctx, c, request{method: http.MethodGet, path: v1 + "/activity"})
}
