package app

import (
	"context"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/control"
)

// The ports in this file lead to scheduler-svc, which trusts what it is asked.
// Their contracts are those of the calls in package control.

// JobReader reads jobs.
type JobReader interface {
	Job(ctx context.Context, id string) (api.Job, error)
	Jobs(ctx context.Context, query control.JobQuery) (api.Page[api.Job], error)
	Gaps(ctx context.Context, query control.JobPaging) (api.Page[api.Gap], error)
	Versions(ctx context.Context, query control.JobPaging) (api.Page[api.JobVersion], error)
}

// SlotReader says what became of slots, also those of a deleted job, and how many are to come.
type SlotReader interface {
	Activity(ctx context.Context, query control.ActivityQuery) (api.Activity, error)
	Why(ctx context.Context, period control.Period) (control.Grouped[api.Why], error)
	Slots(ctx context.Context, period control.Period) (control.Grouped[api.Slots], error)
}

// JobEditor changes the documents of jobs.
type JobEditor interface {
	Save(ctx context.Context, save control.Save) (api.Applied, error)
	Plan(ctx context.Context, save control.Save) (api.Plan, error)
	Rollback(ctx context.Context, rollback control.Rollback) (api.Job, error)
	Delete(ctx context.Context, change control.JobChange) error
}

// JobOperator changes when jobs run, and leaves their documents alone.
type JobOperator interface {
	Trigger(ctx context.Context, trigger control.Trigger) (api.ExecutionDetail, error)
	Backfill(ctx context.Context, backfill control.Backfill) (api.Backfill, error)
	Pause(ctx context.Context, change control.JobChange) (api.Job, error)
	Resume(ctx context.Context, change control.JobChange) (api.Job, error)
}

// ExecutionReader reads executions.
type ExecutionReader interface {
	Execution(ctx context.Context, id string) (api.ExecutionDetail, error)
	Executions(ctx context.Context, query control.ExecutionQuery) (api.Page[api.Execution], error)
	Logs(ctx context.Context, query control.LogQuery) (api.Logs, error)
}

// ExecutionOperator stops executions, and starts them again.
type ExecutionOperator interface {
	Cancel(ctx context.Context, change control.ExecutionChange) (api.ExecutionDetail, error)
	Retry(ctx context.Context, change control.ExecutionChange) (api.ExecutionDetail, error)
}

// CalendarKeeper has the calendars that all groups share.
type CalendarKeeper interface {
	Calendars(ctx context.Context) ([]spec.Calendar, error)
	SaveCalendar(ctx context.Context, change control.CalendarChange) (spec.Calendar, error)
	DeleteCalendar(ctx context.Context, change control.CalendarChange) error
}

// ClusterControl reaches what belongs to no group.
type ClusterControl interface {
	Executors(ctx context.Context) ([]api.Executor, error)
	Cordons(ctx context.Context) ([]api.Cordon, error)
	SetCordon(ctx context.Context, change control.CordonChange) error
	Cluster(ctx context.Context) (api.Cluster, error)
	Drain(ctx context.Context, drain control.Drain) error
	ConfirmClock(ctx context.Context, origin control.Origin) error
	ReleaseFiring(ctx context.Context, origin control.Origin) error
}

// Examiner says what is wrong.
type Examiner interface {
	Troubles(ctx context.Context, query control.TroubleQuery) (control.Troubles, error)
	Diagnose(ctx context.Context) (control.Diagnosis, error)
}
