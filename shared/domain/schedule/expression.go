package schedule

import "time"

const (
	secondsPerHour = 60 * 60
	secondsPerDay  = 24 * secondsPerHour
)

const (
	allOfSixty set = 1<<60 - 1
	allHours   set = 1<<24 - 1
	allMonths  set = 1<<13 - 2
)

// expression is a cron expression of any dialect, as the values that it allows.
//
// This file matches it against readings: what a wall clock shows, counted in
// seconds as if it were UTC. Readings know nothing of zones, so each of their
// days has 24 hours. period.go turns them into instants.
type expression struct {
	seconds, minutes, hours, months set

	days  dayRule
	years *yearSet // nil means any year

	// once is the daylight-saving rule: true if each matching reading fires one
	// time, false if an instant fires whenever its reading matches.
	once bool

	// What Warnings needs, to read the weekdays as another dialect would.
	dialect     dialect
	weekdayText string
}

// The years that an expression can name.
const (
	minYear = 1970
	maxYear = 2199
)

// yearSet holds years as offsets from minYear.
type yearSet [(maxYear-minYear)/64 + 1]set

func (y *yearSet) add(year int) { y[(year-minYear)/64] |= 1 << ((year - minYear) % 64) }

// has reports whether year is allowed. A nil set allows all.
func (y *yearSet) has(year int) bool {
	return y == nil || minYear <= year && year <= maxYear && y[(year-minYear)/64].has((year-minYear)%64)
}

// firstReading returns the first matching reading at or after from.
func (e *expression) firstReading(from int64) (reading int64, found bool) {
	// Every pairing of a month's length with its first weekday recurs within 40
	// years, even across a century with no leap day.
	const calendarRepeat = 40

	year, month, day, second := splitReading(from)
	today, foundToday := e.firstTimeOfDay(second)
	if foundToday && e.daysIn(year, month).has(day) {
		return from - int64(second) + int64(today), true
	}

	lastYear := year + calendarRepeat
	if e.years != nil {
		lastYear = maxYear
	}
	for day++; year <= lastYear; year, month = nextMonth(year, month) {
		day = e.daysIn(year, month).firstFrom(day)
		if day != none {
			second, _ = e.firstTimeOfDay(0)
			return time.Date(year, month, day, 0, 0, second, 0, time.UTC).Unix(), true
		}
		day = 1
	}
	return 0, false
}

// countReadings returns how many matching readings lie in [lo, hi).
func (e *expression) countReadings(lo, hi int64) int64 {
	if lo >= hi {
		return 0
	}
	year, month, day, second := splitReading(lo)
	endYear, endMonth, endDay, endSecond := splitReading(hi)

	days := e.daysIn(year, month)
	count := -e.countInMonthBefore(days, day, second)
	for year != endYear || month != endMonth {
		count += int64(days.size() * e.timesPerDay())
		year, month = nextMonth(year, month)
		days = e.daysIn(year, month)
	}
	return count + e.countInMonthBefore(days, endDay, endSecond)
}

// countInMonthBefore counts the matches that precede a second of a day, in a
// month whose matching days are given.
func (e *expression) countInMonthBefore(days set, day, second int) int64 {
	count := days.countBelow(day) * e.timesPerDay()
	if !days.has(day) {
		return int64(count)
	}
	hour, minute := second/secondsPerHour, second/60%60
	count += e.hours.countBelow(hour) * e.minutes.size() * e.seconds.size()
	if e.hours.has(hour) {
		count += e.minutes.countBelow(minute) * e.seconds.size()
		if e.minutes.has(minute) {
			count += e.seconds.countBelow(second % 60)
		}
	}
	return int64(count)
}

func (e *expression) timesPerDay() int { return e.hours.size() * e.minutes.size() * e.seconds.size() }

// firstTimeOfDay returns the first matching second of a day at or after from.
func (e *expression) firstTimeOfDay(from int) (second int, found bool) {
	hour, minute := from/secondsPerHour, from/60%60
	if e.hours.has(hour) {
		if next := e.seconds.firstFrom(from % 60); next != none && e.minutes.has(minute) {
			return hour*secondsPerHour + minute*60 + next, true
		}
		if next := e.minutes.firstFrom(minute + 1); next != none {
			return hour*secondsPerHour + next*60 + e.seconds.firstFrom(0), true
		}
	}
	next := e.hours.firstFrom(hour + 1)
	return next*secondsPerHour + e.minutes.firstFrom(0)*60 + e.seconds.firstFrom(0), next != none
}

// daysIn returns the matching days of one month.
func (e *expression) daysIn(year int, month time.Month) set {
	if !e.months.has(int(month)) || !e.years.has(year) {
		return 0
	}
	return e.days.in(shapeOf(year, month))
}

func splitReading(reading int64) (year int, month time.Month, day, secondOfDay int) {
	year, month, day = time.Unix(reading, 0).UTC().Date()
	return year, month, day, int((reading%secondsPerDay + secondsPerDay) % secondsPerDay)
}

func nextMonth(year int, month time.Month) (int, time.Month) {
	if month == time.December {
		return year + 1, time.January
	}
	return year, month + 1
}
