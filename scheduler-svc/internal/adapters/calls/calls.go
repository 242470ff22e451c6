// Package calls answers admin-svc and the gateways.
package calls

import (
	"context"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/rpc"
)

// UseCases is what the scheduler offers.
type UseCases struct {
	Node       *app.Node
	Jobs       app.Jobs
	Executions app.Executions
	Rules      app.Rules
	Zones      app.Zones
	Logs       app.Logs
	Receipts   app.ReceiptStore
	Ledger     app.Ledger
	Watch      *app.Watch
	Activity   *app.Activity
}

// Register gives server each call of the scheduler.
func Register(server *rpc.Server, offered UseCases) {
	node, jobs, executions, rules := offered.Node, offered.Jobs, offered.Executions, offered.Rules
	control.SaveJobs.Handle(server, jobs.Save)
	control.PlanJobs.Handle(server, jobs.Plan)
	control.RollbackJob.Handle(server, jobs.Rollback)
	control.DeleteJob.Handle(server, jobs.Delete)
	control.PauseJob.Handle(server, jobs.Pause)
	control.ResumeJob.Handle(server, jobs.Resume)
	control.GetJob.Handle(server, jobs.Get)
	control.ListJobs.Handle(server, jobs.List)
	control.ListGaps.Handle(server, jobs.Gaps)
	control.ListVersions.Handle(server, jobs.Versions)

	control.TriggerJob.Handle(server, executions.Trigger)
	control.GetExecution.Handle(server, executions.Get)
	control.ListExecutions.Handle(server, executions.List)
	control.CancelExecution.Handle(server, executions.Cancel)
	control.RetryExecution.Handle(server, executions.Retry)
	control.AppendLogs.Handle(server, offered.Logs.Append)
	control.GetLogs.Handle(server, offered.Logs.Read)
	control.MakeReceipt.Handle(server, offered.Receipts.MakeReceipt)
	control.ChangeReceipt.Handle(server, offered.Receipts.ChangeReceipt)

	control.ListCalendars.Handle(server, rules.Calendars)
	control.SaveCalendar.Handle(server, rules.SaveCalendar)
	control.DeleteCalendar.Handle(server, rules.DeleteCalendar)
	control.ListCordons.Handle(server, rules.Cordons)
	control.SetCordon.Handle(server, rules.SetCordon)
	control.GetZones.Handle(server, offered.Zones.Show)
	control.GetZoneArchive.Handle(server, offered.Zones.Archive)
	control.LoadZones.Handle(server, offered.Zones.Load)

	control.ExplainSlot.Handle(server, offered.Ledger.Why)
	control.ListSlots.Handle(server, offered.Ledger.Slots)
	control.BackfillJob.Handle(server, offered.Ledger.Backfill)
	control.ListAudit.Handle(server, offered.Ledger.Audit)
	control.GetActivity.Handle(server, offered.Activity.Get)
	control.ListTroubles.Handle(server, offered.Watch.Troubles)
	control.Diagnose.Handle(server, offered.Watch.Diagnose)

	control.ReleaseFiring.Handle(server, rules.ReleaseFiring)
	control.GetCluster.Handle(server, node.Cluster)
	control.DrainNode.Handle(server, node.Drain)
	control.ConfirmClock.Handle(server, node.ConfirmClock)
	control.ListExecutors.Handle(server, func(context.Context, struct{}) (api.Page[api.Executor], error) {
		return node.Executors(), nil
	})
	control.SchedulerReady.Handle(server, func(ctx context.Context, _ struct{}) (struct{}, error) {
		return struct{}{}, node.Ready(ctx)
	})
}
