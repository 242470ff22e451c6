// Package scheduler calls scheduler-svc.
package scheduler

import (
	"context"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/rpc"
)

const (
	readTimeout = 15 * time.Second
	// changeTimeout outlasts the scheduler's own wait for a shard's owner, whose
	// failure it can explain better.
	changeTimeout = time.Minute
)

// Client implements the ports that lead to the scheduler, each within a time limit.
type Client struct {
	RPC *rpc.Client
	// Now reads the database's clock.
	Now func(context.Context) (time.Time, error)
}

func call[Request, Reply any](ctx context.Context, c Client, limit time.Duration, method rpc.Method[Request, Reply], request Request) (Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	// The deadline is set here, so that it binds a node that gets the call after its caller has given up.
	if change, ok := any(&request).(interface{ Envelope() *control.Origin }); ok {
		now, err := c.Now(ctx)
		if err != nil {
			var none Reply
			return none, err
		}
		change.Envelope().Deadline = now.Add(control.ChangeLifetime)
	}
	return method.Call(ctx, c.RPC, request)
}

// Job implements app.JobReader.
func (c Client) Job(ctx context.Context, id string) (api.Job, error) {
	return call(ctx, c, readTimeout, control.GetJob, id)
}

// Jobs implements app.JobReader.
func (c Client) Jobs(ctx context.Context, query control.JobQuery) (api.Page[api.Job], error) {
	return call(ctx, c, readTimeout, control.ListJobs, query)
}

// Activity implements app.SlotReader.
func (c Client) Activity(ctx context.Context, query control.ActivityQuery) (api.Activity, error) {
	return call(ctx, c, readTimeout, control.GetActivity, query)
}

// Gaps implements app.JobReader.
func (c Client) Gaps(ctx context.Context, query control.JobPaging) (api.Page[api.Gap], error) {
	return call(ctx, c, readTimeout, control.ListGaps, query)
}

// Save implements app.JobEditor.
func (c Client) Save(ctx context.Context, save control.Save) (api.Applied, error) {
	return call(ctx, c, changeTimeout, control.SaveJobs, save)
}

// Delete implements app.JobEditor.
func (c Client) Delete(ctx context.Context, change control.JobChange) error {
	_, err := call(ctx, c, changeTimeout, control.DeleteJob, change)
	return err
}

// Trigger implements app.JobOperator.
func (c Client) Trigger(ctx context.Context, trigger control.Trigger) (api.ExecutionDetail, error) {
	return call(ctx, c, changeTimeout, control.TriggerJob, trigger)
}

// Pause implements app.JobOperator.
func (c Client) Pause(ctx context.Context, change control.JobChange) (api.Job, error) {
	return call(ctx, c, changeTimeout, control.PauseJob, change)
}

// Resume implements app.JobOperator.
func (c Client) Resume(ctx context.Context, change control.JobChange) (api.Job, error) {
	return call(ctx, c, changeTimeout, control.ResumeJob, change)
}

// Execution implements app.ExecutionReader.
func (c Client) Execution(ctx context.Context, id string) (api.ExecutionDetail, error) {
	return call(ctx, c, readTimeout, control.GetExecution, id)
}

// Executions implements app.ExecutionReader.
func (c Client) Executions(ctx context.Context, query control.ExecutionQuery) (api.Page[api.Execution], error) {
	return call(ctx, c, readTimeout, control.ListExecutions, query)
}

// Executors implements app.ClusterControl.
func (c Client) Executors(ctx context.Context) ([]api.Executor, error) {
	page, err := call(ctx, c, readTimeout, control.ListExecutors, struct{}{})
	return page.Items, err
}

// Cluster implements app.ClusterControl.
func (c Client) Cluster(ctx context.Context) (api.Cluster, error) {
	return call(ctx, c, readTimeout, control.GetCluster, struct{}{})
}

// Drain implements app.ClusterControl.
func (c Client) Drain(ctx context.Context, drain control.Drain) error {
	_, err := call(ctx, c, changeTimeout, control.DrainNode, drain)
	return err
}

// ConfirmClock implements app.ClusterControl.
func (c Client) ConfirmClock(ctx context.Context, origin control.Origin) error {
	_, err := call(ctx, c, changeTimeout, control.ConfirmClock, origin)
	return err
}

// Versions implements app.JobReader.
func (c Client) Versions(ctx context.Context, query control.JobPaging) (api.Page[api.JobVersion], error) {
	return call(ctx, c, readTimeout, control.ListVersions, query)
}

// Logs implements app.ExecutionReader.
func (c Client) Logs(ctx context.Context, query control.LogQuery) (api.Logs, error) {
	return call(ctx, c, readTimeout, control.GetLogs, query)
}

