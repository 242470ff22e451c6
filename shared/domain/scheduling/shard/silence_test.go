package shard_test

import (
	"testing"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/scheduling/attempt"
	"github.com/hotaru/hotaru/shared/domain/scheduling/liveness"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

// lostAfter is the default.
const lostAfter = 5 * minute

func TestAHandlerThatIgnoresItsTimeoutKeepsItsPlaceUntilItEnds(t *testing.T) {
	w := newWorld(t, native("a"))
	w.respond = stubborn
	w.save(spec.Job{Schedule: every("20m"), Timeout: "5s", Retry: spec.Retry{Attempts: 2, Backoff: "0s"}})
	w.runTo(20*minute + 4*second + attempt.StopGrace)
	trigger := w.take(message.Trigger)
	w.expectTroubles()
	w.run(second)
	w.expectTroubles("unstopped 1")
	w.crash(second)
	w.runTo(hour + second)
	w.expect("20m0s stopping timeout", "40m0s skipped overlap", "1h0m0s skipped overlap")
	w.expectNo(message.Trigger)

	w.report(trigger, message.Cancelled)
	w.expectAttempts("a failed timeout", "a running")
	w.expectTroubles("missed 2", "unstopped 1 resolved")
}

func TestAHandlerThatIgnoresACancelKeepsItsPlaceUntilItIsForced(t *testing.T) {
	w := newWorld(t, native("a"))
	w.respond = stubborn
	trigger := w.start(spec.Job{})
	request := w.aboutOldest(shard.Cancel)
	w.do(request)
	w.run(hour)
	w.expectRefusal(shard.Request{Kind: shard.Trigger}, fault.Conflict, "still stopping")
	request.Force = true
	w.do(request)
	w.report(trigger, message.Started)
	w.expect("0s cancelled cancelled")
	w.expectAttempts("a running cancelled")
	w.expectTroubles("unstopped 1 resolved")
	w.do(shard.Request{Kind: shard.Trigger})
}

func TestAnAttemptTroubleLastsUntilTheLastSuchAttemptHasEnded(t *testing.T) {
	w := newWorld(t, native("a"))
	w.respond = stubborn
	first := w.start(spec.Job{Timeout: "1s", Overlap: spec.Overlap{Policy: "allow"}})
	w.run(second)
	second := w.start(spec.Job{Timeout: "1s", Overlap: spec.Overlap{Policy: "allow"}})
	w.run(minute)
	w.report(second, message.Succeeded)
	w.expectTroubles("unstopped 2")
	equal(t, "execution", w.store.troubles[0].Execution, first.Attempt.Execution)
	w.report(first, message.Succeeded)
	w.expectTroubles("unstopped 2 resolved")
}

// newSilentWorld has the attempt of a slot at 1m on "a", which has just fallen silent and left "b" the only instance.
func newSilentWorld(t *testing.T, doc spec.Job) (*world, message.Command) {
	w := newWorld(t, native("a"))
	w.respond = stubborn
	doc.Schedule = every("1m")
	w.save(doc)
	w.runTo(minute)
	w.leaveOnly(native("b"))
	return w, w.take(message.Trigger)
}

func TestASilentInstanceKeepsItsPlaceForLostAfter(t *testing.T) {
	w, _ := newSilentWorld(t, spec.Job{LostAfter: "150s"})
	w.run(liveness.LossGrace)
	w.expect("1m0s running silent")
	w.expectTroubles("silent 1")
	w.crash(second) // The time that has passed is not counted anew.
	w.runTo(minute + 149*second)
	w.expect("1m0s running silent", "2m0s skipped overlap", "3m0s skipped overlap")
	w.runTo(4 * minute)
	w.expect("1m0s failed lost", "2m0s skipped overlap", "3m0s skipped overlap", "4m0s running")
	w.expectTroubles("missed 2", "silent 1 resolved", "failed 1")
}

func TestASilentInstanceIsGivenFiveMinutesByDefault(t *testing.T) {
	w, _ := newSilentWorld(t, spec.Job{Retry: spec.Retry{Attempts: 2, Backoff: "0s"}})
	w.run(lostAfter - second)
	w.expectAttempts("a running silent")
	w.run(second)
	w.expectAttempts("a lost lost", "b running")
}

func TestASilentInstanceThatComesBackGoesOn(t *testing.T) {
	w, trigger := newSilentWorld(t, spec.Job{})
	w.run(30 * second)
	w.leaveOnly(reconnected(native("a")), native("b"))
	w.expect("1m0s running")
	w.expectTroubles("silent 1 resolved")
	w.report(trigger, message.Succeeded)
	w.expect("1m0s succeeded")
}

func TestWorkThatStopsItselfFailsOverFromASilentInstanceAfterTheGrace(t *testing.T) {
	w, _ := newSilentWorld(t, spec.Job{OnLost: "failover"})
	w.run(liveness.LossGrace)
	w.expectAttempts("a lost lost", "b running")

	w, _ = newSilentWorld(t, spec.Job{OnLost: "failover", Dispatch: spec.Dispatch{Mode: "broadcast"}})
	w.run(30 * second)
	w.expectAttempts("a running silent")
}

func TestAnAttemptThatComesBackHasItsPlaceAndItsTriesAgain(t *testing.T) {
	w, trigger := newSilentWorld(t, spec.Job{LostAfter: "20s"})
	w.run(30 * second)
	w.expect("1m0s failed lost")
	w.crash(0)
	w.leaveOnly(native("a"), native("b"))
	w.report(trigger, message.Started)
	w.runTo(2*minute + second)
	w.expect("1m0s running", "2m0s skipped overlap")
	w.expectNo(message.Cancel)
	w.report(trigger, message.Succeeded)
	w.expectAttempts("a succeeded")

	w, trigger = newSilentWorld(t, spec.Job{LostAfter: "20s", Retry: spec.Retry{Attempts: 2, Backoff: "20s"}})
	w.run(30 * second)
	w.expect("1m0s waiting backoff")
	w.leaveOnly(native("a"))
	w.report(trigger, message.Started)
	w.run(25 * second)
	w.expectAttempts("a running")
	w.report(trigger, message.Failed)
	w.expect("1m0s waiting backoff")
}

func TestAnAttemptThatComesBackGoesAheadOfOneThatWaitsForAnInstance(t *testing.T) {
	for policy, next := range map[string]string{"queue": "2m0s running", "skip": "2m0s skipped overlap"} {
		w, trigger := newSilentWorld(t, spec.Job{LostAfter: "20s", Overlap: spec.Overlap{Policy: policy}})
		w.leaveOnly()
		w.runTo(2*minute + second)
		w.expect("1m0s failed lost", "2m0s waiting no-instance")
		w.report(trigger, message.Started)
		w.leaveOnly(native("a"))
		w.expect("1m0s running", "2m0s waiting overlap")
		w.report(trigger, message.Succeeded)
		w.expect("1m0s succeeded", next)
	}
}

func TestAnAttemptThatComesBackGoesAheadOfOneThatIsOnHold(t *testing.T) {
	w, trigger := newSilentWorld(t, spec.Job{LostAfter: "20s"})
	w.leaveOnly(roomy("b", 9))
	w.runTo(2*minute - second)
	w.respond = nil
	w.runTo(2 * minute)
	held := w.take(message.Trigger)
	w.report(held, message.Accepted, onHold(1))
	w.expect("1m0s failed lost", "2m0s dispatched no-room")
	w.report(trigger, message.Started)
	w.leaveOnly(native("a"), roomy("b", 0))
	w.expect("1m0s running", "2m0s waiting overlap")
	w.report(held, message.Accepted, onHold(1), ready)
	w.expectNo(message.Start)
	w.expectNo(message.Cancel)
	w.report(trigger, message.Succeeded)
	w.expect("1m0s succeeded", "2m0s dispatched")
}

func TestAnAttemptThatComesBackIsStoppedIfItsRetryWaitsForItsTurn(t *testing.T) {
	w, trigger := newSilentWorld(t, spec.Job{LostAfter: "20s", Overlap: spec.Overlap{Policy: "queue"}})
	w.runTo(2*minute + second)
	w.do(w.aboutOldest(shard.Retry))
	w.expect("1m0s waiting overlap", "2m0s running")
	w.leaveOnly(native("a"), native("b"))
	w.report(trigger, message.Started)
	equal(t, "stopped", w.take(message.Cancel).Attempt, trigger.Attempt)
}

func TestAnAttemptThatComesBackIsStoppedIfASuccessorHasBegun(t *testing.T) {
	for _, successorEnds := range []bool{false, true} {
		w, trigger := newSilentWorld(t, spec.Job{LostAfter: "20s"})
		w.runTo(2*minute + second)
		successor := "2m0s running"
		if successorEnds {
			w.report(w.take(message.Trigger), message.Succeeded)
			successor = "2m0s succeeded"
		}
		w.crash(0)
		w.leaveOnly(native("a"), native("b"))
		w.report(trigger, message.Started)
		equal(t, "stopped", w.take(message.Cancel).Attempt, trigger.Attempt)
		w.runTo(3*minute + second)
		w.expect("1m0s stopping lost", successor, "3m0s skipped overlap")
		w.report(trigger, message.Cancelled)
		w.expect("1m0s failed lost", successor, "3m0s skipped overlap")
	}
}

func TestAnAttemptThatComesBackMayRunBesideOthersIfItsJobAllowsThat(t *testing.T) {
	w, trigger := newSilentWorld(t, spec.Job{LostAfter: "20s", Overlap: spec.Overlap{Policy: "allow"}})
	w.runTo(2*minute + second)
	w.leaveOnly(native("a"), native("b"))
	w.report(trigger, message.Started)
	w.expect("1m0s running", "2m0s running")
	w.expectNo(message.Cancel)
}

func TestAnAttemptThatComesBackBesideItsRetryIsShownAsRunningWhileConnected(t *testing.T) {
	w, trigger := newSilentWorld(t, spec.Job{OnLost: "failover"})
	w.run(30 * second)
	w.report(trigger, message.Started)
	equal(t, "stopped", w.take(message.Cancel).Attempt, trigger.Attempt)
	w.expectAttempts("a running lost", "b running")
	stored := w.store.all()[0]
	stored.ClearStaleReturns(func(process string) bool { return process != "a" })
	equal(t, "once it has left again", stored.DetailView().Attempts[0].State, "lost")
}

func TestOldNewsOfAStartReopensNothing(t *testing.T) {
	w, trigger := newAbandonedWorld(t, spec.Job{})
	w.run(minute)
	w.report(trigger, message.Started, happenedAt(0))
	w.expectAttempts("a lost lost")
}
