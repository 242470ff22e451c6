package schedule

import (
	"time"

	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/text"
)

var afterLastYear = text.New("schedule-after-last-year", "the next slot would be after the year 9999")

// CanFire returns nil if the schedule is Manual or has a slot after now.
// Otherwise it returns a fault that names the field to blame, and why.
func (s Schedule) CanFire(now time.Time) error {
	if s.kind == Manual || !s.Next(now).IsZero() {
		return nil
	}
	var problems fault.Fields
	path, cause := s.whyNoSlot(now)
	problems.AddMessage(path, cause)
	return problems.Err()
}

// whyNoSlot lifts one restriction after another, and blames the first whose
// absence gives a slot.
func (s Schedule) whyNoSlot(now time.Time) (path string, cause text.Message) {
	if s.kind == At {
		return "at", text.New("schedule-at-past", "%s is in the past", s.localTime(s.first))
	}

	end := s.end
	s.end = noEnd
	if next := s.Next(now); !next.IsZero() {
		return "end", text.New("schedule-ends-before-slot",
			"%s is before the next slot, %s", s.localTime(end), s.localTime(next.UnixMilli()))
	}

	start := s.start
	s.start = noStart
	if !s.Next(now).IsZero() {
		return "start", text.New("schedule-starts-after-slots", "%s is after the last slot", s.localTime(start))
	}
	if s.kind != Cron {
		return s.kind.String(), afterLastYear
	}

	s.cron.once = true
	if !s.Next(now).IsZero() {
		return "dst", text.New("dst-skips-all",
			"the clocks skip every time that the expression matches; use once to fire just after the change")
	}
	return "cron", s.cron.whyNoReading()
}

func (e expression) whyNoReading() text.Message {
	if _, everMatched := e.firstReading(0); !everMatched {
		return text.New("cron-dates-never-come", "%s never comes", e.describeDates())
	}
	if e.years == nil {
		return afterLastYear
	}
	years, _ := e.years.describe()
	return text.New("cron-years-passed", "its last time %s has passed", years)
}
