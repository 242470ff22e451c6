// Package timeparse reads times as people type them. It reads neither the clock nor the host's zone.
package timeparse

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/width"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/schedule"
)

// Bias decides what a time of day without a date, or a date without a time, stands for.
type Bias int

const (
	// Past takes the latest such time of day, and the start of a date.
	Past Bias = iota
	// PeriodEnd is Past for the end of a period: it takes the last instant of a date.
	PeriodEnd
	// Future takes the next such time of day, and the start of a date.
	Future
)

// ErrNoZone is returned for a time that names no zone, if there is none to read it in.
var ErrNoZone = errors.New("names no zone")

var timePattern = regexp.MustCompile(`(?i)^` +
	`(?:(today|yesterday|tomorrow)|(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?)?` +
	`(?:(?:^|[T_]|,? |\b)(\d\d?)(?::(\d\d)(?::(\d\d)([.,]\d{1,9})?)?)? ?([ap]m)?)?` +
	`(?: ?(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)| ([a-z]\S*))?$`)

// The groups of timePattern.
const (
	dayWord = iota + 1
	year
	month
	day
	hour
	minute
	second
	fraction
	halfDay
	offset
	zoneName
)

// Parse returns the instant that text stands for. A time that names no zone is
// read in zone, which may be nil. The host's zone plays no part.
func Parse(text string, now time.Time, zone *time.Location, bias Bias, zones schedule.Zones) (time.Time, error) {
	// A Chinese keyboard gives full-width digits and colons.
	text = strings.Join(strings.Fields(width.Fold.String(text)), " ")
	if at, ok := parseRelative(text, now); ok {
		return at, nil
	}
	parts := timePattern.FindStringSubmatch(text)
	// A bare number could be an hour, a day or a duration.
	if parts == nil || parts[dayWord]+parts[year]+parts[hour] == "" || (parts[hour] != "" && parts[minute]+parts[halfDay] == "") {
		return time.Time{}, errors.New(`is not a time; write it like "2030-01-31 02:00", "yesterday 02:00", ` +
			`02:00, "3h ago" or 2030-01-31T02:00:00+08:00`)
	}
	zone, err := zoneOf(parts, zone, zones)
	if err != nil {
		return time.Time{}, err
	}
	date, err := dateOf(parts, now.In(zone))
	if err != nil {
		return time.Time{}, err
	}
	if parts[hour] == "" {
		if bias == PeriodEnd {
			return schedule.Reached(date.AddDate(0, 0, 1), zone).Add(-time.Microsecond), nil
		}
		return schedule.Reached(date, zone), nil
	}
	clock, err := clockOf(parts)
	if err != nil {
		return time.Time{}, err
	}
	wall := date.Add(clock)
	if parts[dayWord]+parts[year] == "" {
		switch ahead := wall.After(schedule.Wall(now.In(zone))); {
		case ahead && bias != Future:
			wall = wall.AddDate(0, 0, -1)
		case !ahead && bias == Future:
			wall = wall.AddDate(0, 0, 1)
		}
	}
	return uniqueInstant(wall, zone)
}

func parseRelative(text string, now time.Time) (time.Time, bool) {
	text = strings.ToLower(text)
	if text == "now" {
		return now, true
	}
	for _, form := range []struct {
		before, after string
		sign          time.Duration
	}{{"", " ago", -1}, {"-", "", -1}, {"in ", "", 1}, {"+", "", 1}} {
		rest, starts := strings.CutPrefix(text, form.before)
		rest, ends := strings.CutSuffix(rest, form.after)
		if span, err := spec.Duration(shortUnits(rest)).Parse(); starts && ends && err == nil && span > 0 {
			return now.Add(time.Duration(int64(form.sign) * int64(span))), true
		}
	}
	return time.Time{}, false
}

var longUnit = regexp.MustCompile(`(?:(d)ay|(h)our|(m)in(?:ute)?|(s)ec(?:ond)?)s?\b`)

// shortUnits turns "2 hours" into 2h.
func shortUnits(text string) string {
	return strings.ReplaceAll(longUnit.ReplaceAllString(text, "$1$2$3$4"), " ", "")
}

func zoneOf(parts []string, otherwise *time.Location, zones schedule.Zones) (*time.Location, error) {
	name := cmp.Or(strings.ToUpper(parts[offset]), parts[zoneName])
	switch {
	case name == "" && otherwise == nil:
		return nil, ErrNoZone
	case name == "":
		return otherwise, nil
	case name == "Z" || name == "UTC" || name == "GMT":
		return time.UTC, nil
	case parts[offset] != "":
		name = name[:3] + ":" + cmp.Or(strings.TrimPrefix(name[3:], ":"), "00")
	}
	zone, err := zones.Load(name)
	if err != nil {
		return nil, fmt.Errorf("has no valid zone: %w", err)
	}
	return zone, nil
}

// number parses digits that the pattern has matched. An empty group is zero.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func dateOf(parts []string, now time.Time) (time.Time, error) {
	if parts[year] == "" {
		days := map[string]int{"yesterday": -1, "tomorrow": 1}[strings.ToLower(parts[dayWord])]
		return time.Date(now.Year(), now.Month(), now.Day()+days, 0, 0, 0, 0, time.UTC), nil
	}
	date := time.Date(number(parts[year]), time.Month(number(parts[month])), number(parts[day]), 0, 0, 0, 0, time.UTC)
	// The zero time would mean that none was given.
	if date.Day() != number(parts[day]) || int(date.Month()) != number(parts[month]) || date.Year() < 1970 {
		return date, errors.New("has no valid date; write year, month and day, from 1970 on")
	}
	return date, nil
}

func clockOf(parts []string) (time.Duration, error) {
	h, m, s := number(parts[hour]), number(parts[minute]), number(parts[second])
	half := strings.ToLower(parts[halfDay])
	if h > 23 || m > 59 || s > 59 || (half != "" && (h < 1 || h > 12)) {
		return 0, errors.New("has no valid time of day")
	}
	if half != "" {
		h = h%12 + map[string]int{"pm": 12}[half]
	}
	nanoseconds := number((strings.TrimLeft(parts[fraction], ".,") + "000000000")[:9])
	return time.Duration(h*3600+m*60+s)*time.Second + time.Duration(nanoseconds), nil
}

// uniqueInstant refuses a time that the clocks of zone skip or show twice.
func uniqueInstant(wall time.Time, zone *time.Location) (time.Time, error) {
	switch found := schedule.Instants(wall, zone); len(found) {
	case 0:
		return time.Time{}, fmt.Errorf("does not exist in %s, whose clocks jump to %s", zone,
			schedule.Reached(wall, zone).Format(time.RFC3339))
	case 1:
		return found[0], nil
	default:
		return time.Time{}, fmt.Errorf("comes twice in %s; write %s or %s", zone, found[0].Format(time.RFC3339),
			found[1].Format(time.RFC3339))
	}
}
