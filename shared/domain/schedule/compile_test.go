package schedule_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/schedule"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

type refusal struct {
	doc         spec.Schedule
	path, cause string
}

func (want refusal) check(t *testing.T, err error) {
	t.Helper()
	if err == nil {
		t.Errorf("%+v is accepted", want.doc)
		return
	}
	if got := fieldsOf(t, err); len(got) != 1 || got[0].Path != want.path || !strings.Contains(got[0].Cause, want.cause) {
		t.Errorf("%+v: error is %q, want %s: …%s…", want.doc, err, want.path, want.cause)
	}
}

func quartzCron(text string) spec.Schedule {
	return spec.Schedule{Cron: text, Zone: "UTC", Dialect: "quartz"}
}

func TestBadDocumentIsRefusedByField(t *testing.T) {
	const newYear = "2030-01-01T00:00:00Z"
	for _, want := range []refusal{
		{spec.Schedule{Cron: "@daily"}, "zone", "required with cron"},
		{spec.Schedule{Every: "1s", Zone: "Local"}, "zone", "depend on the host"},
		{spec.Schedule{Every: "1s", Delay: "1s"}, "delay", "together with every"},
		{spec.Schedule{Every: "1s", Dialect: "unix"}, "dialect", "only to a schedule with cron"},
		{spec.Schedule{Delay: "1s", DST: "wall"}, "dst", "only to a schedule with cron"},
		{spec.Schedule{Start: newYear}, "start", "cron, every or delay"},
		{spec.Schedule{At: newYear, End: newYear}, "end", "cron, every or delay"},
		{spec.Schedule{Cron: "@daily", Zone: "UTC", Dialect: "vixie"}, "dialect", "spring, quartz or unix"},
		{spec.Schedule{Cron: "@daily", Zone: "UTC", DST: "twice"}, "dst", "once or wall"},
		{spec.Schedule{Every: "1s", Start: newYear, End: "2029-01-01T00:00:00Z"}, "end", "before start"},
		{spec.Schedule{Every: "1s", End: "tomorrow"}, "end", "RFC 3339"},
		{spec.Schedule{Every: "30"}, "every", "no unit"},
		{spec.Schedule{Every: "99ms"}, "every", "the least is 100ms"},
		{spec.Schedule{Delay: "0s"}, "delay", "the least is 100ms"},
		{spec.Schedule{Every: "100.5ms"}, "every", "finer than a millisecond"},
		{spec.Schedule{Every: "1s", Start: "2030-01-01T00:00:00.0001Z"}, "start", "finer than a millisecond"},
		{spec.Schedule{At: "2030-01-01T00:00:00.0001Z"}, "at", "finer than a millisecond"},
		{spec.Schedule{At: "2030-01-01T00:00:00"}, "at", "no offset"},
		{spec.Schedule{At: "2030-02-30T00:00:00Z"}, "at", "day out of range"},
		{spec.Schedule{At: "0001-01-01T00:00:00Z"}, "at", "1970 to 9999"},
	} {
		_, err := schedule.Compile(want.doc, created, tzdb.BuiltIn())
		want.check(t, err)
	}
}

func TestOneRefusalNamesEveryWrongField(t *testing.T) {
	_, err := schedule.Compile(spec.Schedule{Cron: "soon", Zone: "CST", DST: "never", Start: "now"}, created, tzdb.BuiltIn())
	var paths []string
	for _, field := range fieldsOf(t, err) {
		paths = append(paths, field.Path)
	}
	if want := []string{"zone", "start", "cron", "dst"}; !slices.Equal(paths, want) {
		t.Errorf("the fields are %v, want %v", paths, want)
	}
}

