package job_test

import (
	"slices"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

func TestDeadlineIsReadInTheJobsZone(t *testing.T) {
	for _, c := range []struct{ cron, deadline, now, slot, due string }{
		{"0 2 * * *", "04:00", "2026-02-02T04:00:00-05:00", "2026-02-02T02:00:00-05:00", "2026-02-02T04:00:00-05:00"},
		{"0 2 * * *", "04:00", "2026-02-02T03:59:59-05:00", "2026-02-01T02:00:00-05:00", "2026-02-01T04:00:00-05:00"},
		{"0 23 * * *", "4:00", "2026-02-02T23:30:00-05:00", "2026-02-01T23:00:00-05:00", "2026-02-02T04:00:00-05:00"},
		{"0 4 * * *", "04:00", "2026-02-02T04:00:00-05:00", "2026-02-01T04:00:00-05:00", "2026-02-02T04:00:00-05:00"},
		{"0 1 * * *", "04:00", "2026-03-08T04:00:00-04:00", "2026-03-08T01:00:00-05:00", "2026-03-08T04:00:00-04:00"},
		{"0 * * * *", "90m", "2026-02-02T04:29:00-05:00", "2026-02-02T02:00:00-05:00", "2026-02-02T03:30:00-05:00"},
	} {
		doc := minimal()
		doc.Schedule, doc.Alerts.Deadline = spec.Schedule{Cron: c.cron, Zone: "America/New_York"}, c.deadline
		def := mustCompile(t, doc)
		now, _ := time.Parse(time.RFC3339, c.now)
		slot := def.Deadline.LatestPassed(def.Schedule, created, now, now)
		got := []string{slot.In(def.Schedule.Zone()).Format(time.RFC3339), def.Deadline.Of(def.Schedule, slot).Format(time.RFC3339)}
		if !slices.Equal(got, []string{c.slot, c.due}) {
			t.Errorf("%+v: got %v", c, got)
		}
		if slot := def.Deadline.LatestPassed(def.Schedule, now, now, now); !slot.IsZero() {
			t.Errorf("%+v: a new job has missed %v", c, slot)
		}
	}
}

func TestDeadlineNeedsSlotsAndATime(t *testing.T) {
	for deadline, schedule := range map[string]spec.Schedule{"04:00": {}, "1h": {Delay: "1h"}, "25:00": hourly, "soon": hourly} {
		doc := minimal()
		doc.Schedule, doc.Alerts.Deadline = schedule, deadline
		if _, err := job.Compile(doc, created, tzdb.BuiltIn()); !slices.Equal(refusedPaths(err), []string{"alerts.deadline"}) {
			t.Errorf("%s: %v", deadline, err)
		}
	}
}
