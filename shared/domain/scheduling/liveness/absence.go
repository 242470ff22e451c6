// Package liveness weighs the evidence that a process has gone for good.
//
// Absence from a roster alone does not show that its handlers have stopped: it may be frozen or cut off.
// Only a gateway that saw it close its last connection does.
package liveness

import (
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/message"
)

// Absence is what the rosters have shown of a process since it was last listed. The zero value is none.
type Absence struct {
	// Since is the time of the first roster that lacked it.
	Since time.Time
	// Closed is set once a roster has said that it closed its connections. Rosters say so only for a while.
	Closed bool
}

// Note takes in a roster that does not list the process.
func (a *Absence) Note(roster *message.Roster, executor, process string) {
	if a.Since.IsZero() {
		a.Since = roster.At
	}
	_, closed := slices.BinarySearch(roster.Closed[executor], process)
	a.Closed = a.Closed || closed
}
