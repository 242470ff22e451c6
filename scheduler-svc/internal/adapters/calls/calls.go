// Package calls routes each call of admin-svc and the gateways to its use case.
package calls

import (
	"context"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/command"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/diagnostics"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/query"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/rpc"
)

// Commands is the use cases that change something.
type Commands struct {
	Jobs       command.Jobs
	Executions command.Executions
	Rules      command.Rules
	Zones      command.Zones
	Cluster    command.Cluster
	Logs       command.Logs
	Receipts   command.ReceiptStore
}

// Queries is the use cases that read.
type Queries struct {
	Jobs       query.Jobs
	Executions query.Executions
	Executors  query.Executors
	Slots      query.Slots
	Logs       query.Logs
	Zones      query.Zones
	Audit      query.Audit
	Activity   *query.Activity
	Rules      engine.RulesStore
}

// Diagnostics is the use cases that say what state the installation is in.
type Diagnostics struct {
	Cluster  diagnostics.Cluster
	Troubles *diagnostics.Troubles
	Doctor   diagnostics.Doctor
}

// Register gives server the calls that change something.
func (c Commands) Register(server *rpc.Server) {
	control.SaveJobs.Handle(server, c.Jobs.Save)
	control.PlanJobs.Handle(server, c.Jobs.Plan)
	control.RollbackJob.Handle(server, c.Jobs.Rollback)
	control.DeleteJob.Handle(server, c.Jobs.Delete)
	control.PauseJob.Handle(server, c.Jobs.Pause)
	control.ResumeJob.Handle(server, c.Jobs.Resume)

	control.TriggerJob.Handle(server, c.Executions.Trigger)
	control.BackfillJob.Handle(server, c.Executions.Backfill)
	control.CancelExecution.Handle(server, c.Executions.Cancel)
	control.RetryExecution.Handle(server, c.Executions.Retry)
	control.AppendLogs.Handle(server, c.Logs.Append)
	control.MakeReceipt.Handle(server, c.Receipts.MakeReceipt)
	control.ChangeReceipt.Handle(server, c.Receipts.ChangeReceipt)

	control.SaveCalendar.Handle(server, c.Rules.SaveCalendar)
	control.DeleteCalendar.Handle(server, c.Rules.DeleteCalendar)
	control.SetCordon.Handle(server, c.Rules.SetCordon)
	control.ReleaseFiring.Handle(server, c.Rules.ReleaseFiring)
	control.LoadZones.Handle(server, c.Zones.Load)
	control.DrainNode.Handle(server, c.Cluster.Drain)
	control.ConfirmClock.Handle(server, c.Cluster.ConfirmClock)
}

// Register gives server the calls that read.
func (q Queries) Register(server *rpc.Server) {
	control.GetJob.Handle(server, q.Jobs.Get)
	control.ListJobs.Handle(server, q.Jobs.List)
	control.ListGaps.Handle(server, q.Jobs.Gaps)
	control.ListVersions.Handle(server, q.Jobs.Versions)
	control.ExplainSlot.Handle(server, q.Slots.Why)
	control.ListSlots.Handle(server, q.Slots.List)

	control.GetExecution.Handle(server, q.Executions.Get)
	control.ListExecutions.Handle(server, q.Executions.List)
	control.GetLogs.Handle(server, q.Logs.Get)
	control.GetActivity.Handle(server, q.Activity.Get)
	control.ListAudit.Handle(server, q.Audit.List)

	control.ListCalendars.Handle(server, withoutRequest(q.Rules.Calendars))
	control.ListCordons.Handle(server, withoutRequest(query.Cordons{Store: q.Rules}.List))
	control.GetZones.Handle(server, q.Zones.Get)
	control.GetZoneArchive.Handle(server, q.Zones.Archive)
	control.ListExecutors.Handle(server, func(context.Context, struct{}) (api.Page[api.Executor], error) {
		return q.Executors.List(), nil
	})
}

// Register gives server the calls about the state of the installation.
func (d Diagnostics) Register(server *rpc.Server) {
	control.GetCluster.Handle(server, d.Cluster.Get)
	control.ListTroubles.Handle(server, d.Troubles.List)
	control.Diagnose.Handle(server, d.Doctor.Diagnose)
	control.NoteGatewayStatus.Handle(server, d.Cluster.Integrations.Gateways.Record)
	control.SchedulerReady.Handle(server, func(ctx context.Context, _ struct{}) (struct{}, error) {
		return struct{}{}, d.Cluster.Node.Ready(ctx)
	})
}

func withoutRequest[Reply any](answer func(context.Context) (Reply, error)) func(context.Context, struct{}) (Reply, error) {
	return func(ctx context.Context, _ struct{}) (Reply, error) { return answer(ctx) }
}
