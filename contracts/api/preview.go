package api

import (
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
)

// MaxPreviewCount is the most slots that one preview shows.
const MaxPreviewCount = 1000

// PreviewRequest asks what a schedule would do for a job created at After.
type PreviewRequest struct {
	Schedule spec.Schedule `json:"schedule" required:"true"`
	After    time.Time     `json:"after,omitzero" required:"false" doc:"Every time is strictly later. Default: now."`
	Count    int           `json:"count,omitempty" minimum:"0" maximum:"1000" doc:"Default: 5."`
}

// Preview is the next slots of a schedule.
type Preview struct {
	Times         []time.Time `json:"times" doc:"Empty if no slot lies ahead."`
	Description   string      `json:"description" doc:"The schedule as a sentence."`
	Warnings      []string    `json:"warnings"`
	CodedWarnings []Message   `json:"codedWarnings,omitempty" doc:"The same warnings, each with its code."`
}
