package schedule_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
)

// The oracles here try every minute or every day, and share no code with the
// search that they check.

func seeded() *rand.Rand { return rand.New(rand.NewPCG(2026, 1)) }

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// someOf returns a few rising values below limit, often including a favourite.
func someOf(r *rand.Rand, limit int, favourites ...int) []int {
	values := []int{pick(r, favourites...)}
	for range pick(r, 0, 0, 1, 3, limit/2) {
		values = append(values, r.IntN(limit))
	}
	slices.Sort(values)
	return slices.Compact(values)
}

func asList(values []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(values), "[]"), " ", ",")
}

// checkAgainst compares Next, Span and Latest with want, which must be all the
// slots in (from, to].
func checkAgainst(t *testing.T, r *rand.Rand, doc spec.Schedule, from, to time.Time, want []time.Time) {
	t.Helper()
	s := mustCompile(t, doc)
	firstAfter := func(at time.Time) int {
		i, _ := slices.BinarySearchFunc(want, at.Add(1), time.Time.Compare)
		return i
	}
	someTime := func() time.Time {
		if len(want) == 0 || r.IntN(2) == 0 {
			return from.Add(time.Duration(r.Int64N(int64(to.Sub(from)))))
		}
		return pick(r, want...).Add(pick[time.Duration](r, -1, 0, 1))
	}
	checkNext := func(after time.Time) {
		got, i := s.Next(after), firstAfter(after)
		if i < len(want) && !got.Equal(want[i]) || i == len(want) && !got.IsZero() && !got.After(to) {
			t.Fatalf("%+v: Next(%s) = %s, want %v", doc, after, got, want[i:min(i+1, len(want))])
		}
	}

	checkNext(from)
	for _, slot := range want {
		checkNext(slot)
	}
	for range 20 {
		checkNext(someTime())
		if len(want) == 0 {
			continue
		}
		cursor, until, n := r.IntN(len(want)), someTime(), pick(r, 1, 2, 10, 200)
		if until.After(to) {
			until = to
		}
		within := want[cursor:max(cursor, firstAfter(until))]
		count, last := s.Span(want[cursor], until)
		if count != int64(len(within)) || count > 0 && !last.Equal(within[count-1]) {
			t.Fatalf("%+v: Span(%s, %s) = %d, %s; want %d slots", doc, want[cursor], until, count, last, len(within))
		}
		got, latest := s.Latest(want[cursor], until, n), within[max(len(within)-n, 0):]
		if !slices.EqualFunc(got, latest, time.Time.Equal) {
			t.Fatalf("%+v: Latest(%s, %s, %d) = %v, want %v", doc, want[cursor], until, n, got, latest)
		}
	}
}

// clockRule is a cron expression that matches every day of the month.
type clockRule struct {
	seconds, minutes, hours, weekdays []int
	once                              bool
}

func (c clockRule) matches(reading time.Time) bool {
	return slices.Contains(c.minutes, reading.Minute()) && slices.Contains(c.hours, reading.Hour()) &&
		slices.Contains(c.weekdays, int(reading.Weekday()))
}

// watchClock returns what the zone's clock shows at each minute of [from, to).
func watchClock(zone *time.Location, from, to time.Time) (readings []time.Time) {
	for at := from; at.Before(to); at = at.Add(time.Minute) {
		local := at.In(zone)
		readings = append(readings, time.Date(local.Year(), local.Month(), local.Day(), local.Hour(), local.Minute(), 0, 0, time.UTC))
	}
	return readings
}

// walk returns the slots among readings, the first of which was shown at from.
func (c clockRule) walk(from time.Time, readings []time.Time) (slots []time.Time) {
	once := c.once && len(c.hours) < 24
	var furthest time.Time
	for i, reading := range readings {
		at := from.Add(time.Duration(i) * time.Minute)
		if once && !furthest.IsZero() {
			if !reading.After(furthest) {
				continue
			}
			for skipped := furthest.Add(time.Minute); skipped.Before(reading); skipped = skipped.Add(time.Minute) {
				if c.matches(skipped) {
					slots = append(slots, at)
				}
			}
		}
		furthest = reading
		if c.matches(reading) {
			for _, second := range c.seconds {
				slots = append(slots, at.Add(time.Duration(second)*time.Second))
			}
		}
	}
	return slices.Compact(slots)
}

