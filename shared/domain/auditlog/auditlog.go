// Package auditlog names the changes that the scheduler makes. It records one under its name when it is made,
// and admin-svc under the same name when it is refused.
package auditlog

// The actions. They are stored, and shown to users.
const (
	DeleteCalendar  = "calendar.delete"
	SaveCalendar    = "calendar.save"
	ConfirmClock    = "clock.confirm"
	CancelExecution = "execution.cancel"
	RetryExecution  = "execution.retry"
	Cordon          = "executor.cordon"
	Uncordon        = "executor.uncordon"
	ReleaseFiring   = "firing.release"
	BackfillJob     = "job.backfill"
	CreateJob       = "job.create"
	DeleteJob       = "job.delete"
	MoveJob         = "job.move"
	PauseJob        = "job.pause"
	ResumeJob       = "job.resume"
	RollbackJob     = "job.rollback"
	TriggerJob      = "job.trigger"
	UpdateJob       = "job.update"
	DrainNode       = "node.drain"
	UndrainNode     = "node.undrain"
	LoadZones       = "zones.load"
)
