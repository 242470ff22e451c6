package shard_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/protocol"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/scheduling/liveness"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

// roomy returns an instance that has four places, and that load.
func roomy(process string, load int) message.Instance {
	instance := loaded(process, load)
	instance.Concurrency = 4
	return instance
}

func onHold(number int) func(*message.Report) { return func(r *message.Report) { r.Hold = number } }
func ready(r *message.Report)                 { r.Ready = true }

// newHeldWorld has an execution whose attempts are all on hold on "a", which is full.
func newHeldWorld(t *testing.T, doc spec.Job) (*world, []message.Command) {
	w := newWorld(t, roomy("a", 9))
	w.launch(doc)
	triggers := w.takeAll(message.Trigger)
	for _, trigger := range triggers {
		w.report(trigger, message.Accepted, onHold(1))
	}
	w.expect("0s dispatched no-room")
	return w, triggers
}

func TestAHeldAttemptOutlivesItsInstanceAtNoCost(t *testing.T) {
	for name, leave := range map[string]func(*world, ...message.Instance){"closed": (*world).connect, "silent": (*world).leaveOnly} {
		t.Run(name, func(t *testing.T) {
			w, _ := newHeldWorld(t, spec.Job{OnLost: "fail", Dispatch: spec.Dispatch{Route: "first"}})
			w.crash(0)
			leave(w, roomy("b", 9))
			w.expectAttempts("b dispatched")

			w, _ = newHeldWorld(t, spec.Job{OnLost: "fail"})
			leave(w)
			w.run(liveness.LossGrace)
			w.expect("0s waiting no-instance")
			w.connect(roomy("b", 0))
			w.expectAttempts("b dispatched")
			w.expectTroubles()
		})
	}
}

func TestAHeldAttemptWaitsForItsInstanceToConnectToAnotherGateway(t *testing.T) {
	w, _ := newHeldWorld(t, spec.Job{Dispatch: spec.Dispatch{Route: "first"}})
	w.completeFrom = w.now.Add(message.ReconnectWindow)
	w.leaveOnly(roomy("b", 9))
	w.run(2 * time.Second)
	w.expectAttempts("a dispatched")
	w.run(time.Second)
	w.expectAttempts("b dispatched")
}

func TestAReleasedAttemptMayHaveBegunUntilItIsOnHoldAgain(t *testing.T) {
	for hold, want := range map[int]string{1: "a lost lost", 2: "b dispatched"} {
		w, triggers := newHeldWorld(t, spec.Job{})
		w.report(triggers[0], message.Accepted, onHold(1), ready)
		equal(t, "hold that is ended", w.take(message.Start).Hold, 1)
		w.crash(0)
		w.report(triggers[0], message.Accepted, onHold(hold))
		w.connect(roomy("b", 0))
		w.run(liveness.LossGrace)
		w.expectAttempts(want)
	}
}

func TestALostStartIsSentAgainWhenAskedFor(t *testing.T) {
	w, triggers := newHeldWorld(t, spec.Job{})
	for range 2 {
		w.report(triggers[0], message.Accepted, onHold(1), ready)
		equal(t, "hold that is ended", w.take(message.Start).Hold, 1)
	}
	w.report(triggers[0], message.Accepted, onHold(2))
	w.report(triggers[0], message.Accepted, onHold(1), ready)
	w.expectNo(message.Start)
}

func TestAnAttemptThatWasTakenBackIsNeverStarted(t *testing.T) {
	w, triggers := newHeldWorld(t, spec.Job{})
	w.connect(roomy("a", 9), roomy("b", 0))
	equal(t, "withdrawn", w.take(message.Withdraw).Attempt, triggers[0].Attempt)
	w.report(triggers[0], message.Accepted, onHold(1), ready)
	equal(t, "withdrawn again", w.take(message.Withdraw).Attempt, triggers[0].Attempt)
	w.expectNo(message.Start)
	w.expectAttempts("b dispatched")
}

