package shard_test

import (
	"fmt"
	"testing"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

// expectTroubles checks every stored trouble, as "kind count" and then "resolved" if it is.
func (w *world) expectTroubles(want ...string) {
	w.t.Helper()
	var got []string
	for _, trouble := range w.store.troubles {
		got = append(got, fmt.Sprint(trouble.Kind, " ", trouble.Count))
		if !trouble.ResolvedAt.IsZero() {
			got[len(got)-1] += " resolved"
		}
	}
	equal(w.t, fmt.Sprint("troubles at ", w.now.Sub(epoch)), got, want)
}

func TestFinalFailuresAreOneTroubleUntilASuccess(t *testing.T) {
	w := newWorld(t, native("a"))
	failing := func(c message.Command) []message.ReportKind { return answer(c, message.Failed) }
	w.respond = failing
	w.save(spec.Job{Schedule: every("10s"), Retry: spec.Retry{Attempts: 2}})
	w.runTo(10 * second)
	w.expectTroubles()
	w.runTo(15 * second)
	w.crash(0)
	w.runTo(25 * second)
	w.expectTroubles("failed 2")
	w.respond = succeeding
	w.runTo(35 * second)
	w.respond = failing
	w.runTo(45 * second)
	w.expectTroubles("failed 2 resolved", "failed 1")
	w.do(shard.Request{Kind: shard.Delete})
	w.expectTroubles("failed 2 resolved", "failed 1 resolved")
}

func TestMisfiresAndSkipsAreMissedSlotsAndPausedOnesAreNot(t *testing.T) {
	w := newWorld(t, native("a"))
	w.respond = running
	w.save(spec.Job{Schedule: every("10s"), Misfire: spec.Misfire{Policy: "skip"}})
	w.do(shard.Request{Kind: shard.Pause})
	w.runTo(15 * second)
	w.do(shard.Request{Kind: shard.Resume})
	w.expectTroubles()
	w.crash(22 * second)
	w.expectTroubles("missed 2")
	w.runTo(50 * second)
	w.expect("40s running", "50s skipped overlap")
	w.expectTroubles("missed 3")
}

func TestTheTroubleOfAJobWithNoSlotLeftEndsAfterADay(t *testing.T) {
	for schedule, want := range map[spec.Schedule]string{
		{At: "2026-03-02T00:00:10Z"}:                "failed 1 resolved",
		{Every: "10s", End: "2026-03-02T00:00:15Z"}: "failed 1 resolved",
		{Cron: "10 0 0 2 3 *", Zone: "UTC"}:         "failed 1",
		{}:                                          "failed 1",
	} {
		w := newWorld(t, native("a"))
		w.respond = func(c message.Command) []message.ReportKind { return answer(c, message.Failed) }
		w.save(spec.Job{Schedule: schedule})
		if schedule == (spec.Schedule{}) {
			w.do(shard.Request{Kind: shard.Trigger})
		}
		w.run(minute)
		w.crash(23 * hour)
		w.expectTroubles("failed 1")
		w.crash(58 * minute)
		w.run(11 * minute)
		w.expectTroubles(want)
	}
}
