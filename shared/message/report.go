package message

import (
	"time"

	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// MaxErrorBytes bounds Report.Error.
const MaxErrorBytes = 4096

// ReportKind says what a gateway learnt about an attempt.
type ReportKind string

// The kinds of report. A bus leaves out one that is not Known.
const (
	// Accepted: the process has the attempt, and has not said that it started.
	Accepted ReportKind = "accepted"
	// Started: the handler is running. It implies Accepted.
	Started ReportKind = "started"
	// The next four are results. They imply Accepted.
	Succeeded ReportKind = "succeeded"
	Failed    ReportKind = "failed"
	Cancelled ReportKind = "cancelled"
	// HandedOver: the process stopped the attempt so that another can resume it.
	HandedOver ReportKind = "handed-over"
	// Refused: the process has not started the attempt, and never will.
	Refused ReportKind = "refused"
	// Disowned: the process does not know the attempt, and will never start it.
	Disowned ReportKind = "disowned"
	// Undelivered: the gateway has not written the attempt's trigger to the
	// session, and never will, however many copies of the command reach it.
	Undelivered ReportKind = "undelivered"
	// Written: the gateway has handed a Repeat to its session.
	Written ReportKind = "written"
)

// Known reports whether this release has the kind.
func (k ReportKind) Known() bool {
	return k.IsResult() || k == Accepted || k == Started || k == Refused || k == Disowned || k == Undelivered || k == Written
}

// IsResult reports whether the attempt ran and has ended.
func (k ReportKind) IsResult() bool {
	return k == Succeeded || k == Failed || k == Cancelled || k == HandedOver
}

// Report is one fact about an attempt.
type Report struct {
	Kind    ReportKind    `json:"kind"`
	Attempt ident.Attempt `json:"attempt"`
	// Session is where the report came from, or could not be delivered to.
	Session Session `json:"session"`
	// Process is empty for Undelivered and Written.
	Process string `json:"process,omitempty"`
	// At is when the gateway learnt it. For a result it is when the attempt ended, however much later that was reported.
	At time.Time `json:"at"`
	// StartedAt is set on Started, and on a result if the executor says when it started.
	StartedAt time.Time `json:"startedAt,omitzero"`
	// Error is the cause of Failed, Refused or Undelivered: valid UTF-8 with no
	// NUL, of at most MaxErrorBytes.
	Error string `json:"error,omitempty"`
	// Coded is for Error, if a gateway wrote that.
	Coded text.Coded `json:"coded,omitzero"`
	// Permanent marks a failure that must not be retried.
	Permanent bool `json:"permanent,omitempty"`
	// Kept marks a result that the executor resends until it gets a ReleaseResult.
	Kept bool `json:"kept,omitempty"`
	// Hold is set on Accepted if the attempt is on hold: it does not begin without a Start
	// that has this number. Ready is set if the process has a place for it, and asks for that.
	Hold  int  `json:"hold,omitempty"`
	Ready bool `json:"ready,omitempty"`
	// Shutdown marks a failure of a handler that its process stopped in order to shut down.
	Shutdown bool `json:"shutdown,omitempty"`
	// Progress is nil unless the handler has reported progress.
	Progress *Progress `json:"headway,omitempty"`
}

// Progress is what a handler has reported of its work.
type Progress struct {
	Done  int64 `json:"done,omitempty"`
	Total int64 `json:"total,omitempty"`
	// Sequence is zero unless there is a checkpoint that waits for a Confirm.
	Sequence   int64  `json:"sequence,omitempty"`
	Checkpoint string `json:"checkpoint,omitempty"`
	// LogChunks is set on a result: it is how many the attempt's log has.
	LogChunks int `json:"logChunks,omitempty"`
}

// ReportBatch is a run of one scheduler shard's reports, in the order in which
// each gateway published them.
type ReportBatch struct {
	Reports []Report
	// Position is where to read on from.
	Position int64
	// Drained is set if every report published before the read began is in this
	// batch or an earlier one.
	Drained bool
	// More is set if the bus is known to have further reports. A batch may be neither that nor Drained.
	More bool
}
