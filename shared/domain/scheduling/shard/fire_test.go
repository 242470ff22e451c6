package shard_test

import (
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

// newBusyWorld has a job whose handler succeeds at once.
func newBusyWorld(t *testing.T, doc spec.Job) *world {
	w := newWorld(t, native("a"))
	w.respond = succeeding
	w.save(doc)
	return w
}

func TestSlotFiresOnTimeAndNotBefore(t *testing.T) {
	w := newWorld(t, native("a"))
	w.save(spec.Job{Schedule: spec.Schedule{Cron: "0 1 8 * * *", Zone: "Asia/Shanghai"}, Params: map[string]string{"tenant": "primary"}})
	equal(t, "next wake", w.shard.NextWake(), epoch.Add(minute))
	w.runTo(minute - 1)
	w.expect()

	w.runTo(minute)
	w.expect("1m0s dispatched")
	trigger := w.take(message.Trigger)
	equal(t, "work", *trigger.Work, message.Work{
		Job: jobID, Handler: handler, Params: map[string]string{"tenant": "primary"}, ScheduledAt: epoch.Add(minute),
		Zone: "Asia/Shanghai", ZoneOffset: 8 * 3600, Key: "bills@2026-03-02T00:01:00Z", Number: 1, Token: w.oldest().Attempts[0].Token,
	})
	w.report(trigger, message.Accepted)
	w.expect("1m0s dispatched no-room")
	w.report(trigger, message.Started)
	w.expect("1m0s running")
	w.report(trigger, message.Succeeded)
	w.expect("1m0s succeeded")
}

func TestFixedRateNeitherDriftsNorRepeatsAcrossCrashes(t *testing.T) {
	w := newBusyWorld(t, spec.Job{Schedule: every("1500ms")})
	w.runTo(1500 * ms)
	w.crash(0)
	w.crash(2 * second)
	w.runTo(5 * second)
	w.expect("1.5s succeeded", "3s succeeded", "4.5s succeeded")
}

func TestFixedDelayCountsFromTheEnd(t *testing.T) {
	w := newWorld(t, native("a"))
	w.respond = running
	w.save(spec.Job{Schedule: spec.Schedule{Delay: "10s"}})
	w.runTo(25 * second)
	w.crash(0)
	w.runTo(45 * second)
	w.expect("10s running")
	w.report(w.take(message.Trigger), message.Failed, happenedAt(43*second))
	w.crash(second)
	w.runTo(minute)
	w.expect("10s failed handler-error", "53s running")
}

func TestLateNewsOfAnEndPlansNoSlotBeforeTheEditToAFixedDelay(t *testing.T) {
	w := newWorld(t, native("a"))
	w.respond = running
	w.save(spec.Job{Schedule: every("1m")})
	w.runTo(110 * second)
	w.save(spec.Job{Schedule: spec.Schedule{Delay: "10s"}})
	w.report(w.take(message.Trigger), message.Succeeded, happenedAt(61*second))
	w.runTo(2 * minute)
	w.expect("1m0s succeeded", "2m0s running")
}

func TestFixedDelayDoesNotCountFromTheEndOfWhatItsSlotReplaces(t *testing.T) {
	w := newWorld(t)
	w.launch(spec.Job{Schedule: spec.Schedule{Delay: "10s"}, Overlap: spec.Overlap{Policy: "replace"}})
	w.runTo(minute)
	w.expect("0s cancelled replaced", "10s waiting no-instance")
}

func TestFixedDelayGoesOnAfterASkippedMisfire(t *testing.T) {
	w := newBusyWorld(t, spec.Job{Schedule: spec.Schedule{Delay: "10s"}, Misfire: spec.Misfire{Policy: "skip"}})
	w.crash(minute)
	w.run(10 * second)
	w.expectGaps("10s-10s 1 misfire")
	w.expect("1m10s succeeded")
}

func TestOnceFiresOnceWhateverIsSavedLater(t *testing.T) {
	doc := spec.Job{Schedule: spec.Schedule{At: "2026-03-02T00:00:10Z"}}
	w := newBusyWorld(t, doc)
	w.runTo(minute)
	w.crash(0)
	w.do(shard.Request{Kind: shard.Delete})
	w.now = epoch // Not even a clock that goes back repeats it.
	w.save(doc)
	w.runTo(2 * minute)
	w.expect("10s succeeded")
	equal(t, "next wake", w.shard.NextWake(), time.Time{})
}

func TestHeldClockFiresNothingButFinishesWork(t *testing.T) {
	w := newWorld(t, native("a"))
	w.save(spec.Job{Schedule: every("10s")})
	w.runTo(10 * second)
	w.shard.SetFiringHeld(true)
	w.report(w.take(message.Trigger), message.Succeeded)
	w.runTo(47 * second)
	w.expect("10s succeeded")
	equal(t, "next wake", w.shard.NextWake(), time.Time{})

	w.shard.SetFiringHeld(false)
	w.settle()
	w.expect("10s succeeded", "40s dispatched")
	w.expectGaps("20s-30s 2 misfire")
}

func TestRequestUnderAHeldClockFiresNothing(t *testing.T) {
	w := newBusyWorld(t, spec.Job{Schedule: every("10s")})
	w.shard.SetFiringHeld(true)
	w.runTo(21 * second)
	w.save(spec.Job{Schedule: every("1h")})
	w.expect()
	w.expectGaps("10s-20s 2 misfire")
}
