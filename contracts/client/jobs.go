package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/hotaru/hotaru/contracts/api"
)

func jobPath(id string) string { return v1 + "/jobs/" + url.PathEscape(id) }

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
	query := url.Values{
		"group": {filter.Group}, "executor": {filter.Executor}, "search": {filter.Search}, "paused": {boolParam(filter.Paused)},
		"recent": {intParam(filter.Recent)},
	}
	for name, value := range filter.Labels {
		query.Add("label", name+"="+value)
	}
	return List[api.Job]{c, v1 + "/jobs", query}
}

// Job returns one job.
func (c *Client) Job(ctx context.Context, id string) (api.Job, error) {
	return call[api.Job](ctx, c, request{method: http.MethodGet, path: jobPath(id)})
}

// PutJob creates or replaces the job with job.ID. A pause is kept. If job.Status.Version is set and the job
// has been edited since, it is a 409. So it is for api.Absent, if the job exists.
func (c *Client) PutJob(ctx context.Context, job api.Job, reason string) (api.SavedJob, error) {
	return call[api.SavedJob](ctx, c, request{
		method: http.MethodPut, path: jobPath(job.ID), query: url.Values{"reason": {reason}}, body: job,
	})
}

// Apply saves up to 10,000 jobs, with calendars to save and jobs to delete. All of it is done or none, and pauses are kept.
// Versions are checked as by PutJob.
func (c *Client) Apply(ctx context.Context, apply api.ApplyRequest) (api.Applied, error) {
	return call[api.Applied](ctx, c, request{method: http.MethodPost, path: v1 + "/apply", body: apply})
}

// Plan says what Apply would do, and changes nothing.
func (c *Client) Plan(ctx context.Context, plan api.PlanRequest) (api.Plan, error) {
	return call[api.Plan](ctx, c, request{method: http.MethodPost, path: v1 + "/plan", body: plan})
}

// PlanPrune lists the selected jobs that are not among those to keep, for Apply to delete. It changes nothing.
func (c *Client) PlanPrune(ctx context.Context, prune api.PruneRequest) (api.PrunePlan, error) {
	return call[api.PrunePlan](ctx, c, request{method: http.MethodPost, path: v1 + "/plan/prune", body: prune})
}

// Rollback saves an earlier version of a job as its next.
func (c *Client) Rollback(ctx context.Context, id string, rollback api.RollbackRequest) (api.Job, error) {
	return call[api.Job](ctx, c, request{method: http.MethodPost, path: jobPath(id) + "/rollback", body: rollback})
}

// DeleteJob removes a job.
func (c *Client) DeleteJob(ctx context.Context, id, reason string) error {
	return c.remove(ctx, jobPath(id), url.Values{"reason": {reason}})
}

// Pause makes a job's slots a gap until it is resumed, or until pause.Until.
func (c *Client) Pause(ctx context.Context, id string, pause api.PauseRequest) (api.Job, error) {
	return call[api.Job](ctx, c, request{method: http.MethodPost, path: jobPath(id) + "/pause", body: pause})
}

// Resume ends a pause. It runs none of the paused slots.
func (c *Client) Resume(ctx context.Context, id, reason string) (api.Job, error) {
	return call[api.Job](ctx, c, request{method: http.MethodPost, path: jobPath(id) + "/resume", body: api.ReasonRequest{Reason: reason}})
}

// Versions lists a job's versions, the present one first.
func (c *Client) Versions(id string) List[api.JobVersion] {
	return List[api.JobVersion]{client: c, path: jobPath(id) + "/versions"}
}
