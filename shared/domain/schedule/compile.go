package schedule

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

const (
	// minInterval keeps one job from flooding its shard with commits.
	minInterval = 100 * time.Millisecond
	// The limits of an expression and of a time, in characters.
	maxCronLength = 1000
	maxTimeLength = 64
)

// Zones gives a zone by its name. A tzdb.Data does.
type Zones interface {
	Load(name string) (*time.Location, error)
}

// Compile checks doc and returns its schedule. Created is when the job was
// created, from which a fixed rate without a start is counted.
//
// The error is a fault that names every wrong field, by its path within the
// schedule. A schedule without slots compiles, since a stored job that has run
// out must still load; CanFire is the check for a new one.
func Compile(doc spec.Schedule, created time.Time, zones Zones) (Schedule, error) {
	var problems fault.Fields
	s := Schedule{kind: kindOf(doc, &problems), start: noStart, end: noEnd}
	refuseStrayFields(doc, s.kind, &problems)
	s.readZone(doc, zones, &problems)
	s.readBounds(doc, &problems)

	var err error
	switch s.kind {
	case Cron:
		s.readCron(doc, &problems)
	case Every:
		s.interval, err = parseInterval(doc.Every, Every)
		s.first = s.start
		if s.start == noStart {
			s.first = created.Unix()*1000 + s.interval
		}
	case Delay:
		s.interval, err = parseInterval(doc.Delay, Delay)
	case At:
		s.first, err = parseSlot(doc.At)
	case Manual:
	}
	problems.Nest(s.kind.String(), err)

	if err := problems.Err(); err != nil {
		return Schedule{}, err
	}
	return s, nil
}

// kindOf returns the first kind that doc states, and refuses any other.
func kindOf(doc spec.Schedule, problems *fault.Fields) Kind {
	chosen := Manual
	stated := [...]bool{Cron: doc.Cron != "", Every: doc.Every != "", Delay: doc.Delay != "", At: doc.At != ""}
	for kind := Cron; kind <= At; kind++ {
		switch {
		case !stated[kind]:
		case chosen == Manual:
			chosen = kind
		default:
			problems.Add(kind.String(), "", "cannot be set together with %s; keep one of cron, every, delay and at", chosen)
		}
	}
	return chosen
}

// refuseStrayFields refuses what the kind would ignore, since its author
// expects it to have an effect.
func refuseStrayFields(doc spec.Schedule, kind Kind, problems *fault.Fields) {
	refuse := func(path, value, kinds string) {
		if value != "" {
			problems.Add(path, "", "applies only to a schedule with %s; remove it", kinds)
		}
	}
	if kind != Cron {
		refuse("dialect", doc.Dialect, "cron")
		refuse("dst", doc.DST, "cron")
	}
	if kind == Manual || kind == At {
		refuse("calendar", doc.Calendar, "cron, every or delay")
		refuse("spread", string(doc.Spread), "cron, every or delay")
		refuse("start", doc.Start, "cron, every or delay")
		refuse("end", doc.End, "cron, every or delay")
	}
}

func (s *Schedule) readZone(doc spec.Schedule, zones Zones, problems *fault.Fields) {
	switch {
	case doc.Zone != "":
		var err error
		s.zone, err = zones.Load(doc.Zone)
		problems.Nest("zone", err)
	case s.kind == Cron:
		problems.Add("zone", "", "is required with cron, as the host's zone is never used; %s", tzdb.Advice)
	case doc.Calendar != "" && s.kind != Manual && s.kind != At:
		problems.Add("zone", "", "is required with a calendar, to say when a day begins; %s", tzdb.Advice)
	}
}

func (s *Schedule) readBounds(doc spec.Schedule, problems *fault.Fields) {
	if s.kind == Manual || s.kind == At {
		return
	}
	if doc.Start != "" {
		var err error
		s.start, err = parseSlot(doc.Start)
		problems.Nest("start", err)
	}
	if doc.End == "" {
		return
	}
	end, err := parseTime(doc.End)
	problems.Nest("end", err)
	// An end is never a slot itself, so a finer one is simply rounded down.
	s.end = end.UnixMilli()
	if err == nil && s.end < s.start {
		problems.Add("end", "", "%s is before start, %s", doc.End, doc.Start)
	}
}

func (s *Schedule) readCron(doc spec.Schedule, problems *fault.Fields) {
	if named, known := dialectNamed(doc.Dialect); known {
		var err error
		s.cron, err = parseCron(doc.Cron, named)
		problems.Nest("cron", err)
	} else {
		problems.Add("dialect", "", "%.40q is not a dialect; use spring, quartz or unix", doc.Dialect)
	}
	switch doc.DST {
	case "", "once":
		// A schedule that matches every hour means a steady rate, which a change of the clocks must not interrupt or bunch up.
		s.cron.once = s.cron.hours != allHours
	case "wall":
	default:
		problems.Add("dst", "", "%.40q is not a daylight-saving rule; use once or wall", doc.DST)
	}
}

// parseInterval returns the milliseconds of an Every or a Delay.
func parseInterval(text spec.Duration, kind Kind) (int64, error) {
	interval, err := text.Parse()
	switch {
	case err != nil:
		return 0, err
	case interval < minInterval:
		return 0, fmt.Errorf("%.40q is too short; the least is %s", text, minInterval)
	case interval%time.Millisecond == 0:
		return interval.Milliseconds(), nil
	case kind == Delay:
		return interval.Milliseconds() + 1, nil
	default:
		return 0, tooFine(string(text))
	}
}

// parseSlot returns the Unix milliseconds of a time that may become a slot.
func parseSlot(text string) (int64, error) {
	t, err := parseTime(text)
	if err != nil {
		return 0, err
	}
	if t.Nanosecond()%int(time.Millisecond) != 0 {
		return 0, tooFine(text)
	}
	return t.UnixMilli(), nil
}

func checkLength(text string, most int) error {
	if length := utf8.RuneCountInString(text); length > most {
		return fmt.Errorf("has %d characters; the limit is %d", length, most)
	}
	return nil
}

func tooFine(text string) error {
	return fmt.Errorf("%.40q is finer than a millisecond; round it", text)
}

func parseTime(text string) (time.Time, error) {
	if err := checkLength(text, maxTimeLength); err != nil {
		return time.Time{}, err
	}
	normal := strings.ToUpper(strings.TrimSpace(text))
	t, err := time.ParseInLocation(time.RFC3339, normal, time.UTC)
	if err == nil {
		if t.Unix() < 0 || t.UnixMilli() > noEnd {
			return time.Time{}, fmt.Errorf("%.40q is outside the years 1970 to 9999", text)
		}
		return t, nil
	}
	if _, err := time.Parse(time.RFC3339, normal+"Z"); err == nil {
		return time.Time{}, fmt.Errorf("%.40q has no offset; end it with Z or one such as +08:00", text)
	}
	if cause, ok := errors.AsType[*time.ParseError](err); ok && strings.HasSuffix(cause.Message, "out of range") {
		return time.Time{}, fmt.Errorf("%.40q does not exist%s", text, cause.Message)
	}
	return time.Time{}, fmt.Errorf("%.40q is not an RFC 3339 time; write it like 2030-01-31T09:00:00+08:00", text)
}