func upTo(limit int) (values []int) {
	for value := range limit {
		values = append(values, value)
	}
	return values
}

func TestCronAgreesWithWatchingTheClock(t *testing.T) {
	for _, scene := range []struct {
		name, zone, date string
		changes          bool
	}{
		{"an hour is skipped", "America/New_York", "2026-03-08", true},
		{"an hour is repeated", "America/New_York", "2026-11-01", true},
		{"half an hour is skipped", "Australia/Lord_Howe", "2025-10-05", true},
		{"half an hour is repeated", "Australia/Lord_Howe", "2026-04-05", true},
		{"two hours are repeated", "Antarctica/Troll", "2025-10-26", true},
		{"a day is skipped", "Pacific/Apia", "2011-12-30", true},
		{"midnight is skipped", "America/Santiago", "2025-09-07", true},
		{"midnight is repeated", "America/Havana", "2025-11-02", true},
		{"the clock goes back over midnight", "America/St_Johns", "2006-10-29", true},
		{"the zone takes a new yearly rule", "America/Ciudad_Juarez", "2022-11-30", true},
		{"an hour is skipped far ahead", "Europe/Berlin", "2400-03-26", true},
		{"a leap year ends in the north", "Europe/Berlin", "2040-12-31", false},
		{"a leap year ends in the south", "Australia/Sydney", "2396-12-31", false},
		{"a common year ends", "America/Los_Angeles", "2100-12-31", false},
		{"the offset is fixed", "-03:30", "2028-02-29", false},
	} {
		t.Run(scene.name, func(t *testing.T) {
			r, zone := seeded(), mustLoadZone(t, scene.zone)
			middle := at(t, scene.date+"T00:00:00Z")
			from, to := middle.AddDate(0, 0, -2), middle.AddDate(0, 0, 2)
			_, before := from.In(zone).Zone()
			if _, after := to.In(zone).Zone(); (before != after) != scene.changes {
				t.Fatalf("the offset goes from %d to %d, which is not the scene", before, after)
			}
			readings := watchClock(zone, from, to)
			for range 40 {
				rule := clockRule{
					seconds:  pick(r, []int{0}, []int{0}, []int{59}, []int{0, 1, 30}),
					minutes:  someOf(r, 60, 0, 15, 30, 59),
					hours:    pick(r, upTo(24), upTo(23), someOf(r, 24, 0, 23), someOf(r, 24, 1, 2), someOf(r, 24, 2, 3)),
					weekdays: pick(r, upTo(7), upTo(7), someOf(r, 7, 0, 5, 6)),
				}
				doc := spec.Schedule{Zone: scene.zone, DST: pick(r, "once", "wall"), Cron: fmt.Sprintf("%s %s %s * * %s",
					asList(rule.seconds), asList(rule.minutes), asList(rule.hours), asList(rule.weekdays))}
				rule.once = doc.DST == "once"
				checkAgainst(t, r, doc, from.Add(-1), to.Add(-1), rule.walk(from, readings))
			}
		})
	}
}

// dayTerm is one term of a day field, and what it means.
type dayTerm struct {
	text    string
	matches func(date time.Time) bool
}

