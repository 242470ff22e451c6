package liveness

import (
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/domain/scheduling/instant"
)

// LossGrace is how long complete rosters must lack a process before it counts as gone, or as silent.
const LossGrace = 12 * time.Second

// Absence is what the rosters have shown of a process since it was last in reach. The zero value is none.
type Absence struct {
	// Since is the time of the first roster in which it was out of reach.
	Since time.Time
	// Closed is set once a roster has said that it closed its connections. Rosters say so only for a while.
	Closed bool
	// listedUnder is the CompleteFrom of the last roster in which it was in reach.
	listedUnder time.Time
}

// NotePresent takes in a roster in which the process is in reach.
func (a *Absence) NotePresent(e *Evidence) { *a = Absence{listedUnder: e.CompleteFrom} }

// NoteUnreachable takes in a roster in which the process is out of reach, whether or not it is listed.
func (a *Absence) NoteUnreachable(e *Evidence) {
	if a.Since.IsZero() {
		a.Since = e.roster.At
	}
}

// NoteMissing takes in a roster that does not list the process.
func (a *Absence) NoteMissing(e *Evidence, process string) {
	a.NoteUnreachable(e)
	_, closed := slices.BinarySearch(e.roster.Closed[e.executor], process)
	a.Closed = a.Closed || closed
}

// Restart has the absence counted anew, from the next roster that shows it.
func (a *Absence) Restart() { *a = Absence{listedUnder: a.listedUnder} }

// Confirmed reports whether the process is known to have been out of reach for all of LossGrace.
// If it is not, Confirmed also returns the soonest that it can be.
func (a *Absence) Confirmed(e *Evidence) (confirmed bool, soonest time.Time) {
	from := a.Since
	// A process that was listed after the last failure of a gateway needs no time to come back from that.
	if !a.listedUnder.Equal(e.CompleteFrom) {
		from = instant.Latest(from, e.CompleteFrom)
	}
	if !e.HasObserved(from, LossGrace) {
		return false, instant.Latest(from, e.FreshSince).Add(LossGrace)
	}
	return true, time.Time{}
}
