package tzdb

import (
	"bytes"
	"sync"
	"time"
)

// horizon is later than every transition that IANA lists one by one. Yearly rules repeat from then on.
var horizon = time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)

// ChangesFrom returns the zones that keep another time than they did in former, at any instant
// from the start of that release's year. They are sorted, and must not be changed.
func (d *Data) ChangesFrom(former *Data) []string {
	compare, _ := d.changes.LoadOrStore(former.Release, sync.OnceValue(func() (names []string) {
		from := time.Date(min(former.Date.Year(), d.Date.Year()), time.January, 1, 0, 0, 0, 0, time.UTC)
		for _, name := range former.Names() {
			if _, differs := d.FirstDifference(former, name, from); differs {
				names = append(names, name)
			}
		}
		return names
	}))
	return compare.(func() []string)()
}

// FirstDifference returns the first instant, at or after from, at which a zone's offset is not what it was in former.
func (d *Data) FirstDifference(former *Data, name string, from time.Time) (time.Time, bool) {
	oldFile, _ := readFile(former.files, name) // If either is missing, Load says so.
	newFile, _ := readFile(d.files, name)
	if bytes.Equal(oldFile, newFile) {
		return time.Time{}, false
	}
	was, oldErr := former.Load(name)
	is, newErr := d.Load(name)
	if oldErr != nil || newErr != nil {
		return time.Time{}, false
	}
	for at := from; at.Before(horizon); {
		if offsetAt(was, at) != offsetAt(is, at) {
			return at.UTC(), true
		}
		oldNext, newNext := nextTransition(was, at), nextTransition(is, at)
		at = oldNext
		if newNext.Before(oldNext) {
			at = newNext
		}
	}
	return time.Time{}, false
}

func offsetAt(zone *time.Location, at time.Time) int {
	_, offset := at.In(zone).Zone()
	return offset
}

// nextTransition returns a later instant before which the zone's offset stays as it is at that one.
func nextTransition(zone *time.Location, at time.Time) time.Time {
	_, end := at.In(zone).ZoneBounds()
	switch {
	case end.IsZero():
		return horizon
	case !end.After(at):
		// Under a yearly rule, ZoneBounds ends a period 365 days into each year, even on the last day of a leap year.
		return at.Add(24 * time.Hour)
	default:
		return end
	}
}
