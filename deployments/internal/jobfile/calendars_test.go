package jobfile_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/deployments/internal/jobfile"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

func TestDatesAndItemNumbersNeedNoQuotes(t *testing.T) {
	contents, err := jobfile.Read("jobs.yaml", strings.NewReader(oneJob+
		"    dispatch: {mode: sharding, items: 2, itemParams: {0: Beijing, 1: 021}}\n"+
		"calendars:\n  - name: cn\n    excluded: [2030-01-01, 2030-02-02..2030-02-08]\n    working:\n      - 2030-2-9\n"))
	if err != nil || contents.Check(now, tzdb.BuiltIn()) != nil {
		t.Fatal(err, contents.Check(now, tzdb.BuiltIn()))
	}
	if c := contents.Calendars[0]; !slices.Equal(slices.Concat(c.Excluded, c.Working), []string{"2030-01-01", "2030-02-02..2030-02-08", "2030-2-9"}) {
		t.Errorf("got %+v", c.Calendar)
	}
	if got := contents.Jobs[0].Dispatch.ItemParams; !maps.Equal(got, map[string]string{"0": "Beijing", "1": "021"}) {
		t.Errorf("got %v", got)
	}
}

func TestAMistakeInACalendarHasItsLine(t *testing.T) {
	for source, want := range map[string]string{
		"calendar: []\n":                         `:1: calendar: unknown key; did you mean "calendars"?`,
		"calendars:\n  name: a\n":                ":1: calendars: must be a list",
		"calendars:\n  - a\n":                    ":2: calendars[0]: must be a calendar",
		"calendars:\n  - weekend: [sat]\n":       ":2: calendars[0].name: is required",
		"calendars:\n  - name: a\n  - name: a\n": `:3: calendars[1].name: "a" is also the name of the calendar at jobs.yaml:2`,
		"calendars:\n  - name: a\n    excluded:\n      - 2030-01-01\n      - 2030-02-30\n": ":5: calendars[0].excluded[1]: ",
	} {
		if _, err := read(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", source, err, want)
		}
	}
}
