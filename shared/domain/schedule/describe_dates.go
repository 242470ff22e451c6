package schedule

import (
	"slices"

	"github.com/hotaru/hotaru/shared/domain/text"
)

// narrowing says which of the two fields leave out any day.
func (r *dayRule) narrowing() (byMonthDay, byWeekday bool) {
	byMonthDay, byWeekday = r.monthDays.numbered != anyMonthDay.numbered, r.weekdays.each != anyWeekday.each
	if r.either && byMonthDay != byWeekday {
		return false, false
	}
	return byMonthDay, byWeekday
}

// describeDates returns the days, with their months and years.
func (e *expression) describeDates() text.Message {
	days, withinMonth := e.days.describe()
	if withinMonth && e.months != allMonths {
		return text.New("cron-days-of-months", "%s %s", days, e.describePeriod())
	}
	if withinMonth {
		days = eachMonth(days)
	}
	if e.months == allMonths && e.years == nil {
		return days
	}
	return text.New("cron-days-in-period", "%s %s", days, e.describePeriod())
}

func eachMonth(days text.Message) text.Message { return text.New("cron-days-each-month", "%s", days) }

// describe returns the days, and whether they are counted within a month, which the caller then has to name.
func (r *dayRule) describe() (days text.Message, withinMonth bool) {
	switch byMonthDay, byWeekday := r.narrowing(); {
	case !byMonthDay && !byWeekday:
		return text.New("cron-every-day", "every day"), false
	case !byMonthDay && r.weekdays.countsWithinMonth():
		return r.weekdays.describeWithinMonth(), true
	case !byMonthDay:
		return text.New("cron-days-each-week", "%s", r.weekdays.list(and)), false
	case !byWeekday:
		return r.monthDays.describe(), true
	case r.either:
		return text.New("cron-days-and-weekdays", "%s and also on %s", r.monthDays.describe(), r.weekdays.list(and)), true
	default:
		return text.New("cron-days-if-weekdays", "%s when that is %s", r.monthDays.describe(), r.weekdays.list(or)), true
	}
}

func (r monthDayRule) describe() text.Message {
	var others []text.Message
	for day := range set(r.nearest).members() {
		others = append(others, text.New("cron-weekday-nearest-day", "the weekday nearest %s", ordinal(day)))
	}
	for distance := range set(r.beforeLast).members() {
		others = append(others, dayFromEnd(distance))
	}
	for distance := range set(r.nearestBeforeLast).members() {
		if distance == 0 {
			others = append(others, text.New("cron-last-weekday", "the last weekday"))
		} else {
			others = append(others, text.New("cron-weekday-nearest-end", "the weekday nearest %s", dayFromEnd(distance)))
		}
	}
	if r.numbered == 0 {
		return ofTheMonth(series(others, and))
	}
	// The numbered days are one part, so that a language can name their unit once.
	beforeLast := and
	if len(others) > 0 {
		beforeLast = comma
	}
	numbered := text.New("cron-numbered-days", "%s", series(runs(slices.Collect(set(r.numbered).members()), ordinal, to), beforeLast))
	return ofTheMonth(series(slices.Insert(others, 0, numbered), and))
}

func dayFromEnd(distance int) text.Message {
	if distance == 0 {
		return text.New("cron-last-day", "the last day")
	}
	return text.New("cron-day-from-end", "%s-to-last day", ordinal(distance+1))
}

func ofTheMonth(days text.Message) text.Message {
	return text.New("cron-of-the-month", "%s of the month", days)
}

func (r weekdayRule) countsWithinMonth() bool { return r != weekdayRule{each: r.each} }

// parts returns the weekdays of every week, and those that are counted within a month.
func (r weekdayRule) parts() (weekly, monthly []text.Message) {
	for week, weekdays := range r.nth {
		for _, day := range mondayFirst(weekdays) {
			monthly = append(monthly, text.New("cron-nth-day-of-week", "%s %s", ordinal(week+1), weekdayInWords(day)))
		}
	}
	for _, day := range mondayFirst(r.last) {
		monthly = append(monthly, text.New("cron-last-day-of-week", "the last %s", weekdayInWords(day)))
	}
	return runs(mondayFirst(r.each), weekdayInWords, toWeekday), monthly
}

// list names the weekdays in one series.
func (r weekdayRule) list(beforeLast joiner) text.Message {
	weekly, monthly := r.parts()
	all := series(slices.Concat(weekly, monthly), beforeLast)
	if len(monthly) > 0 {
		return ofTheMonth(all)
	}
	return all
}

// describeWithinMonth has the English of list(and), but keeps the two sorts of weekday apart. It needs countsWithinMonth.
func (r weekdayRule) describeWithinMonth() text.Message {
	switch weekly, monthly := r.parts(); {
	case len(weekly) == 0:
		return r.list(and)
	case len(monthly) == 1:
		return ofTheMonth(text.New("cron-weekly-and-monthly", "%s and %s", series(weekly, comma), monthly[0]))
	default:
		return ofTheMonth(text.New("cron-weekly-and-several-monthly", "%s, %s", series(weekly, comma), series(monthly, and)))
	}
}

// describe returns the weekdays with no months around them.
func (r weekdayRule) describe() text.Message {
	if r.countsWithinMonth() {
		return eachMonth(r.describeWithinMonth())
	}
	return r.list(and)
}

// mondayFirst lists weekdays as 1 to 7, so that a weekend is one run.
func mondayFirst(weekdays uint8) []int {
	fortnight := set(weekdays) | set(weekdays)<<7
	return slices.Collect((fortnight & between(1, 7)).members())
}

// describePeriod returns the months and years. The expression must restrict one of them.
func (e *expression) describePeriod() text.Message {
	if e.months == allMonths {
		years, _ := e.years.describe()
		return years
	}
	months := series(runs(slices.Collect(e.months.members()), monthInWords, to), and)
	if e.years == nil {
		return text.New("cron-months-each-year", "in %s", months)
	}
	years, abridged := e.years.describe()
	if abridged {
		return text.New("cron-months-of-many-years", "in %s %s", months, years)
	}
	return text.New("cron-months-of-years", "in %s %s", months, years)
}

// describe returns the years, and whether they were too many to name, as a step such as 2028/2 makes them.
func (y *yearSet) describe() (description text.Message, abridged bool) {
	years := y.list()
	parts := runs(years, number, to)
	if len(parts) > maxListed {
		return text.New("cron-many-years", "in %s and others up to %d", series(parts[:3], comma), years[len(years)-1]), true
	}
	return text.New("cron-years", "in %s", series(parts, and)), false
}

func (y *yearSet) list() (years []int) {
	for year := minYear; year <= maxYear; year++ {
		if y.has(year) {
			years = append(years, year)
		}
	}
	return years
}
