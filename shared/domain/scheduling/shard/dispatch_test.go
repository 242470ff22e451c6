package shard_test

import (
	"testing"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

func TestWorkGoesInTurnToInstancesThatTakeIt(t *testing.T) {
	draining, unrelated := native("c"), native("d")
	draining.Draining, unrelated.Handlers = true, []string{"print"}
	w := newBusyWorld(t, spec.Job{Schedule: every("1s")})
	w.connect(native("a"), native("b"), draining, unrelated)
	w.runTo(6 * second)
	counts := map[string]int{}
	for _, trigger := range w.takeAll(message.Trigger) {
		counts[trigger.Session.ID]++
	}
	equal(t, "triggers", counts, map[string]int{"a": 3, "b": 3})
}

func TestAttemptThatNeverStartedMovesForFree(t *testing.T) {
	for _, proof := range []message.ReportKind{message.Refused, message.Disowned, message.Undelivered} {
		t.Run(string(proof), func(t *testing.T) {
			w := newWorld(t, native("a"), native("b"))
			first := w.start(spec.Job{})
			w.report(first, proof)
			w.run(second)
			moved := w.take(message.Trigger)
			if moved.Session == first.Session || moved.Attempt == first.Attempt || moved.Work.Number != 1 || moved.Work.Token <= first.Work.Token {
				t.Fatalf("%+v was moved as %+v", first, moved)
			}
			w.report(first, proof)
			w.expectAttempts(moved.Session.ID + " dispatched")
		})
	}
}

func TestUndeliveredRepeatProvesNothing(t *testing.T) {
	w := newWorld(t, native("a"), native("b"))
	first := w.start(spec.Job{})
	w.run(3 * second)
	w.report(w.take(message.Trigger), message.Undelivered)
	w.run(second)
	w.expectAttempts(first.Session.ID + " dispatched")
	w.expectNo(message.Trigger)
}

func TestAttemptThatStartedNeverMovesForFree(t *testing.T) {
	for _, denial := range []message.ReportKind{message.Refused, message.Disowned} {
		t.Run(string(denial), func(t *testing.T) {
			w := newWorld(t, native("a"))
			trigger := w.start(spec.Job{})
			w.report(trigger, message.Started)
			w.report(trigger, denial)
			w.run(minute)
			w.expect("0s failed lost")
			w.expectNo(message.Trigger)
		})
	}
}

// newWaitingWorld has an execution that may wait 5 minutes for an instance.
func newWaitingWorld(t *testing.T) *world {
	w := newWorld(t)
	w.save(spec.Job{StartWithin: "5m"})
	w.do(shard.Request{Kind: shard.Trigger})
	return w
}

func TestWaitingExecutionStartsWhenAnInstanceConnects(t *testing.T) {
	w := newWaitingWorld(t)
	w.runTo(4 * minute)
	w.connect(native("a"))
	w.expectAttempts("a dispatched")
}

func TestStartWithinEndsTheWaitAcrossAReload(t *testing.T) {
	w := newWaitingWorld(t)
	w.runTo(2 * minute)
	w.crash(0)
	w.runTo(5*minute - ms)
	w.expect("0s waiting no-instance")
	w.runTo(5 * minute)
	w.expect("0s failed no-instance")
}

func TestStartWithinDoesNotRunOutInAnOutage(t *testing.T) {
	for name, outage := range map[string]func(*world){
		"down":       func(w *world) { w.crash(hour) },
		"no rosters": func(w *world) { w.rostersStopped = true; w.run(hour); w.rostersStopped = false },
		"incomplete": func(w *world) { w.completeFrom = epoch.Add(hour); w.run(hour) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWaitingWorld(t)
			outage(w)
			w.run(4 * minute)
			w.expect("0s waiting no-instance")
			w.run(2 * minute)
			w.expect("0s failed no-instance")
		})
	}
}

func TestEndlessRefusalsEndAtStartWithin(t *testing.T) {
	w := newWorld(t, native("a"))
	w.respond = func(c message.Command) []message.ReportKind { return answer(c, message.Refused) }
	w.start(spec.Job{StartWithin: "1m"})
	w.runTo(59 * second)
	w.expect("0s waiting no-instance")
	w.runTo(66 * second)
	w.expect("0s failed no-instance")
	if sent := len(w.takeAll(message.Trigger)); sent > 25 {
		t.Errorf("a busy instance was asked %d times in a minute", sent)
	}
}

func TestNothingIsDispatchedWithoutRosters(t *testing.T) {
	w := newBusyWorld(t, spec.Job{Schedule: every("1m")})
	w.rostersStopped = true
	w.runTo(70 * second)
	w.expect("1m0s waiting outage")
	w.rostersStopped = false
	w.run(second)
	w.expect("1m0s succeeded")
}
