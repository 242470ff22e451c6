// Package api holds the bodies of Hotaru's JSON API. Times are UTC.
package api

import (
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
)

// Job is a job's document, with its defaults filled in, and its status.
type Job struct {
	spec.Job
	Status JobStatus `json:"status,omitzero" required:"false" doc:"In a request only its version counts: if that is given and the job has been edited since, the answer is 409. -1 makes it a 409 if the job exists."`
}

// JobStatus is what Hotaru knows of a job beyond its document.
type JobStatus struct {
	Version      int64       `json:"version" doc:"Rises with each edit."`
	CreatedAt    time.Time   `json:"createdAt" readOnly:"true"`
	UpdatedAt    time.Time   `json:"updatedAt" readOnly:"true"`
	Description  string      `json:"description,omitempty" readOnly:"true" doc:"The schedule as a sentence."`
	NextSlot     time.Time   `json:"nextSlot,omitzero" readOnly:"true" required:"false" doc:"Absent if none is planned."`
	Pause        *Pause      `json:"pause,omitempty" readOnly:"true" doc:"Present while the job is paused."`
	Corrupt      string      `json:"corrupt,omitempty" readOnly:"true" doc:"Why the stored job cannot be read. It is set aside until it is saved again."`
	CodedCorrupt Coded       `json:"codedCorrupt,omitzero" required:"false" readOnly:"true"`
	Recent       []Execution `json:"recent,omitempty" readOnly:"true" doc:"Its latest executions, newest first. Only a list that asks for them has them."`
}

// JobVersion is a job's document as one edit left it.
type JobVersion struct {
	Version int64     `json:"version"`
	SavedAt time.Time `json:"savedAt"`
	SavedBy string    `json:"savedBy"`
	Job     spec.Job  `json:"job" doc:"As it was written. Save it again to go back to it."`
}

// Pause says who paused a job and why.
type Pause struct {
	Actor  string    `json:"actor"`
	Reason string    `json:"reason,omitempty"`
	At     time.Time `json:"at"`
	Until  time.Time `json:"until,omitzero" required:"false" doc:"When it ends by itself."`
}

// Outcome says what saving did to one job.
type Outcome string

// The outcomes of saving.
const (
	Created   Outcome = "created"
	Updated   Outcome = "updated"
	Unchanged Outcome = "unchanged"
	// Kept: the job exists and differs, and the caller asked only to create it.
	Kept Outcome = "kept"
)

// Saved is the outcome for one job.
type Saved struct {
	ID            string    `json:"id"`
	Outcome       Outcome   `json:"outcome" enum:"created,updated,unchanged,kept"`
	Warnings      []string  `json:"warnings,omitempty"`
	CodedWarnings []Message `json:"codedWarnings,omitempty" doc:"The same warnings, each with its code."`
}

// Applied lists the outcomes in the order of the request.
type Applied struct {
	Jobs      []Saved         `json:"jobs"`
	Calendars []SavedCalendar `json:"calendars,omitempty"`
	Deleted   []string        `json:"deleted,omitempty" doc:"The ids of the jobs that were deleted."`
}

// SavedCalendar is the outcome for one calendar.
type SavedCalendar struct {
	Name    string  `json:"name"`
	Outcome Outcome `json:"outcome" enum:"created,updated,unchanged"`
	Version int64   `json:"version"`
}

// Gap is a run of slots that led to no execution.
type Gap struct {
	First  time.Time `json:"first"`
	Last   time.Time `json:"last"`
	Slots  int64     `json:"slots"`
	Reason string    `json:"reason" doc:"paused, misfire, calendar, deleted, restored or corrupt."`
	Actor  string    `json:"actor,omitempty"`
	Detail string    `json:"detail,omitempty"`
	// Coded is for Detail.
	Coded
}

// Page is one part of a list, newest first.
type Page[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next,omitempty" doc:"Pass as after to read on. Absent on the last page."`
}

// Lasts reports whether the pause lasts until a time at least. The zero time is never.
func (p *Pause) Lasts(until time.Time) bool {
	return p.Until.IsZero() || !until.IsZero() && !p.Until.Before(until)
}
