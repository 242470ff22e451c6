package schedule

import (
	"errors"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/document"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/text"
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
			problems.Add(kind.String(), "schedule-two-kinds",
				"cannot be set together with %s; keep one of cron, every, delay and at", chosen)
		}
	}
	return chosen
}

var (
	onlyWithCron    = text.New("schedule-only-with-cron", "applies only to a schedule with cron; remove it")
	onlyIfRepeating = text.New("schedule-only-if-repeating", "applies only to a schedule with cron, every or delay; remove it")
)

// refuseStrayFields refuses what the kind would ignore, since its author
// expects it to have an effect.
func refuseStrayFields(doc spec.Schedule, kind Kind, problems *fault.Fields) {
	refuse := func(path, value string, cause text.Message) {
		if value != "" {
			problems.AddMessage(path, cause)
		}
	}
	if kind != Cron {
		refuse("dialect", doc.Dialect, onlyWithCron)
		refuse("dst", doc.DST, onlyWithCron)
	}
	if kind == Manual || kind == At {
		refuse("calendar", doc.Calendar, onlyIfRepeating)
		refuse("spread", string(doc.Spread), onlyIfRepeating)
		refuse("start", doc.Start, onlyIfRepeating)
		refuse("end", doc.End, onlyIfRepeating)
	}
}

func (s *Schedule) readZone(doc spec.Schedule, zones Zones, problems *fault.Fields) {
	switch {
	case doc.Zone != "":
		var err error
		s.zone, err = zones.Load(doc.Zone)
		problems.Nest("zone", err)
	case s.kind == Cron:
		problems.Add("zone", "schedule-cron-needs-zone", "is required with cron, as the host's zone is never used; %s", tzdb.Advice)
	case doc.Calendar != "" && s.kind != Manual && s.kind != At:
		problems.Add("zone", "schedule-calendar-needs-zone", "is required with a calendar, to say when a day begins; %s", tzdb.Advice)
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
		problems.Add("end", "schedule-ends-before-start", "%s is before start, %s", doc.End, doc.Start)
	}
}

func (s *Schedule) readCron(doc spec.Schedule, problems *fault.Fields) {
	if named, known := dialectNamed(doc.Dialect); known {
		var err error
		s.cron, err = parseCron(doc.Cron, named)
		problems.Nest("cron", err)
	} else {
		problems.Add("dialect", "cron-dialect-unknown", "%.40q is not a dialect; use spring, quartz or unix", doc.Dialect)
	}
	switch doc.DST {
	case "", "once":
		// A schedule that matches every hour means a steady rate, which a change of the clocks must not interrupt or bunch up.
		s.cron.once = s.cron.hours != allHours
	case "wall":
	default:
		problems.Add("dst", "dst-rule-unknown", "%.40q is not a daylight-saving rule; use once or wall", doc.DST)
	}
}

// parseInterval returns the milliseconds of an Every or a Delay.
func parseInterval(input spec.Duration, kind Kind) (int64, error) {
	interval, err := document.ParseDuration(input)
	switch {
	case err != nil:
		return 0, err
	case interval < minInterval:
		return 0, text.Errorf("schedule-interval-too-short", "%.40q is too short; the least is %s", input, minInterval)
	case interval%time.Millisecond == 0:
		return interval.Milliseconds(), nil
	case kind == Delay:
		return interval.Milliseconds() + 1, nil
	default:
		return 0, tooFine(string(input))
	}
}

// parseSlot returns the Unix milliseconds of a time that may become a slot.
func parseSlot(input string) (int64, error) {
	t, err := parseTime(input)
	if err != nil {
		return 0, err
	}
	if t.Nanosecond()%int(time.Millisecond) != 0 {
		return 0, tooFine(input)
	}
	return t.UnixMilli(), nil
}

func checkLength(input string, most int) error {
	if length := utf8.RuneCountInString(input); length > most {
		return text.Errorf("schedule-text-too-long", "has %d characters; the limit is %d", length, most)
	}
	return nil
}

func tooFine(input string) error {
	return text.Errorf("schedule-too-fine", "%.40q is finer than a millisecond; round it", input)
}

func parseTime(input string) (time.Time, error) {
	if err := checkLength(input, maxTimeLength); err != nil {
		return time.Time{}, err
	}
	normal := strings.ToUpper(strings.TrimSpace(input))
	t, err := time.ParseInLocation(time.RFC3339, normal, time.UTC)
	if err == nil {
		if t.Unix() < 0 || t.UnixMilli() > noEnd {
			return time.Time{}, text.Errorf("time-outside-years", "%.40q is outside the years 1970 to 9999", input)
		}
		return t, nil
	}
	if _, err := time.Parse(time.RFC3339, normal+"Z"); err == nil {
		return time.Time{}, text.Errorf("time-no-offset", "%.40q has no offset; end it with Z or one such as +08:00", input)
	}
	if cause, ok := errors.AsType[*time.ParseError](err); ok && strings.HasSuffix(cause.Message, "out of range") {
		return time.Time{}, text.Errorf("time-nonexistent", "%.40q does not exist: %s", input, outOfRange(cause))
	}
	return time.Time{}, text.Errorf("time-malformed", "%.40q is not an RFC 3339 time; write it like 2030-01-31T09:00:00+08:00", input)
}

// outOfRangeCauses are the causes that the standard library gives.
var outOfRangeCauses = []text.Message{
	text.New("time-month-out-of-range", "month out of range"),
	text.New("time-day-out-of-range", "day out of range"),
	text.New("time-hour-out-of-range", "hour out of range"),
	text.New("time-minute-out-of-range", "minute out of range"),
	text.New("time-second-out-of-range", "second out of range"),
	text.New("time-offset-hour-out-of-range", "time zone offset hour out of range"),
	text.New("time-offset-minute-out-of-range", "time zone offset minute out of range"),
}

func outOfRange(err *time.ParseError) text.Message {
	english := strings.TrimPrefix(err.Message, ": ")
	for _, cause := range outOfRangeCauses {
		if cause.Text == english {
			return cause
		}
	}
	return text.Plain(english)
}
