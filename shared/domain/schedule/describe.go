package schedule

import (
	"fmt"
	"time"

	"github.com/hotaru/hotaru/shared/domain/text"
)

// A description is built of coded parts, so that a catalogue can put them in another order. Parts that read alike in
// English have different codes where they mean different things, and some add no English at all.

// Describe returns the schedule as a sentence. It is written from the
// compiled form, so it says what will happen, whatever the author had in mind.
func (s Schedule) Describe() text.Message { return text.New("schedule-sentence", "%s.", s.Clause()) }

// Clause is Describe without the full stop, for a sentence that goes on.
func (s Schedule) Clause() text.Message {
	var clause text.Message
	switch s.kind {
	case Manual:
		return text.New("schedule-manual", "Only when triggered by hand")
	case At:
		return text.New("schedule-once", "Once, at %s", s.localTime(s.first))
	case Cron:
		clause = text.New("schedule-in-zone", "%s (%s)", s.cron.describe(), s.zone)
	case Every:
		clause = every(s.interval)
	case Delay:
		clause = text.New("schedule-delay", "%s after each execution ends", lengthInWords(s.interval))
	}
	if s.start != noStart {
		clause = text.New("schedule-from", "%s, from %s", clause, s.localTime(s.start))
	}
	if s.end != noEnd {
		clause = text.New("schedule-until", "%s, until %s", clause, s.localTime(s.end))
	}
	return clause
}

// localTime writes Unix milliseconds in the schedule's zone.
func (s *Schedule) localTime(millisecond int64) string {
	return time.UnixMilli(millisecond).In(s.Zone()).Format(time.RFC3339Nano)
}

// maxListed is how many times of day, or runs of years, are named one by one.
const maxListed = 6

func (e *expression) describe() text.Message {
	byMonthDay, byWeekday := e.days.narrowing()
	everyDay := !byMonthDay && !byWeekday
	if e.timesPerDay() <= maxListed {
		times, dates := e.listTimes(), e.describeDates()
		switch {
		case everyDay:
			return text.New("cron-at-daily", "At %s %s", times, dates)
		case byMonthDay && byWeekday && !e.days.either:
			return text.New("cron-at-on-conditional-dates", "At %s on %s", times, dates)
		default:
			return text.New("cron-at-on-dates", "At %s on %s", times, dates)
		}
	}

	times := e.describeTimes()
	switch {
	case !everyDay:
		return text.New("cron-times-on-dates", "%s on %s", times, e.describeDates())
	case e.months != allMonths || e.years != nil:
		return text.New("cron-times-daily-in-period", "%s %s", times, e.describePeriod())
	case e.hours != allHours:
		return text.New("cron-times-daily", "%s", times)
	default:
		return times
	}
}

// listTimes names every time of day.
func (e *expression) listTimes() text.Message {
	var times []text.Message
	for second, ok := e.firstTimeOfDay(0); ok; second, ok = e.firstTimeOfDay(second + 1) {
		times = append(times, text.Plain(clockTime(int64(second))))
	}
	return series(times, and)
}

// describeTimes returns the rule for the times of day.
func (e *expression) describeTimes() text.Message {
	times, minutesNamed := e.describeWithinHour()
	first, last, unbroken := e.hourRange()
	switch {
	case !unbroken && e.seconds == 1<<0 && e.minutes == 1<<0:
		return text.New("cron-on-the-hours", "At minute 0 of %s", namedHours(e.hours))
	case !unbroken && minutesNamed:
		return text.New("cron-minutes-of-hours", "%s of %s", times, namedHours(e.hours))
	case !unbroken:
		return text.New("cron-rate-within-hours", "%s of %s", times, namedHours(e.hours))
	case minutesNamed:
		times = text.New("cron-of-every-hour", "%s of every hour", times)
	}
	if e.hours == allHours {
		return times
	}
	return text.New("cron-between", "%s between %s and %s", times, fmt.Sprintf("%02d:00", first), fmt.Sprintf("%02d:59", last))
}

// hourRange returns the first and last hour, if the hours are one unbroken range.
func (e *expression) hourRange() (first, last int, unbroken bool) {
	first = e.hours.firstFrom(0)
	last = first + e.hours.size() - 1
	return first, last, e.hours == between(first, last)
}

// describeWithinHour returns the minutes and seconds, and whether it ends by
// naming minutes, which then need an hour to belong to.
func (e *expression) describeWithinHour() (times text.Message, minutesNamed bool) {
	secondStep, minuteStep := evenStep(e.seconds), evenStep(e.minutes)
	onTheMinute := e.seconds == 1<<0
	switch {
	case onTheMinute && minuteStep > 0:
		return every(minuteStep * 60_000), false
	case onTheMinute && e.minutes == 1<<0:
		return text.New("cron-on-the-hour", "At minute 0"), true
	case onTheMinute:
		return text.New("cron-at-minutes", "At %s", namedMinutes(e.minutes)), true
	case secondStep > 0 && e.minutes == allOfSixty:
		return every(secondStep * 1000), false
	case secondStep > 0:
		return text.New("cron-rate-within-minutes", "%s of %s", every(secondStep*1000), namedMinutes(e.minutes)), true
	case e.minutes == allOfSixty:
		return text.New("cron-seconds-of-every-minute", "At %s of every minute", namedSeconds(e.seconds)), false
	default:
		return text.New("cron-seconds-of-minutes", "At %s of %s", namedSeconds(e.seconds), namedMinutes(e.minutes)), true
	}
}

// evenStep returns n if the minutes or seconds are 0, n, 2n and so on, and the
// last is also n short of 60. Otherwise "every n" would mislead, and it returns 0.
func evenStep(values set) int64 {
	step := values.firstFrom(1)
	if values.size()*step != 60 {
		return 0
	}
	for value := range values.members() {
		if value%step != 0 {
			return 0
		}
	}
	return int64(step)
}

func namedHours(values set) text.Message {
	if values.size() == 1 {
		return text.New("cron-hour", "hour %s", numbers(values))
	}
	return text.New("cron-hours", "hours %s", numbers(values))
}

func namedMinutes(values set) text.Message {
	if values.size() == 1 {
		return text.New("cron-minute", "minute %s", numbers(values))
	}
	return text.New("cron-minutes", "minutes %s", numbers(values))
}

func namedSeconds(values set) text.Message {
	if values.size() == 1 {
		return text.New("cron-second", "second %s", numbers(values))
	}
	return text.New("cron-seconds", "seconds %s", numbers(values))
}