func lastOfMonth(date time.Time) int {
	return time.Date(date.Year(), date.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// isWorkdayNearest reports whether no Monday to Friday of the month is closer
// than date to its day target.
func isWorkdayNearest(date time.Time, target int) bool {
	nearest := -99
	for day := 1; day <= lastOfMonth(date); day++ {
		weekday := date.AddDate(0, 0, day-date.Day()).Weekday()
		if weekday != time.Saturday && weekday != time.Sunday &&
			max(day-target, target-day) < max(nearest-target, target-nearest) {
			nearest = day
		}
	}
	return 1 <= target && target <= lastOfMonth(date) && nearest == date.Day()
}

func someMonthDay(r *rand.Rand) dayTerm {
	n := pick(r, 1, 2, 29, 30, 1+r.IntN(30))
	return pick(r,
		dayTerm{"*", func(time.Time) bool { return true }},
		dayTerm{strconv.Itoa(n + 1), func(d time.Time) bool { return d.Day() == n+1 }},
		dayTerm{fmt.Sprintf("*/%d", n), func(d time.Time) bool { return (d.Day()-1)%n == 0 }},
		dayTerm{"1,L", func(d time.Time) bool { return d.Day() == 1 || d.Day() == lastOfMonth(d) }},
		dayTerm{fmt.Sprintf("L-%d", n), func(d time.Time) bool { return d.Day() == lastOfMonth(d)-n }},
		dayTerm{fmt.Sprintf("%dW", n), func(d time.Time) bool { return isWorkdayNearest(d, n) }},
		dayTerm{"LW", func(d time.Time) bool { return isWorkdayNearest(d, lastOfMonth(d)) }},
		dayTerm{fmt.Sprintf("L-%dW", n), func(d time.Time) bool { return isWorkdayNearest(d, lastOfMonth(d)-n) }},
	)
}

func someWeekday(r *rand.Rand) dayTerm {
	weekday, week := time.Weekday(r.IntN(7)), 1+r.IntN(5)
	name := weekday.String()[:3]
	return pick(r,
		dayTerm{"*", func(time.Time) bool { return true }},
		dayTerm{"?", func(time.Time) bool { return true }},
		dayTerm{name, func(d time.Time) bool { return d.Weekday() == weekday }},
		dayTerm{name + "L", func(d time.Time) bool {
			return d.Weekday() == weekday && d.AddDate(0, 0, 7).Month() != d.Month()
		}},
		dayTerm{fmt.Sprintf("%s#%d", name, week), func(d time.Time) bool {
			return d.Weekday() == weekday && (d.Day()+6)/7 == week
		}},
	)
}

func TestCronAgreesWithLeafingThroughTheCalendar(t *testing.T) {
	r := seeded()
	for range 150 {
		monthDay, weekday := someMonthDay(r), someWeekday(r)
		months := pick(r, upTo(13)[1:], []int{2}, []int{1, 4, 12})
		doc := spec.Schedule{
			Cron: fmt.Sprintf("0 0 12 %s %s %s", monthDay.text, asList(months), weekday.text),
			Zone: pick(r, "UTC", "Europe/Berlin", "Australia/Lord_Howe", "America/Santiago"),
		}
		zone, year := mustLoadZone(t, doc.Zone), pick(r, 2023, 2099, 2399)
		from, to := time.Date(year, 1, 1, 0, 0, 0, 0, zone), time.Date(year+3, 1, 1, 0, 0, 0, 0, zone)

		var want []time.Time
		for date := time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC); date.Year() < year+3; date = date.AddDate(0, 0, 1) {
			if slices.Contains(months, int(date.Month())) && weekday.matches(date) && monthDay.matches(date) {
				want = append(want, time.Date(date.Year(), date.Month(), date.Day(), 12, 0, 0, 0, zone))
			}
		}
		checkAgainst(t, r, doc, from, to, want)
	}
}

func TestFixedRateAgreesWithRepeatedAddition(t *testing.T) {
	r := seeded()
	for range 100 {
		interval := time.Duration(100+r.IntN(5000)) * time.Millisecond
		start := created.Add(time.Duration(r.IntN(60_000)-30_000) * time.Millisecond)
		end := start.Add(time.Duration(r.IntN(50))*interval + pick(r, 0, time.Millisecond, interval-1))
		doc := spec.Schedule{
			Every: spec.DurationOf(interval), Start: start.Format(time.RFC3339Nano), End: end.Format(time.RFC3339Nano),
		}
		var want []time.Time
		for slot := start; !slot.After(end); slot = slot.Add(interval) {
			want = append(want, slot)
		}
		checkAgainst(t, r, doc, start.Add(-time.Minute), end.Add(time.Minute), want)
	}
}