func TestAHeldAttemptMovesAsSoonAsAnotherInstanceHasAPlace(t *testing.T) {
	w, _ := newHeldWorld(t, spec.Job{})
	w.connect(roomy("a", 9), roomy("b", 4))
	w.run(30 * second)
	w.expectAttempts("a dispatched")
	w.connect(roomy("a", 9), roomy("b", 3))
	w.expectAttempts("b dispatched")
}

func TestAHeldAttemptStaysWhereItsRouteOrBroadcastWantsIt(t *testing.T) {
	for _, doc := range []spec.Job{routed("first"), routed("consistent-hash"), {Dispatch: spec.Dispatch{Mode: "broadcast"}}} {
		w, _ := newHeldWorld(t, doc)
		w.connect(roomy("a", 9), roomy("b", 0))
		w.run(30 * second)
		w.expectAttempts("a dispatched")
	}
}

func TestANewcomerGetsAsManyWaitingItemsAsItHasPlaces(t *testing.T) {
	w, _ := newHeldWorld(t, sharded(9, "contiguous"))
	w.connect(roomy("a", 13), roomy("b", 1))
	equal(t, "moved to", receivers(w.takeAll(message.Trigger)), "bbb")
}

func TestTheOldestHeldAttemptsGetTheFreePlaces(t *testing.T) {
	w := newWorld(t, roomy("a", 4), roomy("b", 4))
	w.save(spec.Job{Overlap: spec.Overlap{Policy: "allow"}})
	var onA []message.Command
	for range 8 {
		w.do(shard.Request{Kind: shard.Trigger})
		trigger := w.take(message.Trigger)
		if trigger.Session.ID == "a" {
			w.report(trigger, message.Accepted, onHold(1))
			onA = append(onA, trigger)
		}
	}
	w.connect(roomy("a", 8), roomy("b", 2))
	moved := w.takeAll(message.Trigger)
	equal(t, "moved to", receivers(moved), "bb")
	for i := range moved {
		equal(t, fmt.Sprint("execution ", i), moved[i].Attempt.Execution, onA[i].Attempt.Execution)
	}
}

func TestNewWorkGoesPastAFullInstanceUnlessItsRouteIsPinned(t *testing.T) {
	for route, want := range map[string]string{"round-robin": "b", "random": "b", "least-recently-used": "b", "first": "a"} {
		w := newWorld(t, roomy("a", 4), roomy("b", 0))
		w.respond = running
		doc := routed(route)
		doc.Overlap.Policy = "allow"
		w.save(doc)
		equal(t, route, w.triggerTimes(4), strings.Repeat(want, 4))
	}
}

func TestWorkThatWasRefusedForWantOfRoomDoesNotWaitOutItsBackoff(t *testing.T) {
	w := newWorld(t, roomy("a", 4))
	trigger := w.start(spec.Job{})
	for range 10 {
		w.report(trigger, message.Refused, func(r *message.Report) { r.Error = protocol.Overloaded })
		for len(w.sent) == 0 {
			w.run(25 * ms)
		}
		trigger = w.take(message.Trigger)
	}
	w.report(trigger, message.Refused, func(r *message.Report) { r.Error = protocol.Overloaded })
	w.run(second)
	w.expectNo(message.Trigger)
	w.connect(roomy("a", 3))
	w.take(message.Trigger)
}

func TestAHeldAttemptEndsAtOnceWhenItIsCancelledOrOutOfTime(t *testing.T) {
	w, _ := newHeldWorld(t, spec.Job{})
	w.do(w.aboutOldest(shard.Cancel))
	w.expect("0s cancelled cancelled")
	w.expectAttempts()
	w.take(message.Withdraw)

	w, _ = newHeldWorld(t, spec.Job{StartWithin: "20s"})
	w.run(20*second - ms)
	w.expect("0s dispatched no-room")
	w.run(ms)
	w.expect("0s failed no-instance")
}
