package console

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

func zoneNamed(t *testing.T, name string) *time.Location {
	t.Helper()
	zone, err := tzdb.BuiltIn().Load(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func TestATimeIsShownInTheChosenZoneAndNamesIt(t *testing.T) {
	r, at := requestIn("en"), time.Date(2030, 1, 1, 18, 0, 0, 0, time.UTC)
	r.viewerZone = zoneNamed(t, "Europe/Berlin")
	for _, c := range []struct{ zones, job, want string }{
		{"job", "Asia/Shanghai", "2030-01-02 02:00:00 Asia/Shanghai"},
		{"job", "", "2030-01-01 19:00:00 Europe/Berlin"},
		{"viewer", "Asia/Shanghai", "2030-01-01 19:00:00 Europe/Berlin"},
		{"utc", "Asia/Shanghai", "2030-01-01 18:00:00 UTC"},
	} {
		r.Zones = c.zones
		if r.FormatTime(at, c.job) != c.want {
			t.Errorf("%+v: got %s", c, r.FormatTime(at, c.job))
		}
	}
}

func TestAWallTimeThatComesTwiceShowsItsOffset(t *testing.T) {
	for hour, want := range map[int]string{4: "00:30:00", 5: "01:30:00 -04:00", 6: "01:30:00 -05:00", 7: "02:30:00"} {
		if got := requestIn("en").FormatTime(time.Date(2027, 11, 7, hour, 30, 0, 0, time.UTC), "America/New_York"); got != "2027-11-07 "+want+" America/New_York" {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestATypedTimeIsNeverGuessed(t *testing.T) {
	for typed, want := range map[string]string{
		"2030-07-01T02:30":          "2030-07-01T00:30:00Z",
		"2030-03-31T03:00:05":       "2030-03-31T01:00:05Z",
		"2030-10-27T02:30:00+01:00": "2030-10-27T01:30:00Z",
		"2030-03-31T02:30":          "does not exist",
		"2030-10-27T02:30":          "comes twice",
		"0001-01-01T00:00:00Z":      "between 1970",
		"9999-12-31T23:00:00-08:00": "between 1970",
		"tomorrow":                  "is not a date",
	} {
		if at, err := parseTime(typed, zoneNamed(t, "Europe/Berlin")); formatInstant(at) != want && !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %s, %v", typed, at, err)
		}
	}
}

func TestTheCellsOfAViewCoverItOnDaysWhenTheClocksChange(t *testing.T) {
	for _, c := range []struct {
		zone, at string
		view     span
		cells    int
	}{
		{"Europe/Berlin", "2030-03-31T12:00:00Z", daySpan, 23},
		{"Europe/Berlin", "2030-10-27T12:00:00Z", daySpan, 25},
		{"Europe/Berlin", "2030-10-27T00:30:00Z", hourSpan, 60},
		{"America/Santiago", "2025-09-07T12:00:00Z", daySpan, 23},
		{"America/Santiago", "2025-09-07T12:00:00Z", monthSpan, 30},
		{"America/Havana", "2025-11-02T12:00:00Z", monthSpan, 30},
		{"Asia/Amman", "2021-10-29T12:00:00Z", daySpan, 25},
		{"Asia/Beirut", "2025-03-30T12:00:00Z", monthSpan, 31},
		{"Australia/Lord_Howe", "2025-10-05T01:00:00Z", daySpan, 24},
		{"Australia/Lord_Howe", "2025-04-06T01:00:00Z", daySpan, 25},
		{"Asia/Kathmandu", "2030-01-01T12:00:00Z", daySpan, 24},
	} {
		at, _ := time.Parse(time.RFC3339, c.at)
		from, to := c.view.bounds(at.In(zoneNamed(t, c.zone)))
		cells := 0
		for start := from; start.Before(to) && cells < 100; cells++ {
			_, start = c.view.cell().bounds(start)
		}
		if cells != c.cells || at.Before(from) || !at.Before(to) {
			t.Errorf("%+v: %d cells from %s to %s", c, cells, from, to)
		}
	}
}

func TestTheCalendarOpensAtTheWidestViewThatHoldsItsSlots(t *testing.T) {
	now := time.Date(2030, 1, 31, 23, 59, 0, 0, time.UTC)
	for doc, want := range map[spec.Schedule]span{
		{}:                                 monthSpan,
		{Cron: "0 * * * *", Zone: "UTC"}:   monthSpan,
		{Cron: "*/5 * * * *", Zone: "UTC"}: daySpan,
		{Every: "10s"}:                     hourSpan,
		{Delay: "1s"}:                      minuteSpan,
	} {
		if got := widestThatFits(api.Job{Job: spec.Job{Schedule: doc}, Status: api.JobStatus{CreatedAt: now}}, now, tzdb.BuiltIn()); got != want {
			t.Errorf("%+v: got %s", doc, got)
		}
	}
}
