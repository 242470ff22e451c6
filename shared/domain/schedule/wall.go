package schedule

import (
	"slices"
	"time"
)

// A wall time is what a zone's clocks show, held as a time in UTC.

// Wall returns what the clocks of t's zone show at t.
func Wall(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// Instants returns when the clocks of zone show wall, earliest first: never, once or twice.
func Instants(wall time.Time, zone *time.Location) (found []time.Time) {
	for _, days := range []int{-1, 1} {
		if t := underOffsetOf(days, wall, zone); Wall(t).Equal(wall) && !slices.ContainsFunc(found, t.Equal) {
			found = append(found, t)
		}
	}
	return found
}

// Reached returns when the clocks of zone first show wall, or jump past it. For midnight, that is the start of its day.
func Reached(wall time.Time, zone *time.Location) time.Time {
	if found := Instants(wall, zone); len(found) > 0 {
		return found[0]
	}
	beforeJump := underOffsetOf(1, wall, zone)
	return time.Unix(periodAt(zone, beforeJump.Unix()).end, 0).In(zone)
}

// underOffsetOf reads wall by the offset that zone has so many days later.
func underOffsetOf(days int, wall time.Time, zone *time.Location) time.Time {
	_, offset := wall.AddDate(0, 0, days).In(zone).Zone()
	return wall.Add(-time.Duration(offset) * time.Second).In(zone)
}
