package api

import "time"

// NotScheduled is the outcome of an instant that has neither an execution nor a gap.
const NotScheduled = "not-scheduled"

// Why says what became of one instant of a job.
type Why struct {
	Outcome     string `json:"outcome" doc:"The execution's state, else the gap's reason, else not-scheduled."`
	Explanation string `json:"explanation"`
	// Coded is for Explanation.
	Coded
	Execution string `json:"execution,omitempty"`
}

// Slot is a scheduled instant that has come, and what became of it.
type Slot struct {
	At        time.Time `json:"at"`
	Outcome   string    `json:"outcome" doc:"Its execution's state, or its gap's reason."`
	Execution string    `json:"execution,omitempty"`
	// Repair is the state of the best of the other executions that were asked for this time.
	Repair State `json:"repair,omitempty" doc:"The state of a backfill or trigger for this time. If there are several, that of the one that got furthest."`
}

// Slots accounts for a period of a job, oldest first.
type Slots struct {
	Slots []Slot    `json:"slots"`
	Next  time.Time `json:"next,omitzero" required:"false" doc:"Pass as from to read on. Absent when the period is complete."`
}

// BackfillRequest runs the slots of a period, one at a time and oldest first.
type BackfillRequest struct {
	From    time.Time `json:"from" required:"true"`
	To      time.Time `json:"to,omitzero" required:"false" doc:"Inclusive. Default: now."`
	Missing bool      `json:"missing,omitempty" doc:"Only the slots that have not succeeded."`
	DryRun  bool      `json:"dryRun,omitempty" doc:"List them, and run none."`
	Reason  string    `json:"reason,omitempty"`
}

// Backfill is the slots that a backfill takes, as they stood before it.
type Backfill struct {
	Slots      []Slot   `json:"slots"`
	Executions []string `json:"executions" doc:"The ids of those that it created."`
}
