package api

import "time"

// MaxBulk is the most jobs, or executions, that one bulk action takes.
const MaxBulk = 5000

// Selector selects the jobs that match all of its fields. It must have one at least.
type Selector struct {
	Labels   map[string]string `json:"labels,omitempty" maxProperties:"64"`
	Group    string            `json:"group,omitempty"`
	Executor string            `json:"executor,omitempty"`
	Jobs     []string          `json:"jobs,omitzero" required:"false" maxItems:"5000" doc:"Only the jobs with these ids. One that is not selected has a refused result."`
}

// BulkRequest does one thing to the selected jobs, among those that the caller may read.
type BulkRequest struct {
	Selector Selector  `json:"selector"`
	DryRun   bool      `json:"dryRun,omitempty" doc:"List what it would act on, and change nothing."`
	Reason   string    `json:"reason,omitempty"`
	Until    time.Time `json:"until,omitzero" required:"false" doc:"Only for pause: when the pauses end by themselves."`
	Force    bool      `json:"force,omitempty" doc:"Only for cancel: do not wait for handlers to confirm."`
	Since    time.Time `json:"since,omitzero" required:"false" doc:"Only for retry, which requires it: take the failed executions created then or later."`
}

// BulkOutcome says what a bulk action did to one job or execution.
type BulkOutcome string

// The outcomes of a bulk action.
const (
	BulkDone BulkOutcome = "done"
	// BulkPlanned: a dry run would have acted on it.
	BulkPlanned BulkOutcome = "planned"
	// BulkUnchanged: it was already paused for as long, was not paused, or has been made up for.
	BulkUnchanged BulkOutcome = "unchanged"
	// BulkRefused: nothing was changed.
	BulkRefused BulkOutcome = "refused"
	// BulkUnknown: no answer came, so it may or may not have been changed.
	BulkUnknown BulkOutcome = "unknown"
)

// BulkResult is the outcome for one job, or for one execution of it.
type BulkResult struct {
	Job       string      `json:"job"`
	Execution string      `json:"execution,omitempty" doc:"The one that was triggered, cancelled or retried."`
	Outcome   BulkOutcome `json:"outcome" enum:"done,planned,unchanged,refused,unknown"`
	Error     string      `json:"error,omitempty" doc:"Why it was refused, or is unknown."`
	Note      string      `json:"note,omitempty" doc:"The pause that the job had, or why an execution needs no retry."`
	// Coded is for Error, or else for Note.
	Coded
}

// Bulk is the results of a bulk action, by job.
type Bulk struct {
	Results []BulkResult `json:"results"`
}
