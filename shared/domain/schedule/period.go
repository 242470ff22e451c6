package schedule

import (
	"math"
	"time"
)

// maxShift exceeds the furthest that any zone has set its clocks back at once.
const maxShift = 25 * secondsPerHour

// offsetPeriod is a period in which a zone keeps one offset, so that readings and instants correspond one to one.
// Daylight saving happens only where two periods meet. Instants are Unix seconds.
type offsetPeriod struct {
	zone       *time.Location
	start, end int64 // the instants [start, end)
	offset     int64 // reading minus instant

	// unseen is the first reading that the clocks had not reached before start.
	// If it is below the opening reading, those in between were skipped. If it
	// is above, those in between are shown for the second time.
	unseen int64
}

// periodAt returns the period that holds at. Its start is exact if that was within maxShift, which is as long as it can matter.
func periodAt(zone *time.Location, at int64) offsetPeriod {
	// Walking up from earlier avoids the start that ZoneBounds reports, which
	// can predate the zone's current rule.
	s := periodFrom(zone, at-maxShift)
	for s.end <= at {
		s = s.following()
	}
	return s
}

func periodFrom(zone *time.Location, start int64) offsetPeriod {
	local := time.Unix(start, 0).In(zone)
	_, offset := local.Zone()
	s := offsetPeriod{zone: zone, start: start, end: math.MaxInt64 / 2, offset: int64(offset)}
	s.unseen = s.opening()
	if _, end := local.ZoneBounds(); !end.IsZero() {
		s.end = end.Unix()
	}
	// Where a zone follows a yearly rule, ZoneBounds also ends a period 365 days
	// into each year. On the last day of a leap year that is already past.
	if s.end <= start {
		s.end += secondsPerDay
	}
	return s
}

// following returns the next period, whose offset may be the same.
func (s offsetPeriod) following() offsetPeriod {
	next := periodFrom(s.zone, s.end)
	next.unseen = max(s.unseen, s.end+s.offset)
	return next
}

// opening returns the reading at the start.
func (s offsetPeriod) opening() int64 { return s.start + s.offset }

// firstCandidate returns the first reading that can fire in s at or after from.
// One below the opening reading was skipped, and fires at the start.
func (e *expression) firstCandidate(s offsetPeriod, from int64) int64 {
	switch {
	case !e.once:
		return max(from, s.start) + s.offset
	case from <= s.start:
		return s.unseen
	default:
		return max(from+s.offset, s.unseen)
	}
}

// firstSlot returns the first slot at or after from. It may give up past until.
func (e *expression) firstSlot(zone *time.Location, from, until int64) (slot int64, found bool) {
	for s := periodAt(zone, from); s.start <= until; s = s.following() {
		candidate := e.firstCandidate(s, from)
		reading, found := e.firstReading(candidate)
		if slot := max(reading-s.offset, s.start); found && slot < s.end {
			return slot, true
		}
		// With no reading ahead, only clocks that are set back can offer one.
		if !found && s.end+s.offset-maxShift >= candidate {
			break
		}
	}
	return 0, false
}

// countSlots returns the number of slots in [from, to].
func (e *expression) countSlots(zone *time.Location, from, to int64) (count int64) {
	if from > to {
		return 0
	}
	for s := periodAt(zone, from); ; s = s.following() {
		lo, hi := e.firstCandidate(s, from), min(to+1, s.end)+s.offset
		if lo < s.opening() {
			// The skipped readings and the opening one share a single slot.
			count += min(e.countReadings(lo, s.opening()+1), 1)
			lo = s.opening() + 1
		}
		count += e.countReadings(lo, hi)
		if s.end > to {
			return count
		}
	}
}

// nthLatestSlot returns the nth slot back from to. [from, to] must hold at
// least n. Bisecting on counts costs about one count of the whole range, and
// spares a backward search that would have to mirror every rule.
func (e *expression) nthLatestSlot(zone *time.Location, from, to, n int64) int64 {
	for from < to {
		middle := to - (to-from)/2
		if later := e.countSlots(zone, middle, to); later >= n {
			from = middle
		} else {
			to, n = middle-1, n-later
		}
	}
	return from
}
