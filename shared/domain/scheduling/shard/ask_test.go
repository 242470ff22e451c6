package shard_test

import (
	"testing"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/message"
)

func TestUnansweredTriggerIsRepeatedOnlyToItsProcess(t *testing.T) {
	w := newWorld(t, native("a"))
	first := w.start(spec.Job{})
	w.connect(native("a"), native("b"))
	w.run(10 * second)
	w.crash(second)
	w.connect(reconnected(native("a")), native("b"))
	w.run(5 * minute)

	repeats := w.takeAll(message.Trigger)
	for _, repeat := range repeats {
		if repeat.Session.ID != "a" || repeat.Attempt != first.Attempt || !repeat.Repeat {
			t.Fatalf("%+v was repeated as %+v", first, repeat)
		}
		equal(t, "work", repeat.Work, first.Work)
	}
	equal(t, "the last session", repeats[len(repeats)-1].Session, w.instances[0].Sessions[0])
	// No gateway said that it wrote any of them, so the silence is not the executor's.
	w.expect("0s dispatched")
}

func TestAcknowledgedTriggerIsAskedAboutAndNotRepeated(t *testing.T) {
	w := newWorld(t, native("a"))
	w.report(w.start(spec.Job{}), message.Accepted)
	w.crash(0)
	w.report(w.take(message.Query), message.Started)
	w.run(minute)
	w.report(w.take(message.Query), message.Succeeded)
	w.expect("0s succeeded")
	w.expectNo(message.Trigger)
}

func TestProcessThatIgnoresDeliveredRepeatsFailsWithNoAck(t *testing.T) {
	w := newWorld(t, native("a"))
	w.respond = func(c message.Command) []message.ReportKind {
		if c.Repeat {
			return []message.ReportKind{message.Written}
		}
		return nil
	}
	trigger := w.start(spec.Job{})
	w.run(30 * second)
	w.expect("0s dispatched")
	w.run(minute)
	w.expect("0s failed no-ack")
	equal(t, "cancelled attempt", w.take(message.Cancel).Attempt, trigger.Attempt)
}

func TestReportFromAnotherProcessOrAttemptChangesNothing(t *testing.T) {
	w := newWorld(t, native("a"))
	trigger := w.start(spec.Job{})
	w.report(trigger, message.Succeeded, func(r *message.Report) { r.Process = "b" })
	w.report(trigger, message.Succeeded, func(r *message.Report) { r.Attempt.Nonce++ })
	w.report(trigger, message.Succeeded, func(r *message.Report) { r.Attempt.Execution++ })
	w.report(trigger, "invented")
	w.expect("0s dispatched")
}

func TestKeptResultIsReleasedEachTimeAndRecordedOnce(t *testing.T) {
	w := newWorld(t, native("a"))
	trigger := w.start(spec.Job{})
	for _, kind := range []message.ReportKind{message.Succeeded, message.Succeeded, message.Failed} {
		w.report(trigger, kind, func(r *message.Report) { r.Kept = true })
		equal(t, "released attempt", w.take(message.ReleaseResult).Attempt, trigger.Attempt)
		w.expect("0s succeeded")
	}
}
