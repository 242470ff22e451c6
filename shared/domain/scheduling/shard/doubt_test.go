package shard_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

func TestSlotsThatWaitForNewsOfALossAreNotMisfires(t *testing.T) {
	for _, overlap := range []spec.Overlap{{Policy: "queue", Limit: 100}, {Policy: "queue"}, {Policy: "skip"}, {Policy: "replace"}} {
		t.Run(fmt.Sprint(overlap), func(t *testing.T) {
			w := newWorld(t, native("a"))
			w.respond = running
			w.save(spec.Job{Schedule: every("3s"), Overlap: overlap})
			w.runTo(4 * second)
			w.respond = succeeding
			w.connect(native("b"))
			w.runTo(19 * second)
			w.expectGaps()
			w.expect("3s failed lost", "6s succeeded", "9s succeeded", "12s succeeded", "15s succeeded", "18s succeeded")
		})
	}
}

func TestSlotsThatWaitedForNewsHaveNoLaterSlotSkipped(t *testing.T) {
	w := newWorld(t, native("a"))
	w.respond = running
	w.save(spec.Job{Schedule: every("5s")})
	w.runTo(6 * second)
	w.take(message.Trigger)
	w.connect(native("b"))
	for w.runTo(18 * second); w.now.Before(epoch.Add(26 * second)); {
		w.run(3 * second)
		w.report(w.take(message.Trigger), message.Succeeded)
	}
	w.expect("5s failed lost", "10s succeeded", "15s succeeded", "20s succeeded", "25s running")
}

func TestSlowAnswersDoNotLetASlowJobFallBehind(t *testing.T) {
	for _, policy := range []string{"fire-once", "catch-up"} {
		w := newWorld(t, native("a"))
		w.respond = running
		w.save(spec.Job{Schedule: every("1s"), Misfire: spec.Misfire{Policy: policy}})
		w.runTo(1500 * ms)
		w.take(message.Trigger)
		w.respond = nil
		w.connect(native("b")) // The slots that wait for news of this loss are a backlog.

		// Each handler takes 2.9 s, and each question 400 ms to answer.
		var current message.Command
		var endsAt time.Time
		for w.now.Before(epoch.Add(3 * minute)) {
			w.run(100 * ms)
			for _, trigger := range w.takeAll(message.Trigger) {
				current, endsAt = trigger, w.now.Add(2900*ms)
				w.report(trigger, message.Started)
			}
			switch {
			case w.now.Equal(endsAt):
				w.report(current, message.Succeeded)
			case w.now.Before(endsAt) && w.now.Nanosecond() == int(400*ms):
				w.report(current, message.Started)
			}
		}
		for _, e := range w.store.all() {
			if !e.State.Finished() && w.now.Sub(e.ScheduledAt) > 10*second {
				t.Fatalf("%s: the slot at %s is still %s", policy, e.ScheduledAt.Sub(epoch), e.State)
			}
		}
	}
}

func TestLateSlotsOfASlowJobAreSkippedAsTheyWouldHaveBeenOnTime(t *testing.T) {
	for overlap, want := range map[spec.Overlap][]string{
		{Policy: "skip"}:  {"6s succeeded", "9s skipped overlap", "12s skipped overlap", "15s running"},
		{Policy: "queue"}: {"6s succeeded", "9s running", "12s skipped overlap", "15s waiting overlap"},
	} {
		w := newWorld(t, native("a"))
		w.respond = running
		w.save(spec.Job{Schedule: every("3s"), Overlap: overlap})
		w.runTo(4 * second)
		w.take(message.Trigger)
		w.connect(native("b"))
		w.runTo(17 * second)
		late := w.take(message.Trigger)
		w.do(shard.Request{Kind: shard.Pause})
		w.runTo(24 * second)
		w.report(late, message.Succeeded)
		w.expect(append([]string{"3s failed lost"}, want...)...)
	}
}

func TestAnOutageIsStillLateness(t *testing.T) {
	w := newWorld(t, native("a"))
	w.respond = running
	w.save(spec.Job{Schedule: every("10s")})
	w.runTo(11 * second)
	first := w.take(message.Trigger)
	w.rostersStopped, w.respond = true, nil
	w.runTo(67 * second)
	w.rostersStopped = false
	w.runTo(69 * second)
	w.respond = succeeding
	w.report(first, message.Succeeded, happenedAt(12*second))
	w.expectGaps("20s-50s 4 misfire")
	w.expect("10s succeeded", "1m0s succeeded")
}

func TestAPauseSkipsNoUndecidedSlotOnAGuess(t *testing.T) {
	for endedAt, want := range map[time.Duration]string{9 * second: "10s dispatched", 11 * second: "10s skipped overlap"} {
		w := newWorld(t, native("a"))
		trigger := w.start(spec.Job{Schedule: every("10s")})
		w.report(trigger, message.Started)
		w.runTo(11 * second)
		w.do(shard.Request{Kind: shard.Pause})
		w.expect("0s running", "10s waiting overlap")
		w.crash(0)
		w.report(trigger, message.Succeeded, happenedAt(endedAt))
		w.expect("0s succeeded", want)
	}
}

func TestAQueueThatBuiltUpWithNoInstanceIsNoOlderThanStartWithin(t *testing.T) {
	w := newWorld(t)
	w.save(spec.Job{Schedule: every("10s"), StartWithin: "25s", Overlap: spec.Overlap{Policy: "queue", Limit: 100}})
	w.runTo(61 * second)
	w.respond = succeeding
	w.connect(native("a"))
	w.expect("10s failed no-instance", "20s failed no-instance", "30s failed no-instance", "40s succeeded", "50s succeeded", "1m0s succeeded")
}

func TestTimeBehindARunningExecutionDoesNotUseUpStartWithin(t *testing.T) {
	w := newWorld(t, native("a"))
	w.respond = running
	first := w.start(spec.Job{StartWithin: "25s", Overlap: spec.Overlap{Policy: "queue"}})
	w.do(shard.Request{Kind: shard.Trigger})
	w.run(hour)
	w.instances = nil
	w.heartbeat()
	w.report(first, message.Succeeded)
	w.run(24 * second)
	w.expect("0s succeeded", "0s waiting no-instance")
}
