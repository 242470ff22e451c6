package timeparse_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/deployments/internal/cli/timeparse"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

// It is 09:30 on 31 January in shanghai.
var (
	now      = time.Date(2030, 1, 31, 1, 30, 0, 0, time.UTC)
	shanghai = time.FixedZone("+08:00", 8*3600)
)

func TestTimesAreReadAsTyped(t *testing.T) {
	for bias, cases := range map[timeparse.Bias]map[string][]string{
		timeparse.Past: {
			"2030-01-30T18:00:00Z": {
				"2030-01-31 02:00", "2030-01-31T02:00:00", "2030/1/31 2:00", " 2030.01.31,  02:00 ", "2030年1月31日 02：00", "2030年1月31日02:00", "02:00", "2am", "2:00 AM",
				"Today 02:00", "2030-01-31T02:00:00+08:00", "2030-01-31 02:00:00 +0800", "2030-01-31 02:00:00+08", "2030-01-30t18:00:00z",
				"2030-01-30 18:00 utc", "2030-01-30 13:00 America/New_York", "2030-01-30 13:00-05:00", "18:00Z", "7h30m ago", "7 hours 30 minutes ago", "-450m",
			},
			"2030-01-30T15:00:00Z":    {"23:00", "11pm", "yesterday 23:00"},
			"2030-01-30T16:00:00Z":    {"today", "2030-01-31", "12am"},
			"2030-01-31T00:00:00Z":    {"2030-01-31 UTC"},
			"2030-01-31T01:30:00Z":    {"now", "09:30"},
			"2030-01-30T18:00:00.25Z": {"2030-01-31 02:00:00.25", "2030-01-31 02:00:00,250"},
			"2030-01-29T01:30:00Z":    {"2d ago", "2 days ago"},
			"2018-11-04T03:00:00Z":    {"2018-11-04 America/Sao_Paulo"},
			"2030-03-10T16:00:00Z":    {"2030-03-10 12:00 America/New_York"},
		},
		timeparse.PeriodEnd: {"2030-01-30T15:59:59.999999Z": {"yesterday", "2030-01-30"}, "2030-01-30T18:00:00Z": {"02:00"}},
		timeparse.Future:    {"2030-01-31T18:00:00Z": {"02:00", "tomorrow 2am"}, "2030-01-31T04:00:00Z": {"12pm", "in 2h30m", "+150m"}},
	} {
		for want, texts := range cases {
			for _, text := range texts {
				if got, err := timeparse.Parse(text, now, shanghai, bias, tzdb.BuiltIn()); err != nil || got.UTC().Format(time.RFC3339Nano) != want {
					t.Errorf("%q: got %s, %v; want %s", text, got.UTC(), err, want)
				}
			}
		}
	}
}

func TestNothingAmbiguousIsGuessed(t *testing.T) {
	for want, texts := range map[string][]string{
		"is not a time":          {"", " ", "2", "2h", "01/02/2030", "2030-01-31 02", "2030-01-3102:00", "UTC", "soon", "1896048000", "+08:00"},
		"no valid date":          {"2030-02-30", "2030-31-01", "0001-01-01T00:00:00Z"},
		"no valid time of day":   {"24:00", "02:60", "13pm"},
		"no valid zone":          {"02:00 CST", "02:00 +25:00"},
		"-04:00 or 2030-11-03T0": {"2030-11-03 01:30 America/New_York"},
		"jump to 2030-03-10T03:": {"2030-03-10 02:30 America/New_York"},
	} {
		for _, text := range texts {
			if got, err := timeparse.Parse(text, now, shanghai, timeparse.Past, tzdb.BuiltIn()); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got %s, %v; want %q", text, got, err, want)
			}
		}
	}
	if _, err := timeparse.Parse("02:00", now, nil, timeparse.Past, tzdb.BuiltIn()); !errors.Is(err, timeparse.ErrNoZone) {
		t.Errorf("with no zone: %v", err)
	}
}

// Any text is refused with a cause, or is an instant that can be printed and typed in again.
func FuzzParse(f *testing.F) {
	for _, text := range []string{
		"2030年1月31日 02：00", "2030-11-03 01:30 America/New_York", "2018-11-04 America/Sao_Paulo", "yesterday 11:59:59,5 pm +0530", "3 days ago", "in 90m", "02:00",
		"today",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		at, err := timeparse.Parse(text, now, shanghai, timeparse.Past, tzdb.BuiltIn())
		unzoned, unzonedErr := timeparse.Parse(text, now, nil, timeparse.Past, tzdb.BuiltIn())
		if !errors.Is(unzonedErr, timeparse.ErrNoZone) && (!unzoned.Equal(at) || (err == nil) != (unzonedErr == nil)) {
			t.Fatalf("%q needs no zone, yet is %s, %v with one and %s, %v without", text, at, err, unzoned, unzonedErr)
		}
		if err != nil {
			if err.Error() == "" || errors.Is(err, timeparse.ErrNoZone) {
				t.Fatalf("%q gave the error %q", text, err)
			}
			return
		}
		if end, err := timeparse.Parse(text, now, shanghai, timeparse.PeriodEnd, tzdb.BuiltIn()); at.IsZero() || err != nil || end.Before(at) {
			t.Fatalf("%q starts at %s and ends at %s, %v", text, at, end, err)
		}
		at = at.UTC()
		if at.Year() >= 1970 && at.Year() <= 9999 {
			if again, err := timeparse.Parse(at.Format(time.RFC3339Nano), now, nil, timeparse.Future, tzdb.BuiltIn()); err != nil || !again.Equal(at) {
				t.Fatalf("%q is %s, which is read back as %s, %v", text, at, again, err)
			}
		}
	})
}
