package client

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
)

const v1 = "/api/v1"

func jobPath(id string) string { return v1 + "/jobs/" + url.PathEscape(id) }

func executionPath(id string) string { return v1 + "/executions/" + url.PathEscape(id) }

func calendarPath(name string) string { return v1 + "/calendars/" + url.PathEscape(name) }

// Login exchanges a password for a token. It does not set c.Token.
func (c *Client) Login(ctx context.Context, username, password string) (api.Login, error) {
	body := api.LoginRequest{Username: username, Password: password}
	return call[api.Login](ctx, c, request{method: http.MethodPost, path: v1 + "/login", body: body})
}

// Alive returns nil if the server answers at all.
func (c *Client) Alive(ctx context.Context) error {
	_, err := call[api.Health](ctx, c, request{method: http.MethodGet, path: "/healthz"})
	return err
}

// Ready returns nil if the server can work, and otherwise says what it lacks.
func (c *Client) Ready(ctx context.Context) error {
	_, err := call[api.Health](ctx, c, request{method: http.MethodGet, path: "/readyz"})
	return err
}

// OpenAPI returns the server's description of its routes.
func (c *Client) OpenAPI(ctx context.Context) (json.RawMessage, error) {
	return call[json.RawMessage](ctx, c, request{method: http.MethodGet, path: v1 + "/openapi.json"})
}

// JobFilter selects jobs. An empty field selects all.
type JobFilter struct {
	Group, Executor string
	// Labels selects the jobs that have all of them.
	Labels map[string]string
	// Search selects the jobs that have it in their id, name, executor or handler, in any case.
	Search string
	Paused bool
	// Recent is how many of its latest executions each job's status has, up to 20.
	Recent int
}

// Jobs lists the jobs that match filter.
func (c *Client) Jobs(filter JobFilter) List[api.Job] {
	query := url.Values{"group": {filter.Group}, "executor": {filter.Executor}, "search": {filter.Search}, "paused": {flag(filter.Paused)}, "recent": {count(filter.Recent)}}
	for name, value := range filter.Labels {
		query.Add("label", name+"="+value)
	}
	return List[api.Job]{c, v1 + "/jobs", query}
}

// Job returns one job.
func (c *Client) Job(ctx context.Context, id string) (api.Job, error) {
	return call[api.Job](ctx, c, request{method: http.MethodGet, path: jobPath(id)})
}

// PutJob creates or replaces the job with job.ID. A pause is kept.
func (c *Client) PutJob(ctx context.Context, job spec.Job) (api.SavedJob, error) {
	return c.EditJob(ctx, api.Job{Job: job}, "")
}

// EditJob is PutJob with a reason. If job.Status.Version is set and the job has been edited since, it is a 409.
func (c *Client) EditJob(ctx context.Context, job api.Job, reason string) (api.SavedJob, error) {
	return call[api.SavedJob](ctx, c, request{method: http.MethodPut, path: jobPath(job.ID), query: url.Values{"reason": {reason}}, body: job})
}

// Apply creates or replaces up to 10,000 jobs. All are validated before any is
// written, and pauses are kept.
func (c *Client) Apply(ctx context.Context, jobs []spec.Job) (api.Applied, error) {
	body := api.ApplyRequest{Jobs: make([]api.Job, len(jobs))}
	for i, job := range jobs {
		body.Jobs[i].Job = job
	}
	return c.ApplyWith(ctx, body)
}

// ApplyWith is Apply with a reason, and with versions as for EditJob.
func (c *Client) ApplyWith(ctx context.Context, apply api.ApplyRequest) (api.Applied, error) {
	return call[api.Applied](ctx, c, request{method: http.MethodPost, path: v1 + "/apply", body: apply})
}

// Plan says what ApplyWith would do, and changes nothing.
func (c *Client) Plan(ctx context.Context, plan api.PlanRequest) (api.Plan, error) {
	return call[api.Plan](ctx, c, request{method: http.MethodPost, path: v1 + "/plan", body: plan})
}

// Rollback saves an earlier version of a job as its next.
func (c *Client) Rollback(ctx context.Context, id string, rollback api.RollbackRequest) (api.Job, error) {
	return call[api.Job](ctx, c, request{method: http.MethodPost, path: jobPath(id) + "/rollback", body: rollback})
}

// DeleteJob removes a job.
func (c *Client) DeleteJob(ctx context.Context, id string) error {
	return c.DeleteJobWith(ctx, id, "")
}

// DeleteJobWith is DeleteJob with a reason.
func (c *Client) DeleteJobWith(ctx context.Context, id, reason string) error {
	return c.remove(ctx, jobPath(id), url.Values{"reason": {reason}})
}

// Trigger runs a job now. If idempotencyKey is not empty, a repeat with the
// same user, job and key within a day gets the first outcome and starts nothing.
func (c *Client) Trigger(ctx context.Context, id string, trigger api.TriggerRequest, idempotencyKey string) (api.ExecutionDetail, error) {
	return call[api.ExecutionDetail](ctx, c, request{
		method: http.MethodPost, path: jobPath(id) + "/trigger", body: trigger, idempotencyKey: idempotencyKey,
	})
}

// Pause makes a job's slots a gap until it is resumed.
func (c *Client) Pause(ctx context.Context, id, reason string) (api.Job, error) {
	return c.PauseWith(ctx, id, api.PauseRequest{Reason: reason})
}

