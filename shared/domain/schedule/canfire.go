package schedule

import (
	"time"

	"github.com/hotaru/hotaru/shared/domain/fault"
)

// CanFire returns nil if the schedule is Manual or has a slot after now.
// Otherwise it returns a fault that names the field to blame, and why.
func (s Schedule) CanFire(now time.Time) error {
	if s.kind == Manual || !s.Next(now).IsZero() {
		return nil
	}
	var problems fault.Fields
	path, cause := s.whyNoSlot(now)
	problems.Add(path, "", "%s", cause)
	return problems.Err()
}

// whyNoSlot lifts one restriction after another, and blames the first whose
// absence gives a slot.
func (s Schedule) whyNoSlot(now time.Time) (path, cause string) {
	if s.kind == At {
		return "at", s.localTime(s.first) + " is in the past"
	}

	end := s.end
	s.end = noEnd
	if next := s.Next(now); !next.IsZero() {
		return "end", s.localTime(end) + " is before the next slot, " + s.localTime(next.UnixMilli())
	}

	start := s.start
	s.start = noStart
	if !s.Next(now).IsZero() {
		return "start", s.localTime(start) + " is after the last slot"
	}
	if s.kind != Cron {
		return s.kind.String(), "the next slot would be after the year 9999"
	}

	s.cron.once = true
	if !s.Next(now).IsZero() {
		return "dst", "the clocks skip every time that the expression matches; use once to fire just after the change"
	}
	return "cron", s.cron.whyNoReading()
}

func (e expression) whyNoReading() string {
	dates := e.describeDays() + e.describeMonths() + e.describeYears()
	if _, everMatched := e.firstReading(0); !everMatched {
		return dates + " never comes"
	}
	if e.years == nil {
		return "the next slot would be after the year 9999"
	}
	return "its last time" + e.describeYears() + " has passed"
}
