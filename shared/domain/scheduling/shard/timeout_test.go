package shard_test

import (
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/scheduling/attempt"
	"github.com/hotaru/hotaru/shared/message"
)

func TestTimeoutCountsFromTheStartAndIsRetried(t *testing.T) {
	w := newWorld(t, native("a"))
	trigger := w.start(spec.Job{Timeout: "10s", Retry: spec.Retry{Attempts: 2}})
	w.report(trigger, message.Accepted)
	w.runTo(20 * second)
	w.report(trigger, message.Started)
	w.runTo(30*second - ms)
	w.expect("0s running")
	w.runTo(30 * second)
	w.expect("0s stopping timeout")
	w.report(w.take(message.Cancel), message.Cancelled)
	w.run(second)
	w.expectAttempts("a failed timeout", "a dispatched")
	equal(t, "error", w.oldest().Attempts[0].Error, "it ran longer than 10s; the stop was confirmed")
}

func TestUnansweredStopIsBoundedAndSaysSo(t *testing.T) {
	for bound, instance := range map[time.Duration]message.Instance{lostAfter: native("a"), attempt.StopGrace: firefly("a")} {
		w := newWorld(t, instance)
		w.report(w.start(spec.Job{Timeout: "10s"}), message.Started)
		w.runTo(9*second + bound)
		w.expect("0s stopping timeout")
		w.run(15 * second)
		w.expect("0s failed timeout")
		equal(t, "detail", w.oldest().Detail, "it ran longer than 10s; the stop was not confirmed")
	}
}

func TestWorkThatFinishesWhileStoppingHasSucceeded(t *testing.T) {
	w := newWorld(t, native("a"))
	w.report(w.start(spec.Job{Timeout: "10s"}), message.Started)
	w.runTo(11 * second)
	w.report(w.take(message.Cancel), message.Succeeded)
	w.expect("0s succeeded")
}

func TestTimeoutDoesNotRunOutWithoutRosters(t *testing.T) {
	w := newWorld(t, native("a"))
	w.report(w.start(spec.Job{Timeout: "10s"}), message.Started)
	w.rostersStopped = true
	w.run(hour)
	w.rostersStopped = false
	w.run(second)
	w.report(w.take(message.Query), message.Failed, happenedAt(2*second))
	w.expect("0s failed handler-error")
	w.expectNo(message.Cancel)
}

func TestTimeoutIsEnforcedAfterAnOutageIfTheAttemptStillRuns(t *testing.T) {
	w := newWorld(t, native("a"))
	w.report(w.start(spec.Job{Timeout: "10s"}), message.Started)
	w.crash(minute)
	w.report(w.take(message.Query), message.Started, startedAt(0))
	w.expect("0s stopping timeout")
}

func TestALateSuccessCountsIfTheAttemptThatTookOverNeverStarts(t *testing.T) {
	w := newWorld(t, native("a"))
	first := w.start(spec.Job{Timeout: "10s", Retry: spec.Retry{Attempts: 2, Backoff: "0s"}})
	w.report(first, message.Started)
	w.run(11*second + lostAfter)
	next := w.take(message.Trigger)
	w.report(first, message.Succeeded)
	w.expect("0s dispatched")
	w.report(next, message.Refused)
	w.run(minute)
	w.expect("0s succeeded")
	w.expectNo(message.Trigger)
}