// Cancel implements app.ExecutionOperator.
func (c Client) Cancel(ctx context.Context, change control.ExecutionChange) (api.ExecutionDetail, error) {
	return call(ctx, c, changeTimeout, control.CancelExecution, change)
}

// Retry implements app.ExecutionOperator.
func (c Client) Retry(ctx context.Context, change control.ExecutionChange) (api.ExecutionDetail, error) {
	return call(ctx, c, changeTimeout, control.RetryExecution, change)
}

// Calendars implements app.CalendarKeeper.
func (c Client) Calendars(ctx context.Context) ([]spec.Calendar, error) {
	return call(ctx, c, readTimeout, control.ListCalendars, struct{}{})
}

// SaveCalendar implements app.CalendarKeeper.
func (c Client) SaveCalendar(ctx context.Context, change control.CalendarChange) (spec.Calendar, error) {
	return call(ctx, c, changeTimeout, control.SaveCalendar, change)
}

// DeleteCalendar implements app.CalendarKeeper.
func (c Client) DeleteCalendar(ctx context.Context, change control.CalendarChange) error {
	_, err := call(ctx, c, changeTimeout, control.DeleteCalendar, change)
	return err
}

// Cordons implements app.ClusterControl.
func (c Client) Cordons(ctx context.Context) ([]api.Cordon, error) {
	return call(ctx, c, readTimeout, control.ListCordons, struct{}{})
}

// SetCordon implements app.ClusterControl.
func (c Client) SetCordon(ctx context.Context, change control.CordonChange) error {
	_, err := call(ctx, c, changeTimeout, control.SetCordon, change)
	return err
}

// Why implements app.SlotReader.
func (c Client) Why(ctx context.Context, period control.Period) (control.Grouped[api.Why], error) {
	return call(ctx, c, readTimeout, control.ExplainSlot, period)
}

// Slots implements app.SlotReader.
func (c Client) Slots(ctx context.Context, period control.Period) (control.Grouped[api.Slots], error) {
	return call(ctx, c, readTimeout, control.ListSlots, period)
}

// Plan implements app.JobEditor.
func (c Client) Plan(ctx context.Context, save control.Save) (api.Plan, error) {
	return call(ctx, c, changeTimeout, control.PlanJobs, save)
}

// Rollback implements app.JobEditor.
func (c Client) Rollback(ctx context.Context, rollback control.Rollback) (api.Job, error) {
	return call(ctx, c, changeTimeout, control.RollbackJob, rollback)
}

// Backfill implements app.JobOperator.
func (c Client) Backfill(ctx context.Context, backfill control.Backfill) (api.Backfill, error) {
	return call(ctx, c, changeTimeout, control.BackfillJob, backfill)
}

// ReleaseFiring implements app.ClusterControl.
func (c Client) ReleaseFiring(ctx context.Context, origin control.Origin) error {
	_, err := call(ctx, c, changeTimeout, control.ReleaseFiring, origin)
	return err
}

// Zones implements app.ZoneKeeper.
func (c Client) Zones(ctx context.Context, query control.ZoneQuery) (api.ZoneData, error) {
	return call(ctx, c, changeTimeout, control.GetZones, query) // It may read every job.
}

// ZoneArchive implements app.ZoneKeeper.
func (c Client) ZoneArchive(ctx context.Context, has string) (api.ZoneArchive, error) {
	return call(ctx, c, readTimeout, control.GetZoneArchive, has)
}

// LoadZones implements app.ZoneKeeper.
func (c Client) LoadZones(ctx context.Context, load control.ZoneLoad) (api.LoadedZones, error) {
	return call(ctx, c, changeTimeout, control.LoadZones, load)
}

// Audit implements app.AuditReader.
func (c Client) Audit(ctx context.Context, query control.AuditQuery) ([]api.AuditEntry, error) {
	return call(ctx, c, readTimeout, control.ListAudit, query)
}

// Troubles implements app.Examiner.
func (c Client) Troubles(ctx context.Context, query control.TroubleQuery) (control.Troubles, error) {
	return call(ctx, c, readTimeout, control.ListTroubles, query)
}

// Diagnose implements app.Examiner.
func (c Client) Diagnose(ctx context.Context) (control.Diagnosis, error) {
	return call(ctx, c, readTimeout, control.Diagnose, struct{}{})
}

// Ready returns nil if some scheduler node can work.
func (c Client) Ready(ctx context.Context) error {
	_, err := call(ctx, c, readTimeout, control.SchedulerReady, struct{}{})
	return err
}
