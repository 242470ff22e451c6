package api

import "time"

// ApplyRequest creates or replaces jobs.
type ApplyRequest struct {
	Jobs   []Job  `json:"jobs" required:"true" maxItems:"10000"`
	Reason string `json:"reason,omitempty"`
}

// SavedJob is a job as one save left it. Like a Job, it can be sent back as it is.
type SavedJob struct {
	Job
	Outcome  Outcome  `json:"outcome,omitempty" readOnly:"true" enum:"created,updated,unchanged"`
	Warnings []string `json:"warnings,omitempty" readOnly:"true"`
}

// TriggerRequest runs a job now.
type TriggerRequest struct {
	Params map[string]string `json:"params,omitempty" maxProperties:"1000" doc:"Laid over the job's parameters."`
	For    time.Time         `json:"for,omitzero" required:"false" doc:"The scheduled time that the handler is given. It cannot be ahead. Default: now."`
	Reason string            `json:"reason,omitempty"`
}

// PauseRequest pauses a job.
type PauseRequest struct {
	Reason string    `json:"reason,omitempty"`
	Until  time.Time `json:"until,omitzero" required:"false" doc:"When the pause ends by itself. Default: never."`
}

// RollbackRequest saves an earlier version of a job as its next.
type RollbackRequest struct {
	Version int64  `json:"version" required:"true"`
	Reason  string `json:"reason,omitempty"`
}

// CancelRequest stops an execution.
type CancelRequest struct {
	Reason string `json:"reason,omitempty"`
	Force  bool   `json:"force,omitempty" doc:"End it now, without waiting for its handlers to confirm that they have stopped."`
}

// CordonRequest names the instance of an executor to cordon or uncordon.
type CordonRequest struct {
	Instance string `json:"instance,omitempty" doc:"Without it, the executor as a whole."`
	Reason   string `json:"reason,omitempty"`
}

// ReasonRequest is the body of a change that needs nothing but a note on why.
type ReasonRequest struct {
	Reason string `json:"reason,omitempty"`
}
