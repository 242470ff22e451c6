package schedule_test

import (
	"regexp"
	"slices"
	"testing"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/schedule"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

func TestPreviewWarnsOfSurprisesAndOfNothingElse(t *testing.T) {
	const newYork = "America/New_York"
	for name, c := range map[string]struct {
		doc  spec.Schedule
		want []string // one pattern for each warning
	}{
		"a skipped time moves": {
			spec.Schedule{Cron: "0 30 2 * * *", Zone: newYork},
			[]string{"2026-03-08.*forward 1 hour, from 02:00 to 03:00.*skips 02:30.*once at 03:00"}},
		"a skipped time is lost by the wall clock": {
			spec.Schedule{Cron: "0 30 2 * * *", Zone: newYork, DST: "wall"},
			[]string{"2026-03-08.*skips 02:30.*does not fire.*dst: wall"}},
		"a repeated time fires once": {
			spec.Schedule{Cron: "0 30 1 * * *", Zone: newYork},
			[]string{"2026-11-01.*back 1 hour, from 02:00 to 01:00.*repeats 01:30.*first pass only"}},
		"all hours follow the wall clock": {
			spec.Schedule{Cron: "*/15 * * * *", Zone: newYork},
			[]string{"skips 4 times, starting with 02:00.*all 24 hours", "repeats 4 times.*fires twice"}},
		"the date is that of the repeated time": {
			spec.Schedule{Cron: "30 23 * * *", Zone: "America/Santiago"}, []string{"2026-04-04.*repeats 23:30"}},
		"a slot years ahead is covered": {
			spec.Schedule{Cron: "0 30 2 10 3 ? 2030", Zone: newYork}, []string{"2030-03-10"}},
		"decades of slots are summed up": {
			spec.Schedule{Cron: "0 30 2 * MAR SUN#2", Zone: newYork},
			[]string{"2026", "2027", "2028", "2029", "2030", "2031", "Later changes"}},
		"whole days drift": {
			spec.Schedule{Every: "1d", Zone: newYork}, []string{"2026-03-08.*time of day moves", "2026-11-01"}},
		"a Spring number": {
			utcCron("0 0 9 ? * 6#3"),
			[]string{"the 3rd Saturday of the month here, in the spring.*the 3rd Friday of the month in the quartz"}},
		"a Quartz range": {
			quartzCron("0 0 9 ? * 2-6"), []string{"Monday to Friday here.*Tuesday to Saturday in the spring"}},
		"a step through the week": {utcCron("0 0 9 * * */2"), []string{"Monday, Wednesday, Friday and Sunday here"}},

		"a time clear of the change":       {doc: spec.Schedule{Cron: "0 0 3 * * *", Zone: newYork}},
		"a day clear of the change":        {doc: spec.Schedule{Cron: "0 30 2 * * MON", Zone: newYork}},
		"an end before the change":         {doc: spec.Schedule{Cron: "30 2 * * *", Zone: newYork, End: "2026-03-08T00:00:00Z"}},
		"a zone with no changes":           {doc: spec.Schedule{Cron: "0 30 2 * * *", Zone: "Asia/Shanghai"}},
		"a short fixed rate":               {doc: spec.Schedule{Every: "5m", Zone: newYork}},
		"weekday names":                    {doc: utcCron("0 0 9 * * SUN-THU,FRI#3")},
		"a number that Quartz refuses":     {doc: utcCron("0 0 9 * * 0")},
		"five fields, which only Unix has": {doc: utcCron("0 9 * * 1-5")},
	} {
		_, _, warnings, err := schedule.Preview(c.doc, created, 10, tzdb.BuiltIn())
		matches := func(warning, pattern string) bool { return regexp.MustCompile(pattern).MatchString(warning) }
		if err != nil || !slices.EqualFunc(text.English(warnings), c.want, matches) {
			t.Errorf("%s: got %q, %v; want %q", name, warnings, err, c.want)
		}
	}
}
