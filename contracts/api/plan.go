package api

import "time"

// PlanRequest asks what an ApplyRequest would do.
type PlanRequest struct {
	ApplyRequest
}

// Plan is what saving some jobs would do, in the order of the request.
type Plan struct {
	Jobs []PlannedJob `json:"jobs"`
}

// PlannedJob is what saving would do to one job.
type PlannedJob struct {
	Saved
	Version     int64        `json:"version,omitempty" doc:"The version that it was compared with."`
	Differences []Difference `json:"differences,omitempty"`
	Gained      SlotChange   `json:"gained,omitzero" required:"false"`
	Lost        SlotChange   `json:"lost,omitzero" required:"false"`
	// SecondRun is a gained slot on a day, in the job's zone, on which a job that runs once a day has run.
	SecondRun time.Time `json:"secondRun,omitzero" required:"false" doc:"A slot that it gains today, though it runs once a day at most and has had today's."`
}

// Difference is one field that differs, with its defaults filled in. Values are JSON, and empty if absent.
type Difference struct {
	Path   string `json:"path"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

// SlotChange is the coming slots that only one of two schedules has.
type SlotChange struct {
	First []time.Time `json:"first" doc:"Up to five."`
	Count int         `json:"count"`
	Until time.Time   `json:"until" doc:"How far the schedules were compared."`
}

// PruneRequest asks which of the selected jobs are not among those to keep.
type PruneRequest struct {
	Selector   Selector  `json:"selector,omitzero" required:"false" doc:"It takes no ids."`
	All        bool      `json:"all,omitempty" doc:"Select every job that the caller may read. Give this or a selector."`
	Keep       []KeptJob `json:"keep,omitempty" maxItems:"1000000"`
	AllowEmpty bool      `json:"allowEmpty,omitempty" doc:"Answer even if no job to keep is selected, so that all that are would be deleted."`
}

// KeptJob is a job that is not to be pruned, with the fields by which jobs are selected.
type KeptJob struct {
	ID       string            `json:"id" required:"true"`
	Group    string            `json:"group,omitempty"`
	Executor string            `json:"executor,omitempty"`
	Labels   map[string]string `json:"labels,omitempty"`
}

// PrunePlan is the jobs that pruning would delete.
type PrunePlan struct {
	Delete []Deletion `json:"delete" doc:"By id, each with its present version. Give them to apply."`
}
