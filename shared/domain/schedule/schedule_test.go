package schedule_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/schedule"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

// created is a Thursday.
var created = time.Date(2026, 1, 15, 10, 0, 0, 0, time.UTC)

func at(t testing.TB, text string) time.Time {
	t.Helper()
	parsed, err := time.Parse(time.RFC3339, text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func utcCron(text string) spec.Schedule { return spec.Schedule{Cron: text, Zone: "UTC"} }

func mustCompile(t testing.TB, doc spec.Schedule) schedule.Schedule {
	t.Helper()
	s, err := schedule.Compile(doc, created, tzdb.BuiltIn())
	if err != nil {
		t.Fatalf("%+v: %v", doc, err)
	}
	return s
}

func mustLoadZone(t testing.TB, name string) *time.Location {
	t.Helper()
	zone, err := tzdb.BuiltIn().Load(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func fieldsOf(t testing.TB, err error) []fault.Field {
	t.Helper()
	refusal, ok := errors.AsType[*fault.Error](err)
	if !ok || refusal.Kind != fault.Invalid {
		t.Fatalf("error is %v, want an invalid fault", err)
	}
	return refusal.Fields
}

func format(times []time.Time) string {
	var texts []string
	for _, slot := range times {
		texts = append(texts, slot.Format(time.RFC3339Nano))
	}
	return strings.Join(texts, " ")
}

func TestEachKindGivesItsSlots(t *testing.T) {
	after := created.Add(700*time.Millisecond + time.Microsecond)
	for name, c := range map[string]struct {
		doc  spec.Schedule
		want string
	}{
		"manual has none": {spec.Schedule{Zone: "Asia/Tokyo"}, ""},
		"every counts from the second of creation": {
			spec.Schedule{Every: "90s"}, "2026-01-15T10:01:30Z 2026-01-15T10:03:00Z"},
		"every has a slot at start": {
			spec.Schedule{Every: "1d", Start: "2026-02-01T08:00:00+08:00"}, "2026-02-01T00:00:00Z 2026-02-02T00:00:00Z"},
		"every keeps the phase of a past start": {
			spec.Schedule{Every: "PT7H", Start: "1970-01-01T00:00:00Z"}, "2026-01-15T14:00:00Z 2026-01-15T21:00:00Z"},
		"delay rounds up": {
			spec.Schedule{Delay: "1s"}, "2026-01-15T10:00:01.701Z 2026-01-15T10:00:02.701Z"},
		"delay takes a start that is nearer than the delay": {
			spec.Schedule{Delay: "1h", Start: "2026-01-15T10:00:01Z"}, "2026-01-15T10:00:01Z 2026-01-15T11:00:01Z"},
		"delay stops at end": {
			spec.Schedule{Delay: "1h", End: "2026-01-15T12:00:00Z"}, "2026-01-15T11:00:00.701Z"},
		"at fires once":         {spec.Schedule{At: "2026-03-01T09:00:00.25+08:00"}, "2026-03-01T01:00:00.25Z"},
		"at in the past is not": {spec.Schedule{At: "2026-01-15T10:00:00Z"}, ""},
		"cron includes start and end": {
			spec.Schedule{Cron: "@daily", Zone: "UTC", Start: "2026-02-01T00:00:00Z", End: "2026-02-01T00:00:00Z"},
			"2026-02-01T00:00:00Z"},
		"cron skips a century without a leap day": {
			spec.Schedule{Cron: "0 0 0 29 2 *", Zone: "UTC", Start: "2096-01-01T00:00:00Z"},
			"2096-02-29T00:00:00Z 2104-02-29T00:00:00Z"},
		"cron waits forty years for a leap Sunday": {
			spec.Schedule{Cron: "0 0 0 29 2 SUN", Zone: "Europe/London", Start: "2088-01-01T00:00:00Z"},
			"2088-02-29T00:00:00Z 2128-02-29T00:00:00Z"},
		"cron ends with the year 9999": {
			spec.Schedule{Cron: "@daily", Zone: "Europe/London", Start: "9999-12-31T00:00:00Z"}, "9999-12-31T00:00:00Z"},
		"cron has its very last slot on a second pass": {
			spec.Schedule{Cron: "0 30 1 1 11 ? 2026", Zone: "America/New_York", DST: "wall"},
			"2026-11-01T05:30:00Z 2026-11-01T06:30:00Z"},
	} {
		times, _, warnings, err := schedule.Preview(c.doc, after, 2, tzdb.BuiltIn())
		if got := format(times); got != c.want || err != nil || times == nil || warnings == nil {
			t.Errorf("%s: got %#v, %#v, %v; want %q", name, got, warnings, err, c.want)
		}
	}
}

func TestCreationIsNotASlot(t *testing.T) {
	got := mustCompile(t, spec.Schedule{Every: "1m"}).Next(created.Add(-time.Hour))
	if want := created.Add(time.Minute); !got.Equal(want) {
		t.Errorf("the first slot is %s, want %s", got, want)
	}
}

func TestCompileReportsKindAndZone(t *testing.T) {
	for kind, doc := range map[schedule.Kind]spec.Schedule{
		schedule.Manual: {Zone: "Asia/Tokyo"},
		schedule.Cron:   {Cron: "@daily", Zone: "UTC+8"},
		schedule.Every:  {Every: "1s", Zone: "UTC"},
		schedule.Delay:  {Delay: "1s", Zone: "+05:30"},
		schedule.At:     {At: "2030-01-01T00:00:00Z", Zone: "Z"},
	} {
		if s := mustCompile(t, doc); s.Kind() != kind || s.Zone().String() != doc.Zone {
			t.Errorf("%+v is %s in %s, want %s", doc, s.Kind(), s.Zone(), kind)
		}
	}
}

func TestZeroScheduleIsManualInUTC(t *testing.T) {
	var s schedule.Schedule
	count, _ := s.Span(created, created)
	if s.Kind() != schedule.Manual || s.Zone() != time.UTC || !s.Next(created).IsZero() || count != 0 ||
		s.Latest(created, created, 1) != nil || s.CanFire(created) != nil || s.Warnings(nil, created) != nil {
		t.Errorf("the zero Schedule is %s in %s, or has slots or complaints", s.Kind(), s.Zone())
	}
}

func TestCursorIsTheOnlySlotOfDelayAndAt(t *testing.T) {
	for _, doc := range []spec.Schedule{{Delay: "1s"}, {At: created.Format(time.RFC3339)}} {
		s, to := mustCompile(t, doc), created.Add(time.Hour)
		count, last := s.Span(created, to)
		if latest := s.Latest(created, to, 5); count != 1 || !last.Equal(created) || !slices.Equal(latest, []time.Time{created}) {
			t.Errorf("%+v: Span = %d, %s and Latest = %v; want the cursor alone", doc, count, last, latest)
		}
	}
}

func TestCursorStaysASlotWhenTheRuleNoLongerGivesIt(t *testing.T) {
	s, to := mustCompile(t, utcCron("0 0 11 * * *")), created.Add(2*time.Hour)
	count, _ := s.Span(created, to)
	if got, want := format(s.Latest(created, to, 5)), "2026-01-15T10:00:00Z 2026-01-15T11:00:00Z"; got != want || count != 2 {
		t.Errorf("got %d slots, %s; want %s", count, got, want)
	}
}

func TestSpanCountsEverySecondOfACentury(t *testing.T) {
	s, to := mustCompile(t, spec.Schedule{Cron: "* * * * * *", Zone: "Australia/Lord_Howe"}), created.AddDate(100, 0, 0)
	if count, last := s.Span(created, to); count != to.Unix()-created.Unix()+1 || !last.Equal(to) {
		t.Errorf("Span = %d, %s; want every second up to %s", count, last, to)
	}
}

func TestScheduleIsSmallAndNextDoesNotAllocate(t *testing.T) {
	if size := unsafe.Sizeof(schedule.Schedule{}); size > 144 {
		t.Errorf("a Schedule takes %d bytes, want at most 144", size)
	}
	for name, doc := range commonSchedules {
		s := mustCompile(t, doc)
		if allocations := testing.AllocsPerRun(10, func() { s.Next(created) }); allocations != 0 {
			t.Errorf("%s: Next allocates %v times", name, allocations)
		}
	}
}

var commonSchedules = map[string]spec.Schedule{
	"every":          {Every: "5s"},
	"each-second":    {Cron: "* * * * * *", Zone: "UTC"},
	"daily":          {Cron: "0 0 2 * * *", Zone: "Asia/Shanghai"},
	"unix-weekdays":  {Cron: "30 9 * * 1-5", Zone: "America/New_York"},
	"quartz-monthly": {Cron: "0 0 18 LW * ? *", Zone: "Europe/Berlin"},
}

func BenchmarkNext(b *testing.B) {
	// Years ahead is the slow case: a Location caches only the present offset.
	after := created.AddDate(20, 0, 0)
	for name, doc := range commonSchedules {
		b.Run(name, func(b *testing.B) {
			s := mustCompile(b, doc)
			for b.Loop() {
				s.Next(after)
			}
		})
	}
}

func BenchmarkCompile(b *testing.B) {
	for name, doc := range commonSchedules {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := schedule.Compile(doc, created, tzdb.BuiltIn()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkSpan(b *testing.B) {
	s := mustCompile(b, spec.Schedule{Cron: "* * * * * *", Zone: "America/New_York"})
	for name, length := range map[string]time.Duration{
		"on-time": 5 * time.Millisecond, "minute": time.Minute, "decade": 3652 * 24 * time.Hour,
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				s.Span(created, created.Add(length))
			}
		})
	}
}
