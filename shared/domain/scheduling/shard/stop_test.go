package shard_test

import (
	"testing"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/scheduling/attempt"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

func TestCancelledExecutionKeepsItsPlaceUntilTheStopIsConfirmed(t *testing.T) {
	w := newWorld(t, native("a"))
	w.report(w.start(spec.Job{Retry: spec.Retry{Attempts: 3}}), message.Started)
	request := w.aboutOldest(shard.Cancel)
	request.Reason = "wrong day"
	w.do(request)
	w.take(message.Cancel)
	w.crash(second)
	w.expect("0s stopping cancelled")
	w.expectRefusal(shard.Request{Kind: shard.Trigger}, fault.Conflict, "still stopping")
	w.report(w.take(message.Cancel), message.Cancelled)
	w.run(minute)
	w.expectAttempts("a cancelled cancelled")
	equal(t, "detail", w.oldest().Detail, "cancelled by ann: wrong day; the stop was confirmed")
	w.expectRefusal(request, fault.Conflict, "already ended")
}

func TestCancelEndsAWaitAtOnce(t *testing.T) {
	w := newWaitingWorld(t)
	w.do(w.aboutOldest(shard.Cancel))
	w.expect("0s cancelled cancelled")
}

func TestCancelStopsEveryItemWithinABound(t *testing.T) {
	w, triggers := newShardedWorld(t, "a", sharded(3, "dynamic"))
	w.report(triggers[0], message.Succeeded)
	w.do(w.aboutOldest(shard.Cancel))
	w.expectItems("a succeeded", "a stopping cancelled", "cancelled cancelled")
	w.run(attempt.StopGrace)
	w.expect("0s cancelled cancelled")
	equal(t, "detail", w.oldest().Detail, "1 of 3 items succeeded; item 1: cancelled by ann; 1 of the handlers did not confirm the stop, on a")
}

func TestACancelSaysHowManyDidNotConfirmAndWhereUntilTheyDo(t *testing.T) {
	w, triggers := newShardedWorld(t, "ab", sharded(100, "contiguous"))
	w.do(w.aboutOldest(shard.Cancel))
	for _, trigger := range triggers[:50] {
		w.report(trigger, message.Cancelled)
	}
	w.leaveOnly(native("a"))
	w.run(minute)
	const stopped = "0 of 100 items succeeded; item 0: cancelled by ann; "
	expect := func(unconfirmed int, detail string) {
		t.Helper()
		w.expect("0s cancelled cancelled")
		equal(t, "detail", w.oldest().Detail, stopped+detail)
		equal(t, "unconfirmed", w.oldest().UnconfirmedStops, unconfirmed)
	}
	expect(50, "50 of the handlers did not confirm the stop, on b")

	w.crash(second)
	w.report(triggers[50], message.HandedOver)
	expect(49, "49 of the handlers did not confirm the stop, on b")
	for _, trigger := range triggers[51:] {
		w.report(trigger, message.Cancelled)
	}
	expect(0, "the stop was confirmed")
	equal(t, "last item", w.oldest().Items[99].Detail, "cancelled by ann; the stop was confirmed")
}

func TestAHandlerThatAShutdownStoppedHasItsOwnReason(t *testing.T) {
	w := newWorld(t, native("a"))
	w.report(w.start(spec.Job{}), message.Failed, func(r *message.Report) { r.Shutdown = true })
	w.expect("0s failed shutdown")
}

func TestForceEndsAtOnceAndALateResultIsStillRecorded(t *testing.T) {
	for result, want := range map[message.ReportKind]string{message.Cancelled: "cancelled cancelled", message.Succeeded: "succeeded"} {
		w := newWorld(t, native("a"))
		w.report(w.start(spec.Job{}), message.Started)
		request := w.aboutOldest(shard.Cancel)
		request.Force = true
		w.do(request)
		w.expect("0s cancelled cancelled")
		equal(t, "detail", w.oldest().Detail, "cancelled by ann; ann forced the end; the stop was not confirmed")
		w.crash(second)
		w.report(w.take(message.Cancel), result)
		w.expect("0s " + want)
		w.expectAttempts("a " + want)
		equal(t, "unconfirmed", w.oldest().UnconfirmedStops, 0)
	}
}
