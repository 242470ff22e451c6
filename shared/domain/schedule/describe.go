package schedule

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/hotaru/hotaru/shared/domain/text"
)

// Describe returns the schedule as an English sentence. It is written from the
// compiled form, so it says what will happen, whatever the author had in mind.
func (s Schedule) Describe() text.Message { return text.Plain(s.describe()) }

func (s Schedule) describe() string {
	var text string
	switch s.kind {
	case Manual:
		return "Only when triggered by hand."
	case At:
		return "Once, at " + s.localTime(s.first) + "."
	case Cron:
		text = fmt.Sprintf("%s (%s)", s.cron.describe(), s.zone)
	case Every:
		text = every(lengthInWords(s.interval))
	case Delay:
		text = lengthInWords(s.interval) + " after each execution ends"
	}
	if s.start != noStart {
		text += ", from " + s.localTime(s.start)
	}
	if s.end != noEnd {
		text += ", until " + s.localTime(s.end)
	}
	return sentence(text)
}

// localTime writes Unix milliseconds in the schedule's zone.
func (s *Schedule) localTime(millisecond int64) string {
	return time.UnixMilli(millisecond).In(s.Zone()).Format(time.RFC3339Nano)
}

func (e *expression) describe() string {
	times, listed := e.describeTimes()
	days := e.describeDays()
	switch {
	case days != "":
		times += " on " + days
	case listed:
		times += " every day"
	}
	return times + e.describeMonths() + e.describeYears()
}

// describeTimes returns the times of day, and whether they were few enough to
// be listed one by one.
func (e *expression) describeTimes() (text string, listed bool) {
	if times := e.fewTimes(); times != nil {
		return "at " + series(times, "and"), true
	}

	text, minutesNamed := e.describeWithinHour()
	first, last, unbroken := e.hourRange()
	switch {
	case !unbroken:
		return text + " of " + numbered("hour", e.hours), false
	case minutesNamed:
		text += " of every hour"
	}
	if e.hours != allHours {
		text += fmt.Sprintf(" between %02d:00 and %02d:59", first, last)
	}
	return text, false
}

// maxListed is how many times of day, or runs of years, are named one by one.
const maxListed = 6

// fewTimes returns the times of day, or nil if they are too many to list.
func (e *expression) fewTimes() (times []string) {
	if e.timesPerDay() > maxListed {
		return nil
	}
	for second, ok := e.firstTimeOfDay(0); ok; second, ok = e.firstTimeOfDay(second + 1) {
		times = append(times, clockTime(int64(second)))
	}
	return times
}

// hourRange returns the first and last hour, if the hours are one unbroken range.
func (e *expression) hourRange() (first, last int, unbroken bool) {
	first = e.hours.firstFrom(0)
	last = first + e.hours.size() - 1
	return first, last, e.hours == between(first, last)
}

// describeWithinHour returns the minutes and seconds, and whether it ends by
// naming minutes, which then need an hour to belong to.
func (e *expression) describeWithinHour() (text string, minutesNamed bool) {
	secondStep, minuteStep := evenStep(e.seconds), evenStep(e.minutes)
	onTheMinute := e.seconds == 1<<0
	switch {
	case onTheMinute && minuteStep > 0:
		return every(quantity(minuteStep, "minute")), false
	case onTheMinute:
		return "at " + numbered("minute", e.minutes), true
	case secondStep > 0:
		text = every(quantity(secondStep, "second"))
	default:
		text = "at " + numbered("second", e.seconds)
	}
	switch {
	case e.minutes != allOfSixty:
		return text + " of " + numbered("minute", e.minutes), true
	case secondStep == 0:
		return text + " of every minute", false
	default:
		return text, false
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

// narrowing says which of the two fields leave out any day.
func (r *dayRule) narrowing() (byMonthDay, byWeekday bool) {
	byMonthDay, byWeekday = r.monthDays.numbered != anyMonthDay.numbered, r.weekdays.each != anyWeekday.each
	if r.either && byMonthDay != byWeekday {
		return false, false
	}
	return byMonthDay, byWeekday
}

// describeDays returns "" for every day.
func (e *expression) describeDays() string {
	r := e.days
	switch byMonthDay, byWeekday := r.narrowing(); {
	case !byMonthDay && !byWeekday:
		return ""
	case !byMonthDay:
		return r.weekdays.describe("and")
	case !byWeekday:
		return r.monthDays.describe()
	case r.either:
		return r.monthDays.describe() + " and also on " + r.weekdays.describe("and")
	default:
		return r.monthDays.describe() + " when that is " + r.weekdays.describe("or")
	}
}

func (r monthDayRule) describe() string {
	the := func(day int) string { return "the " + ordinal(day) }
	fromEnd := func(distance int) string {
		if distance == 0 {
			return "the last day"
		}
		return "the " + ordinal(distance+1) + "-to-last day"
	}

	parts := runs(slices.Collect(set(r.numbered).members()), the)
	for day := range set(r.nearest).members() {
		parts = append(parts, "the weekday nearest "+the(day))
	}
	for distance := range set(r.beforeLast).members() {
		parts = append(parts, fromEnd(distance))
	}
	for distance := range set(r.nearestBeforeLast).members() {
		if distance == 0 {
			parts = append(parts, "the last weekday")
		} else {
			parts = append(parts, "the weekday nearest "+fromEnd(distance))
		}
	}
	return series(parts, "and") + " of the month"
}

func (r weekdayRule) describe(conjunction string) string {
	name := func(day int) string { return time.Weekday(day % 7).String() }
	parts := runs(mondayFirst(r.each), name)
	plain := len(parts)
	for week, weekdays := range r.nth {
		for _, day := range mondayFirst(weekdays) {
			parts = append(parts, "the "+ordinal(week+1)+" "+name(day))
		}
	}
	for _, day := range mondayFirst(r.last) {
		parts = append(parts, "the last "+name(day))
	}
	if len(parts) > plain {
		return series(parts, conjunction) + " of the month"
	}
	return series(parts, conjunction)
}

// mondayFirst lists weekdays as 1 to 7, so that a weekend is one run.
func mondayFirst(weekdays uint8) []int {
	fortnight := set(weekdays) | set(weekdays)<<7
	return slices.Collect((fortnight & between(1, 7)).members())
}

func (e *expression) describeMonths() string {
	if e.months == allMonths {
		return ""
	}
	name := func(month int) string { return time.Month(month).String() }
	return " in " + series(runs(slices.Collect(e.months.members()), name), "and")
}

func (e *expression) describeYears() string {
	if e.years == nil {
		return ""
	}
	// A step such as 2028/2 allows dozens of years.
	years := e.years.list()
	parts := runs(years, strconv.Itoa)
	if len(parts) > maxListed {
		parts = append(parts[:3], "others up to "+strconv.Itoa(years[len(years)-1]))
	}
	return " in " + series(parts, "and")
}

func (y *yearSet) list() (years []int) {
	for year := minYear; year <= maxYear; year++ {
		if y.has(year) {
			years = append(years, year)
		}
	}
	return years
}
