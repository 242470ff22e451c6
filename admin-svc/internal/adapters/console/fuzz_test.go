package console

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

func FuzzEditorForm(f *testing.F) {
	f.Add("id=a&executor=e&handler=h&schedule=cron&schedule.cron=0+2+*+*+*&schedule.zone=UTC&retry.attempts=3&retry.factor=1.5&alerts.mute=on")
	f.Add("id=a&executor=e&handler=h&params:name=a&params:value=x%0D%0Ay&params:name=+b&params:value=&then.success=c%0A%0Ab&dispatch.mode=sharding&dispatch.items=4")
	f.Add("labels:name=&labels:value=1&retry.factor=1e999&retry.attempts=x&schedule=at")
	r := requestIn("en")
	fields := r.jobFields(nil, nil)
	f.Fuzz(func(t *testing.T, body string) {
		values, err := url.ParseQuery(body)
		if err != nil || !isUTF8(values) {
			t.Skip("it reaches no form")
		}
		in := &input{request: r, fields: fields, values: values}
		doc := in.document()
		if _, err := job.Compile(doc, time.Unix(0, 0), tzdb.BuiltIn()); err != nil || in.faults.Err() != nil {
			return
		}
		saved, err := sendBack(doc, func(url.Values) {})
		if differences := job.Differences(doc, saved); len(differences) > 0 || err != nil {
			t.Fatalf("opened and saved again: %+v, %v", differences, err)
		}
	})
}

func FuzzTypedTime(f *testing.F) {
	for i, seed := range []string{"2030-10-27T02:30", "2011-12-30T12:00:00", "2030-01-31T02:00:00.5+08:00", "9999-12-31T23:00", "1970-01-01T00:00"} {
		f.Add(seed, uint16(i*100))
	}
	zones := tzdb.BuiltIn().Names()
	f.Fuzz(func(t *testing.T, typed string, pick uint16) {
		zone := zoneNamed(t, zones[int(pick)%len(zones)])
		at, err := parseTime(typed, zone)
		if err != nil {
			return
		}
		if linked, err := parseTime(formatInstant(at), time.UTC); !linked.Equal(at) || at.IsZero() {
			t.Fatalf("read as %s, and its link as %s, %v", at, linked, err)
		}
		// The calendar goes from cell to cell, and would never end otherwise.
		for _, view := range spans {
			from, to := view.bounds(at.In(zone))
			if _, next := view.bounds(to); at.Before(from) || !from.Before(to) || !to.Before(next) {
				t.Fatalf("the %s around %s is from %s to %s, and the next to %s", view, at.In(zone), from, to, next)
			}
		}
	})
}

func FuzzPathAfterLogin(f *testing.F) {
	for _, seed := range []string{"/jobs/a%23b?span=day#slots", "//example.invalid", "/\t/example.invalid", `/\example.invalid`} {
		f.Add(seed)
	}
	// A browser drops tabs and line ends, and takes a backslash for a slash.
	asBrowsed := strings.NewReplacer("\t", "", "\n", "", "\r", "", `\`, "/")
	f.Fuzz(func(t *testing.T, next string) {
		if to := asBrowsed.Replace(localPath(next)); !strings.HasPrefix(to, "/") || strings.HasPrefix(to, "//") {
			t.Fatalf("it leads to %q", to)
		}
	})
}
