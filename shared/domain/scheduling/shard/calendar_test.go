package shard_test

import (
	"testing"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/calendar"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

// exclude puts in force the calendar "days". The epoch is Monday 2026-03-02.
func (w *world) exclude(days ...string) {
	compiled, err := calendar.Compile(spec.Calendar{Excluded: days})
	if err != nil {
		w.t.Fatal(err)
	}
	w.applyRules(shard.Rules{Calendars: calendar.Set{"days": compiled}})
}

// newCalendarWorld is newBusyWorld for a job that names the calendar "days", which excludes nothing yet.
func newCalendarWorld(t *testing.T, doc spec.Job) *world {
	w := newWorld(t, native("a"))
	w.respond = succeeding
	w.exclude()
	w.save(doc)
	return w
}

func onWorkingDays(interval spec.Duration) spec.Job {
	return spec.Job{Schedule: spec.Schedule{Every: interval, Zone: "UTC", Calendar: "days"}}
}

func TestExcludedSlotsAreOneGapUntilTheCalendarChanges(t *testing.T) {
	w := newCalendarWorld(t, onWorkingDays("10s"))
	w.exclude("2026-03-02")
	w.runTo(35 * second)
	w.expectGaps("10s-30s 3 calendar")
	w.exclude()
	w.runTo(45 * second)
	w.exclude("2026-03-02")
	w.crash(20 * second)
	w.expect("40s succeeded")
	w.expectGaps("10s-30s 3 calendar", "50s-1m0s 2 calendar")
}

func TestDayIsExcludedInTheJobsZone(t *testing.T) {
	w := newCalendarWorld(t, spec.Job{Schedule: spec.Schedule{Every: "30s", Zone: "-00:01", Calendar: "days"}})
	w.exclude("2026-03-01")
	w.runTo(minute)
	w.expectGaps("30s-30s 1 calendar")
	w.expect("1m0s succeeded")
}

func TestMisfireRunsNoExcludedSlotAndKeepsTheReasonsApart(t *testing.T) {
	const tuesday, thursday = "24h0m0s-36h0m0s 2 calendar", "72h0m0s-84h0m0s 2 calendar"
	for policy, want := range map[string]struct{ executions, gaps []string }{
		"skip":      {nil, []string{"12h0m0s-12h0m0s 1 misfire", tuesday, "48h0m0s-60h0m0s 2 misfire", thursday}},
		"fire-once": {[]string{"60h0m0s succeeded"}, []string{"12h0m0s-12h0m0s 1 misfire", tuesday, "48h0m0s-48h0m0s 1 misfire", thursday}},
		"catch-up":  {[]string{"12h0m0s succeeded", "48h0m0s succeeded", "60h0m0s succeeded"}, []string{tuesday, thursday}},
	} {
		t.Run(policy, func(t *testing.T) {
			doc := onWorkingDays("12h")
			doc.Misfire.Policy = policy
			w := newCalendarWorld(t, doc)
			w.exclude("2026-03-03", "2026-03-05")
			w.crash(90 * hour)
			w.expect(want.executions...)
			w.expectGaps(want.gaps...)
		})
	}
}

func TestPauseOutranksTheCalendar(t *testing.T) {
	w := newCalendarWorld(t, onWorkingDays("10s"))
	w.exclude("2026-03-02")
	for _, kind := range []shard.RequestKind{shard.Pause, shard.Resume, shard.Trigger} {
		w.run(11 * second)
		w.do(shard.Request{Kind: kind})
	}
	w.expectGaps("10s-10s 1 calendar", "20s-20s 1 paused", "30s-30s 1 calendar")
	w.expect("33s succeeded")
}

func TestFixedDelayGoesOnAfterAnExcludedDay(t *testing.T) {
	w := newCalendarWorld(t, spec.Job{Schedule: spec.Schedule{Delay: "25s", Zone: "-00:01", Calendar: "days"}})
	w.exclude("2026-03-01")
	w.runTo(80 * second)
	w.expectGaps("25s-50s 2 calendar")
	w.expect("1m15s succeeded")
}
