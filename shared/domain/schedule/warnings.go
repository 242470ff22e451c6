package schedule

import (
	"time"

	"github.com/hotaru/hotaru/shared/domain/text"
)

// maxClockWarnings is enough to show a zone's pattern. Slots that span decades
// would otherwise repeat it for every year.
const maxClockWarnings = 6

// Warnings returns, as sentences, what may surprise the schedule's author: a
// weekday that another dialect reads differently, and each change of the clocks
// that skips, moves or repeats one of its times. It looks a year past after, or
// as far as the last of slots if that is further.
func (s Schedule) Warnings(slots []time.Time, after time.Time) []text.Message {
	var warnings []text.Message
	if warning := s.cron.weekdayWarning(); warning.Text != "" {
		warnings = append(warnings, warning)
	}
	until := after.AddDate(1, 0, 0).UnixMilli()
	for _, slot := range slots {
		until = max(until, slot.UnixMilli())
	}
	return append(warnings, s.clockWarnings(max(after.UnixMilli(), s.start)/1000, min(until, s.end)/1000)...)
}

// weekdayWarning compares Spring with Quartz, which number weekdays differently
// and both take six fields. Five fields can only be Unix, and need no warning.
func (e *expression) weekdayWarning() text.Message {
	other := spring
	if e.dialect == spring {
		other = quartz
	} else if e.dialect != quartz {
		return text.Message{}
	}
	theirs, err := parseWeekdays(e.weekdayText, other)
	if err != nil || theirs == e.days.weekdays {
		return text.Message{}
	}
	return text.New("cron-weekday-differs", "The day of week %q means %s here, in the %s dialect, but %s in the %s dialect. "+
		"Names such as MON-FRI mean the same in both.",
		e.weekdayText, e.days.weekdays.describe(), e.dialect, theirs.describe(), other)
}

// clockWarnings covers the changes whose effects fall in [from, until], in Unix seconds.
func (s *Schedule) clockWarnings(from, until int64) (warnings []text.Message) {
	if from > until {
		return nil
	}
	for change := periodAt(s.Zone(), from); change.start <= until+maxShift; change = change.following() {
		// A repeated reading has a pass on either side of the change.
		repeated := max(change.unseen-change.opening(), 0)
		if change.unseen == change.opening() || change.start+repeated <= from || change.start-repeated > until {
			continue
		}
		effect := s.effectOf(change)
		if effect.Text == "" {
			continue
		}
		if len(warnings) == maxClockWarnings {
			return append(warnings, text.New("dst-later-changes", "Later changes of the clocks affect the schedule too."))
		}
		warnings = append(warnings, text.Sentences(describeChange(change), effect))
	}
	return warnings
}

func describeChange(change offsetPeriod) text.Message {
	// The date is that of the first reading that is skipped or repeated.
	date := time.Unix(min(change.unseen, change.opening()), 0).UTC().Format(time.DateOnly)
	shift := max(change.unseen-change.opening(), change.opening()-change.unseen)
	length, from, until := lengthInWords(shift*1000), clockTime(change.unseen), clockTime(change.opening())
	if change.opening() < change.unseen {
		return text.New("dst-clocks-back", "On %s, daylight saving or a new offset puts the clocks in %s back %s, from %s to %s.",
			date, change.zone, length, from, until)
	}
	return text.New("dst-clocks-forward", "On %s, daylight saving or a new offset puts the clocks in %s forward %s, from %s to %s.",
		date, change.zone, length, from, until)
}

// effectOf says what the change that opens a period does to the slots, if that is worth a warning.
func (s *Schedule) effectOf(change offsetPeriod) text.Message {
	switch {
	case s.kind == Cron:
		return s.cron.effectOf(change)
	case s.kind == Every && s.interval%(secondsPerDay*1000) == 0:
		// Whoever repeats in whole days probably has a time of day in mind.
		return text.New("dst-fixed-rate-moves",
			"A fixed rate counts elapsed time, so its local time of day moves with them; cron would keep it.")
	default:
		return text.Message{}
	}
}

func (e *expression) effectOf(change offsetPeriod) text.Message {
	lo, hi := min(change.unseen, change.opening()), max(change.unseen, change.opening())
	count := e.countReadings(lo, hi)
	if count == 0 {
		return text.Message{}
	}
	first, _ := e.firstReading(lo)
	times := text.Plain(clockTime(first))
	if count > 1 {
		times = text.New("dst-several-times", "%d times, starting with %s", count, times)
	}

	skipped := change.unseen < change.opening()
	switch {
	case skipped && e.once:
		return text.New("dst-skipped-fires-once", "That skips %s: the job fires once at %s instead (dst: once).", times, clockTime(hi))
	case skipped:
		return text.New("dst-skipped-missed", "That skips %s: the job does not fire for the missing time (%s).", times, e.whyWall())
	case e.once:
		return text.New("dst-repeated-fires-once", "That repeats %s: the job fires on the first pass only (dst: once).", times)
	default:
		return text.New("dst-repeated-fires-twice", "That repeats %s: the job fires twice, on both passes (%s).", times, e.whyWall())
	}
}

func (e *expression) whyWall() text.Message {
	if e.hours == allHours {
		return text.New("dst-wall-all-hours", "a schedule for all 24 hours follows the wall clock")
	}
	return text.Plain("dst: wall")
}