func TestBadCronIsRefusedWithItsCause(t *testing.T) {
	for doc, cause := range map[spec.Schedule]string{
		utcCron(" \t"): "is blank",
		utcCron(strings.Repeat("0,", 500) + "0 * * * *"): "the limit is 1000",
		utcCron("TZ=UTC"):                "move it to the field zone",
		utcCron("CRON_TZ=UTC 0 0 * * *"): "move it to the field zone",
		utcCron("@every 5m"):             "use the field every",
		utcCron("@reboot"):               "is not a macro",
		utcCron("@daily 5"):              "is not a macro",
		utcCron("* * *"):                 "has 3 fields",
		quartzCron("* * * * *"):          "the quartz dialect takes 6 or 7",
		utcCron(", * * * *"):             `minute ",": the list has an empty entry`,
		utcCron("0 0 * * 1,,7"):          "empty entry",
		utcCron("*-5 * * * *"):           `minute "*-5"`,
		utcCron("+5 * * * *"):            `minute "+5"`,
		utcCron("0 24 * * *"):            `hour "24": "24" is not one of 0 to 23`,
		utcCron("0 22-2 * * *"):          "runs backwards",
		utcCron("0 0 * * 5-7/0"):         "a step of 1 or more",
		utcCron("0 0 L * *"):             "no L, W or #",
		utcCron("0 0 * * FRI#3"):         "no L, W or #",
		utcCron("0 0 * * WED-MON"):       "runs backwards",
		utcCron("0 0 0 1 JNA *"):         "1 to 12 or JAN to DEC",
		utcCron("? 0 0 * * *"):           "alone in a day field",
		utcCron("0 0 9- * * *"):          "a value is missing",
		utcCron("0 0 0 * * L"):           "L must follow a weekday",
		utcCron("0 0 0 * * MON#6"):       "# must be followed by 1 to 5",
		utcCron("0 0 0 L-31 * *"):        "up to 30",
		utcCron("0 0 0 1-5W * *"):        "W must follow one day",
		utcCron("0 0 0 1 1 ? 2200"):      "1970 to 2199",
		quartzCron("0 0 0 13 * FRI"):     "? in exactly one",
		quartzCron("0 0 0 ? * ?"):        "? in exactly one",
		quartzCron("0 */60 * * * ?"):     "cannot exceed 59",
		quartzCron("0 0 0 ? * 0"):        "1 to 7 or SUN to SAT",
	} {
		_, err := schedule.Compile(doc, created, tzdb.BuiltIn())
		refusal{doc, "cron", cause}.check(t, err)
	}
}

func TestSpellingsOfOneScheduleGiveTheSameSlots(t *testing.T) {
	for doc, plain := range map[spec.Schedule]string{
		utcCron("  0\t0  9 * jan  mon-fri\n"): "0 0 9 * 1 1,2,3,4,5",
		utcCron(" @Daily "):                   "0 0 0 * * *",
		quartzCron("@monthly"):                "0 0 0 1 * *",
		utcCron("0 9 * * sat-sun"):            "0 0 9 * * 0,6",
		utcCron("0 9 * * SUN-SUN"):            "0 0 9 * * 0",
		utcCron("0 9 * * 0-7"):                "0 0 9 * * *",
		utcCron("0 9 * * 1-7/2"):              "0 0 9 * * 0,1,3,5",
		utcCron("0 9 * * 2-7/2,7-7"):          "0 0 9 * * 0,2,4,6",
		utcCron("0 9 */10 * MON"):             "0 0 9 1,11,21,31 * MON",
		utcCron("0 9 ? * MON"):                "0 0 9 * * MON",
		utcCron("0 0 22-2 * * FRI-MON"):       "0 0 0,1,2,22,23 * * 0,1,5,6",
		utcCron("0 0 9 * * SAT-SUN"):          "0 0 9 * * 0,6",
		quartzCron("0 0 9 ? * L"):             "0 0 9 * * SAT",
		quartzCron("0 0 9 1 JAN/3 ?"):         "0 0 9 1 1,4,7,10 *",
	} {
		got, _, _, err := schedule.Preview(doc, created, 20, tzdb.BuiltIn())
		want, _, _, _ := schedule.Preview(utcCron(plain), created, 20, tzdb.BuiltIn())
		if err != nil || len(want) != 20 || !slices.Equal(got, want) {
			t.Errorf("%q gives %v, %v; want the slots of %q", doc.Cron, got, err, plain)
		}
	}
}

func TestScheduleWithNoSlotAheadCompilesButCannotFire(t *testing.T) {
	for _, want := range []refusal{
		{utcCron("0 0 0 30 2 *"), "cron", "the 30th of the month in February never comes"},
		{utcCron("0 0 0 29 2 ? 2027"), "cron", "in February in 2027 never comes"},
		{utcCron("0 0 0 1 1 ? 2020"), "cron", "in 2020 has passed"},
		{utcCron("0 0 0 1 1 ? 2026"), "cron", "in 2026 has passed"},
		{spec.Schedule{Cron: "0 0 0 1 1 ? 2027", Zone: "UTC", Start: "2028-01-01T00:00:00Z"}, "start", "after the last slot"},
		{spec.Schedule{Cron: "0 30 2 * MAR SUN#2", Zone: "America/New_York", DST: "wall"}, "dst", "clocks skip"},
		{spec.Schedule{At: "2026-01-15T10:00:00Z"}, "at", "2026-01-15T10:00:00Z is in the past"},
		{spec.Schedule{Every: "1h", End: "2026-01-15T10:30:00Z"}, "end", "before the next slot, 2026-01-15T11:00:00Z"},
		{spec.Schedule{Delay: "1h", End: "2020-01-01T00:00:00Z"}, "end", "before the next slot"},
	} {
		want.check(t, mustCompile(t, want.doc).CanFire(created))
		times, _, warnings, err := schedule.Preview(want.doc, created, 5, tzdb.BuiltIn())
		if err != nil || len(times) != 0 || !strings.Contains(fmt.Sprint(warnings), want.cause) {
			t.Errorf("%+v: preview is %v, %q, %v; want no times, and the cause", want.doc, times, warnings, err)
		}
	}
}
