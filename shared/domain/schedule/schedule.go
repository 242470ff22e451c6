// Package schedule turns the schedule of a job document into slots: the
// instants at which the job is due.
//
// It does no I/O and reads no clock, so every node that has the same zone
// data finds the same slots. Slots are whole milliseconds in UTC,
// no later than the year 9999.
package schedule

import (
	"time"
)

// Kind says which rule gives a schedule its slots.
type Kind uint8

// The kinds of schedule.
const (
	Manual Kind = iota // no slots
	Cron               // local times that match an expression
	Every              // a fixed rate
	Delay              // a fixed wait after each execution
	At                 // one slot
)

// String returns "manual", or the key that selects the kind in a job document.
func (k Kind) String() string {
	return [...]string{"manual", "cron", "every", "delay", "at"}[k]
}

// The bounds of a schedule that states none, in Unix milliseconds. A document
// cannot state a time before 1970, so noStart is never a stated start.
const (
	noStart = -1
	noEnd   = 253402300799999 // the last millisecond that RFC 3339 can write
)

// Schedule is a compiled schedule. It is immutable, safe to share and cheap to
// copy. The zero value is Manual.
type Schedule struct {
	kind Kind
	zone *time.Location // nil means UTC

	// All in Unix milliseconds.
	start, end int64 // inclusive bounds of the slots
	first      int64 // the first slot of Every; the only one of At
	interval   int64 // of Every and Delay

	cron expression
}

// Kind says which rule gives the slots.
func (s Schedule) Kind() Kind { return s.kind }

// Zone returns the job's zone, named as it was written, or UTC if it has none.
func (s Schedule) Zone() *time.Location {
	if s.zone == nil {
		return time.UTC
	}
	return s.zone
}

// Next returns the first slot strictly later than after, or the zero time if
// there is none. It does not allocate.
//
// For Delay, after is the end of the last execution: the slot is start if that
// is still ahead, and otherwise one delay later, rounded up.
func (s Schedule) Next(after time.Time) time.Time {
	from := after.UnixMilli() + 1
	if s.kind == Delay {
		if s.start != noStart && s.start >= from {
			return fromUnixMilli(s.start)
		}
		from = after.Add(time.Millisecond-1).UnixMilli() + s.interval
	}
	slot, found := s.firstFrom(max(from, s.start))
	if !found || slot > s.end {
		return time.Time{}
	}
	return fromUnixMilli(slot)
}

// IsSlot reports whether at is a slot of a job that has this cursor, which is the only one known of a Delay.
func (s Schedule) IsSlot(at, cursor time.Time) bool {
	return at.Equal(cursor) || s.kind != Delay && s.Next(at.Add(-1)).Equal(at)
}

// Span returns how many slots lie in [from, to], and the last of them.
//
// From is the job's cursor, and counts as a slot without being checked: it
// stays one even if Replan has put it between two others. For Delay it is
// the only slot. The work grows with the months in the range, not the slots.
func (s Schedule) Span(from, to time.Time) (count int64, last time.Time) {
	if s.kind == Manual || from.IsZero() || to.Before(from) {
		return 0, time.Time{}
	}
	lo, hi := s.boundsAfter(from, to)
	later := s.count(lo, hi)
	if later == 0 {
		return 1, from.UTC()
	}
	return 1 + later, fromUnixMilli(s.nthLatest(lo, hi, 1))
}

// Latest returns the latest n slots in [from, to], oldest first. From counts as
// a slot, as it does for Span.
func (s Schedule) Latest(from, to time.Time, n int) []time.Time {
	if s.kind == Manual || from.IsZero() || to.Before(from) || n <= 0 {
		return nil
	}
	lo, hi := s.boundsAfter(from, to)
	later := s.count(lo, hi)
	slots := make([]time.Time, 1, min(int64(n), 1+later))
	slots[0] = from.UTC()
	if later >= int64(n) {
		slots[0] = fromUnixMilli(s.nthLatest(lo, hi, int64(n)))
	}
	for len(slots) < cap(slots) {
		slots = append(slots, s.Next(slots[len(slots)-1]))
	}
	return slots
}

// boundsAfter returns the part of (from, to] that may hold slots, as [lo, hi].
func (s *Schedule) boundsAfter(from, to time.Time) (lo, hi int64) {
	return max(from.UnixMilli()+1, s.start), min(to.UnixMilli(), s.end)
}

// firstFrom returns the first slot at or after from. It may lie past the end.
func (s *Schedule) firstFrom(from int64) (slot int64, found bool) {
	switch s.kind {
	case Cron:
		second, found := s.cron.firstSlot(s.zone, ceilSecond(from), s.end/1000)
		return second * 1000, found
	case Every:
		return s.first + s.ticksBefore(from)*s.interval, true
	case Delay:
		return from, true
	case At:
		return s.first, s.first >= from
	default:
		return 0, false
	}
}

// count returns the number of slots in [lo, hi]. Delay and At have none beyond
// the cursor.
func (s *Schedule) count(lo, hi int64) int64 {
	switch {
	case lo > hi:
		return 0
	case s.kind == Cron:
		return s.cron.countSlots(s.zone, ceilSecond(lo), hi/1000)
	case s.kind == Every:
		return s.ticksBefore(hi+1) - s.ticksBefore(lo)
	default:
		return 0
	}
}

// nthLatest returns the nth slot back from hi. [lo, hi] must hold at least n.
func (s *Schedule) nthLatest(lo, hi, n int64) int64 {
	if s.kind == Every {
		return s.first + (s.ticksBefore(hi+1)-n)*s.interval
	}
	return s.cron.nthLatestSlot(s.zone, ceilSecond(lo), hi/1000, n) * 1000
}

// ticksBefore returns how many slots of a fixed rate are earlier than limit.
func (s *Schedule) ticksBefore(limit int64) int64 {
	return (max(limit-s.first, 0) + s.interval - 1) / s.interval
}

func fromUnixMilli(millisecond int64) time.Time { return time.UnixMilli(millisecond).UTC() }

func ceilSecond(millisecond int64) int64 { return (millisecond + 999) / 1000 }
