package api

import (
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
)

// Absent is the expected version of a job, a calendar or a channel that must not exist yet.
const Absent int64 = -1

// ApplyRequest saves jobs and calendars, and deletes jobs. All of it is done, or none.
type ApplyRequest struct {
	Jobs      []Job           `json:"jobs" required:"true" maxItems:"10000"`
	Calendars []spec.Calendar `json:"calendars,omitempty" maxItems:"1000" doc:"Calendars to create or replace, which the jobs may name. That takes an admin of all groups."`
	Delete    []Deletion      `json:"delete,omitempty" maxItems:"10000" doc:"Jobs to delete. One that does not exist is passed over."`
	Reason    string          `json:"reason,omitempty"`
}

// Deletion names a job to delete.
type Deletion struct {
	ID              string `json:"id" required:"true"`
	ExpectedVersion int64  `json:"expectedVersion,omitempty" doc:"If it is given and the job is at another version, the answer is 409."`
}

// SavedJob is a job as one save left it. Like a Job, it can be sent back as it is.
type SavedJob struct {
	Job
	Outcome       Outcome   `json:"outcome,omitempty" readOnly:"true" enum:"created,updated,unchanged"`
	Warnings      []string  `json:"warnings,omitempty" readOnly:"true"`
	CodedWarnings []Message `json:"codedWarnings,omitempty" readOnly:"true" doc:"The same warnings, each with its code."`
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
	Version         int64  `json:"version" required:"true"`
	ExpectedVersion int64  `json:"expectedVersion,omitempty" doc:"If it is given and the job is at another version, the answer is 409."`
	Reason          string `json:"reason,omitempty"`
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

// NewApplyRequest returns the request that saves these jobs, whatever their stored versions.
func NewApplyRequest(jobs ...spec.Job) ApplyRequest {
	request := ApplyRequest{Jobs: make([]Job, len(jobs))}
	for i, job := range jobs {
		request.Jobs[i].Job = job
	}
	return request
}
