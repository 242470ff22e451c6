// Package calendar says which days are excluded. It only takes slots away: a job
// runs on an extra working day only if its schedule has a slot there.
package calendar

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/schedule"
	"github.com/hotaru/hotaru/shared/domain/text"
)

const (
	// MaxDays bounds the days that one calendar lists.
	MaxDays = 10_000
	// searchDays bounds the search for a slot that is not excluded.
	searchDays = 2 * MaxDays
	// maxRangeLength is in bytes, with any spaces.
	maxRangeLength = 64
)

// Calendar is immutable. The nil calendar excludes nothing.
type Calendar struct {
	weekend [7]bool
	// listed says of the days that the document names whether each is excluded.
	listed map[day]bool
}

// Set maps names to calendars.
type Set map[string]*Calendar

// NotFound returns the fault for a calendar that does not exist.
func NotFound(name string) error {
	return fault.New(fault.NotFound, "calendar-not-found", "there is no calendar %.256q", name)
}

// day counts days from 1970-01-01.
type day int32

const dayLength = 24 * 60 * 60

func dayOf(local time.Time) day {
	year, month, date := local.Date()
	return day(time.Date(year, month, date, 0, 0, 0, 0, time.UTC).Unix() / dayLength)
}

func (d day) date() time.Time { return time.Unix(int64(d)*dayLength, 0).UTC() }

// Compile checks the days of doc, and returns a fault that names every bad one.
func Compile(doc spec.Calendar) (*Calendar, error) {
	var faults fault.Fields
	c := &Calendar{listed: map[day]bool{}}
	for i, name := range doc.Weekend {
		if i == len(c.weekend) {
			faults.AddMessage("weekend", fault.TooMany(len(doc.Weekend), len(c.weekend)))
			break
		}
		weekday, ok := parseWeekday(name)
		if !ok {
			faults.Add(fmt.Sprintf("weekend[%d]", i), "calendar-bad-weekday",
				"%.32q is not a day of the week, such as saturday or sat", name)
		}
		c.weekend[weekday] = true
	}
	budget := MaxDays
	list := func(field string, ranges []string, excluded bool) {
		for i, input := range ranges {
			first, last, err := parseRange(input)
			budget -= int(last-first) + 1
			if budget < 0 {
				faults.Add(field, "calendar-too-many-days", "a calendar may list %d days at most", MaxDays)
				return
			}
			faults.Nest(fmt.Sprintf("%s[%d]", field, i), err)
			for d := first; d <= last; d++ {
				c.listed[d] = excluded
			}
		}
	}
	list("excluded", doc.Excluded, true)
	list("working", doc.Working, false)
	if err := faults.Err(); err != nil {
		return nil, err
	}
	return c, nil
}

func parseWeekday(name string) (time.Weekday, bool) {
	for weekday := time.Sunday; weekday <= time.Saturday; weekday++ {
		if full := weekday.String(); strings.EqualFold(name, full) || strings.EqualFold(name, full[:3]) {
			return weekday, true
		}
	}
	return 0, false
}

func parseRange(input string) (first, last day, err error) {
	head, tail, isRange := strings.Cut(input, "..")
	if !isRange {
		tail = head
	}
	from, fromErr := time.Parse("2006-1-2", strings.TrimSpace(head))
	to, toErr := time.Parse("2006-1-2", strings.TrimSpace(tail))
	switch {
	case fromErr != nil || toErr != nil || len(input) > maxRangeLength:
		return 0, 0, text.Errorf("calendar-bad-day", "%.48q is not a day like 2027-02-05, or a range like 2027-02-05..2027-02-12", input)
	case to.Before(from):
		return 0, 0, text.Errorf("calendar-range-backwards", "%q ends before it begins", input)
	}
	return dayOf(from), dayOf(to), nil
}

// Excludes reports whether the day that local has in its own zone is excluded.
func (c *Calendar) Excludes(local time.Time) bool {
	if c == nil {
		return false
	}
	if excluded, listed := c.listed[dayOf(local)]; listed {
		return excluded
	}
	return c.weekend[local.Weekday()]
}

// endOfDay returns the last instant before the local date changes.
func endOfDay(local time.Time) time.Time {
	for today := dayOf(local); dayOf(local) == today; {
		// Compute midnight at the present offset, since in some zones a change of offset skips it.
		_, offset := local.Zone()
		next := (today + 1).date().Add(-time.Duration(offset) * time.Second).In(local.Location())
		if _, change := local.ZoneBounds(); !change.IsZero() && change.After(local) && change.Before(next) {
			next = change
		}
		local = next
	}
	return local.Add(-1)
}

// Stretch is a run of a schedule's slots that are all excluded, or none.
type Stretch struct {
	// First is a slot. To is no earlier than the last.
	First, To time.Time
	Excluded  bool
}

// Split returns the slots from first, which is one, up to to, oldest first.
func (c *Calendar) Split(s schedule.Schedule, first, to time.Time) []Stretch {
	if c == nil || s.Kind() == schedule.Delay {
		return []Stretch{{First: first, To: to, Excluded: c.Excludes(first.In(s.Zone()))}}
	}
	var stretches []Stretch
	for slot := first; !slot.IsZero() && !slot.After(to); {
		local := slot.In(s.Zone())
		if excluded := c.Excludes(local); len(stretches) == 0 || stretches[len(stretches)-1].Excluded != excluded {
			stretches = append(stretches, Stretch{First: slot, Excluded: excluded})
		}
		end := slices.MinFunc([]time.Time{endOfDay(local).UTC(), to}, time.Time.Compare)
		stretches[len(stretches)-1].To, slot = end, s.Next(end)
	}
	return stretches
}

// FirstFrom returns slot if it is not excluded, and else the next that is not, or zero.
func (c *Calendar) FirstFrom(s schedule.Schedule, slot time.Time) time.Time {
	for range searchDays {
		local := slot.In(s.Zone())
		if slot.IsZero() || !c.Excludes(local) {
			return slot
		}
		slot = s.Next(endOfDay(local))
	}
	return time.Time{}
}

// Warnings says what the author of a job with this schedule may not expect.
func (c *Calendar) Warnings(s schedule.Schedule, now time.Time) []text.Message {
	if next := s.Next(now); !next.IsZero() && c.FirstFrom(s, next).IsZero() {
		return []text.Message{text.New("calendar-excludes-all", "The calendar excludes every slot that lies ahead.")}
	}
	hasSlot := func(d day) bool {
		year, month, date := d.date().Date()
		slot := s.Next(endOfDay(time.Date(year, month, date-1, 12, 0, 0, 0, s.Zone())))
		return !slot.IsZero() && dayOf(slot.In(s.Zone())) == d
	}
	for d, today := dayOf(now), dayOf(now); c != nil && s.Kind() == schedule.Cron && d < today+366; d++ {
		// A schedule for every weekday was surely meant for the extra working days too.
		if excluded, listed := c.listed[d]; listed && !excluded && !hasSlot(d) && hasSlot(d+3) && hasSlot(d+4) {
			return []text.Message{text.New("calendar-working-day-unmatched",
				"The schedule has no slot on the extra working day %s. A calendar only takes slots away: "+
					"let the schedule match every day, and the calendar's weekend exclude the others.", d.date().Format(time.DateOnly))}
		}
	}
	return nil
}
