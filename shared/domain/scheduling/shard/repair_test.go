package shard_test

import (
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

func slotsAt(offsets ...time.Duration) (slots []time.Time) {
	for _, offset := range offsets {
		slots = append(slots, epoch.Add(offset))
	}
	return slots
}

func TestPauseEndsByItselfEvenAcrossACrash(t *testing.T) {
	w := newBusyWorld(t, spec.Job{Schedule: every("10s")})
	w.do(shard.Request{Kind: shard.Pause, Reason: "release", Until: epoch.Add(20 * second)})
	w.do(shard.Request{Kind: shard.Pause, Until: epoch.Add(30 * second)})
	w.crash(25 * second)
	w.runTo(40 * second)
	w.expectGaps("10s-20s 2 paused")
	w.expect("30s succeeded", "40s succeeded")
	w.expectAudit("ann job.create", "ann job.pause release", "ann job.pause", "hotaru job.resume the pause has expired")
}

func TestASecondPauseShortensNone(t *testing.T) {
	for _, first := range []time.Time{{}, epoch.Add(hour)} {
		w := newBusyWorld(t, spec.Job{})
		w.do(shard.Request{Kind: shard.Pause, Until: first})
		w.do(shard.Request{Kind: shard.Pause, Until: epoch.Add(minute)})
		equal(t, "end", w.store.job(jobID).Pause.Until, first)
	}
}

func TestALongBackfillGivesWayToSlotsAndNoneIsSkippedOrReplaced(t *testing.T) {
	for _, policy := range []string{"skip", "queue", "replace"} {
		t.Run(policy, func(t *testing.T) {
			w := newWorld(t, native("a"))
			w.respond = running
			w.save(spec.Job{Schedule: every("10s"), Overlap: spec.Overlap{Policy: policy}})
			w.runTo(7 * second)
			w.do(shard.Request{Kind: shard.Backfill, Slots: slotsAt(-30*second, -20*second, -10*second, 0)})
			for w.now.Before(epoch.Add(4 * minute)) {
				triggers := w.takeAll(message.Trigger)
				if len(triggers) == 0 {
					w.run(second)
					continue
				}
				equal(t, "attempts at once", len(triggers), 1)
				if late := w.now.Sub(triggers[0].Work.ScheduledAt); triggers[0].Work.ScheduledAt.After(epoch) && late > 8*second {
					t.Errorf("a slot waited %s", late)
				}
				w.run(8 * second)
				w.report(triggers[0], message.Succeeded)
			}
			all := w.store.all()
			for _, e := range all[:len(all)-1] {
				equal(t, "state of "+e.ScheduledAt.String(), e.State, execution.Succeeded)
			}
		})
	}
}

func TestTriggerForAPastTimeHasThatTimeAndForALaterOneIsRefused(t *testing.T) {
	w := newBusyWorld(t, spec.Job{})
	w.runTo(minute)
	w.do(shard.Request{Kind: shard.Trigger, ScheduledAt: epoch.Add(10 * second)})
	w.expectRefusal(shard.Request{Kind: shard.Trigger, ScheduledAt: epoch.Add(hour)}, fault.Invalid, "ahead")
	w.expect("10s succeeded")
}

func TestBackfillRunsOneAtATimeUnderTheSlotsKeyAndSkipsNoSlot(t *testing.T) {
	for _, policy := range []string{"skip", "allow", "queue", "replace"} {
		t.Run(policy, func(t *testing.T) {
			w := newWorld(t, native("a"))
			w.respond = running
			w.save(spec.Job{Schedule: every("10s"), Overlap: spec.Overlap{Policy: policy}})
			w.runTo(10 * second)
			failed := w.take(message.Trigger)
			w.report(failed, message.Failed)

			backfill := shard.Request{Kind: shard.Backfill, Slots: slotsAt(0, 10*second)}
			equal(t, "created", len(w.do(backfill).Executions), 2)
			equal(t, "created by a second backfill", len(w.do(backfill).Executions), 0)
			w.report(w.take(message.Trigger), message.Succeeded)
			again := w.take(message.Trigger)
			equal(t, "idempotency key", again.Work.Key, failed.Work.Key)

			w.runTo(20 * second)
			w.report(again, message.Succeeded)
			w.expect("10s failed handler-error", "0s succeeded", "10s succeeded", "20s running")
		})
	}
}

func TestAfterARestoreNothingThatMayHaveRunIsRunUnasked(t *testing.T) {
	w := newWorld(t, native("a"))
	w.respond = running
	w.save(spec.Job{Schedule: every("10s"), Misfire: spec.Misfire{Policy: "catch-up"}, Retry: spec.Retry{Attempts: 3}})
	w.runTo(15 * second)
	w.take(message.Trigger)

	w.store.restored, w.rules, w.respond = true, &shard.Rules{RestoredAt: epoch.Add(45 * second)}, succeeding
	w.crash(40 * second)
	w.expect("10s failed lost", "50s succeeded")
	w.expectGaps("20s-40s 3 restored")
}
