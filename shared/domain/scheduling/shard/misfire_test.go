package shard_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

func TestMissedSlotsAreRunOrLieInAGap(t *testing.T) {
	for name, test := range map[string]struct {
		misfire    spec.Misfire
		downtime   time.Duration
		runs, gaps []string
	}{
		"fire-once":             {spec.Misfire{}, 47 * second, []string{"40s succeeded"}, []string{"10s-30s 3 misfire"}},
		"skip":                  {spec.Misfire{Policy: "skip"}, 47 * second, nil, []string{"10s-40s 4 misfire"}},
		"skip at the grace":     {spec.Misfire{Policy: "skip"}, 25 * second, []string{"20s succeeded"}, []string{"10s-10s 1 misfire"}},
		"skip just after grace": {spec.Misfire{Policy: "skip"}, 25*second + time.Microsecond, nil, []string{"10s-20s 2 misfire"}},
		"catch-up":              {spec.Misfire{Policy: "catch-up"}, 27 * second, []string{"10s succeeded", "20s succeeded"}, nil},
		"catch-up over its limit": {spec.Misfire{Policy: "catch-up", Limit: 2}, 47 * second,
			[]string{"30s succeeded", "40s succeeded"}, []string{"10s-20s 2 misfire"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newBusyWorld(t, spec.Job{Schedule: every("10s"), Misfire: test.misfire})
			w.crash(test.downtime)
			w.expect(test.runs...)
			w.expectGaps(test.gaps...)
		})
	}
}

var catchingUp = spec.Job{Schedule: every("1s"), Misfire: spec.Misfire{Policy: "catch-up", Limit: 100}}

func TestBacklogRunsInOrderAndSkipsNoSlotWhileItDrains(t *testing.T) {
	w := newWorld(t, native("a"))
	w.save(catchingUp)
	w.crash(8 * second)
	for slot := second; slot <= 20*second; slot += second {
		w.runTo(slot)
		trigger := w.take(message.Trigger)
		equal(t, "the slot that runs next", trigger.Work.ScheduledAt.Sub(epoch), slot)
		w.report(trigger, message.Started)
		w.run(450 * ms)
		w.report(trigger, message.Succeeded)
	}
}

func TestBacklogSkipsNoSlotWhileExecutorsReconnect(t *testing.T) {
	w := newBusyWorld(t, catchingUp)
	w.instances, w.completeFrom = nil, epoch.Add(message.ReconnectWindow)
	w.crash(2 * second)
	w.runTo(5500 * ms)
	w.respond = running
	w.connect(native("a"))
	w.respond = succeeding
	w.report(w.take(message.Trigger), message.Succeeded)
	w.expect("1s succeeded", "2s succeeded", "3s succeeded", "4s succeeded", "5s succeeded")
}

func TestBacklogDoesNotGrowBehindAHandlerSlowerThanItsSchedule(t *testing.T) {
	w := newWorld(t, native("a"))
	w.respond = running
	w.save(catchingUp)
	w.crash(2 * second)
	w.runTo(minute)
	if unfinished := len(w.store.snapshot(shard.Lease{}).Unfinished); unfinished > 4 {
		t.Errorf("%d executions have piled up under overlap skip", unfinished)
	}
}

func TestEverySlotIsAccountedForExactlyOnce(t *testing.T) {
	for seed := range uint64(20) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
			edit := func() spec.Job {
				return spec.Job{
					Schedule: every("2s"), Retry: spec.Retry{Attempts: 2}, Timeout: "20s", OnLost: pick("retry", "failover", "fail"),
					Misfire: spec.Misfire{Policy: pick("fire-once", "skip", "catch-up"), Limit: 3},
					Overlap: spec.Overlap{Policy: pick("skip", "allow", "queue", "replace")},
				}
			}
			w := newBusyWorld(t, edit())
			w.respond = func(message.Command) []message.ReportKind {
				return []message.ReportKind{message.ReportKind(pick("started", "started", "succeeded", "failed", "refused", "disowned", "written"))}
			}
			mishaps := []func(){
				func() { w.crash(time.Duration(random.IntN(20_000)) * ms) },
				func() { w.ask(shard.Request{Kind: shard.RequestKind(pick("pause", "resume", "resume", "trigger"))}) },
				func() { w.save(edit()) },
				func() { w.connect(native(pick("a", "b")), firefly(pick("c", "d"))) },
				func() { w.rostersStopped, w.reportsUnread = random.IntN(3) == 0, random.IntN(3) == 0 },
				func() { w.shard.SetFiringHeld(random.IntN(3) == 0) },
			}
			for range 40 {
				mishaps[random.IntN(len(mishaps))]()
				w.run(time.Duration(random.IntN(6000)) * ms)
			}
			w.do(shard.Request{Kind: shard.Pause})
			w.do(shard.Request{Kind: shard.Resume})
			w.do(shard.Request{Kind: shard.Pause})
			slots := int(w.now.Sub(epoch) / (2 * second))
			w.rostersStopped, w.reportsUnread, w.respond = false, false, succeeding
			w.run(10 * minute)

			equal(t, "unfinished executions", w.store.snapshot(shard.Lease{}).Unfinished, nil)
			equal(t, "accounts of each slot", accounts(w, 2*second, slots), slices.Repeat([]int{1}, slots))
			sentTo := map[ident.Attempt]string{}
			for _, command := range w.sent {
				if first, known := sentTo[command.Attempt]; known && first != command.Session.ID {
					t.Fatalf("attempt %s went to %s and to %s", command.Attempt, first, command.Session.ID)
				}
				sentTo[command.Attempt] = command.Session.ID
			}
		})
	}
}

// accounts counts the executions and gaps that cover each slot of a fixed rate.
func accounts(w *world, interval time.Duration, slots int) []int {
	counts := make([]int, slots)
	for _, e := range w.store.all() {
		if e.Cause == execution.Scheduled {
			counts[e.ScheduledAt.Sub(epoch)/interval-1]++
		}
	}
	for _, gap := range w.store.gaps {
		equal(w.t, "slots of a gap", gap.Slots, int64(gap.Last.Sub(gap.First)/interval)+1)
		for slot := gap.First; !slot.After(gap.Last); slot = slot.Add(interval) {
			counts[slot.Sub(epoch)/interval-1]++
		}
	}
	return counts
}