// PauseWith is Pause with an end.
func (c *Client) PauseWith(ctx context.Context, id string, pause api.PauseRequest) (api.Job, error) {
	return call[api.Job](ctx, c, request{method: http.MethodPost, path: jobPath(id) + "/pause", body: pause})
}

// Resume ends a pause. It runs none of the paused slots.
func (c *Client) Resume(ctx context.Context, id, reason string) (api.Job, error) {
	return call[api.Job](ctx, c, request{method: http.MethodPost, path: jobPath(id) + "/resume", body: api.ReasonRequest{Reason: reason}})
}

// Gaps lists the runs of a job's slots that led to no execution.
func (c *Client) Gaps(id string) List[api.Gap] {
	return List[api.Gap]{client: c, path: jobPath(id) + "/gaps"}
}

// Versions lists a job's versions, the present one first.
func (c *Client) Versions(id string) List[api.JobVersion] {
	return List[api.JobVersion]{client: c, path: jobPath(id) + "/versions"}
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
		"unfinished": {flag(filter.Unfinished)}, "since": {instant(filter.Since)}, "before": {instant(filter.Before)},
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
	return call[api.ExecutionDetail](ctx, c, request{method: http.MethodPost, path: executionPath(id) + "/retry", body: api.ReasonRequest{Reason: reason}})
}

// Logs returns what an execution's handlers have logged after a position: zero, or an earlier Next.
func (c *Client) Logs(ctx context.Context, id string, after int) (api.Logs, error) {
	return call[api.Logs](ctx, c, request{method: http.MethodGet, path: executionPath(id) + "/logs", query: url.Values{"after": {strconv.Itoa(after)}}})
}

// Calendars lists the calendars.
func (c *Client) Calendars() List[spec.Calendar] {
	return List[spec.Calendar]{client: c, path: v1 + "/calendars"}
}

// Calendar returns one calendar.
func (c *Client) Calendar(ctx context.Context, name string) (spec.Calendar, error) {
	return call[spec.Calendar](ctx, c, request{method: http.MethodGet, path: calendarPath(name)})
}

// PutCalendar creates or replaces the calendar with calendar.Name.
func (c *Client) PutCalendar(ctx context.Context, calendar spec.Calendar, reason string) error {
	_, err := call[spec.Calendar](ctx, c, request{method: http.MethodPut, path: calendarPath(calendar.Name), query: url.Values{"reason": {reason}}, body: calendar})
	return err
}

// DeleteCalendar deletes a calendar that no job names.
func (c *Client) DeleteCalendar(ctx context.Context, name, reason string) error {
	return c.remove(ctx, calendarPath(name), url.Values{"reason": {reason}})
}

// Cordons lists the cordons, also those of instances that are gone.
func (c *Client) Cordons() List[api.Cordon] {
	return List[api.Cordon]{client: c, path: v1 + "/cordons"}
}

// Cordon keeps new attempts away from an executor, or one instance of it.
func (c *Client) Cordon(ctx context.Context, executor string, cordon api.CordonRequest) error {
	_, err := call[noContent](ctx, c, request{method: http.MethodPost, path: v1 + "/executors/" + url.PathEscape(executor) + "/cordon", body: cordon})
	return err
}

// Uncordon lifts a cordon.
func (c *Client) Uncordon(ctx context.Context, executor string, cordon api.CordonRequest) error {
	_, err := call[noContent](ctx, c, request{method: http.MethodPost, path: v1 + "/executors/" + url.PathEscape(executor) + "/uncordon", body: cordon})
	return err
}

// Executors lists the executors that have an instance connected.
func (c *Client) Executors() List[api.Executor] {
	return List[api.Executor]{client: c, path: v1 + "/executors"}
}

// Preview shows what a schedule would do, and saves nothing.
func (c *Client) Preview(ctx context.Context, preview api.PreviewRequest) (api.Preview, error) {
	return call[api.Preview](ctx, c, request{method: http.MethodPost, path: v1 + "/schedules/preview", body: preview})
}

// ConfirmClock accepts a jump of the database's clock, so that firing goes on.
func (c *Client) ConfirmClock(ctx context.Context, reason string) error {
	return c.act(ctx, v1+"/clock/confirm", reason)
}

// Cluster returns the nodes, and the owner and token of every shard.
func (c *Client) Cluster(ctx context.Context) (api.Cluster, error) {
	return call[api.Cluster](ctx, c, request{method: http.MethodGet, path: v1 + "/cluster"})
}

// Drain has a scheduler node hand its shards to the others. It does not wait for that.
func (c *Client) Drain(ctx context.Context, node, reason string) error {
	return c.act(ctx, v1+"/nodes/"+url.PathEscape(node)+"/drain", reason)
}

// Undrain lets a node take its share of the shards again.
func (c *Client) Undrain(ctx context.Context, node, reason string) error {
	return c.act(ctx, v1+"/nodes/"+url.PathEscape(node)+"/undrain", reason)
}

func (c *Client) act(ctx context.Context, path, reason string) error {
	_, err := call[noContent](ctx, c, request{method: http.MethodPost, path: path, body: api.ReasonRequest{Reason: reason}})
	return err
}

func (c *Client) remove(ctx context.Context, path string, query url.Values) error {
	_, err := call[noContent](ctx, c, request{method: http.MethodDelete, path: path, query: query})
	return err
}
