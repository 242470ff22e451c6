package shard_test

import (
	"testing"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/message"
)

// newFireflyWorld has an attempt that a Firefly client has acknowledged.
func newFireflyWorld(t *testing.T, doc spec.Job) (*world, message.Command) {
	w := newWorld(t, firefly("a"))
	trigger := w.start(doc)
	w.report(trigger, message.Accepted)
	return w, trigger
}

func TestFireflyTimeoutCountsFromTheAck(t *testing.T) {
	w, _ := newFireflyWorld(t, spec.Job{Timeout: "10s"})
	w.runTo(10*second - ms)
	w.expect("0s running")
	w.runTo(10 * second)
	w.expect("0s stopping timeout")
}

func TestFireflyResultIsRecoveredByRepeatingTheTrigger(t *testing.T) {
	w, trigger := newFireflyWorld(t, spec.Job{})
	w.connect(reconnected(firefly("a")))
	repeat := w.take(message.Trigger)
	equal(t, "attempt", repeat.Attempt, trigger.Attempt)
	equal(t, "session", repeat.Session, w.instances[0].Sessions[0])
	w.report(repeat, message.Succeeded)
	w.expectAttempts("a succeeded")
	w.expectNo(message.Query)
}

func TestOnLostFailRisksNoRepeatOnANewFireflySession(t *testing.T) {
	w, _ := newFireflyWorld(t, spec.Job{OnLost: "fail"})
	w.connect(reconnected(firefly("a")))
	w.run(minute)
	w.expect("0s failed lost")
	w.expectNo(message.Trigger)
}

func TestFireflyTriggerIsNotRepeatedOnceItMayBeForgotten(t *testing.T) {
	t.Run("on a new session", func(t *testing.T) {
		w, _ := newFireflyWorld(t, spec.Job{})
		w.instances = []message.Instance{reconnected(firefly("a"))}
		w.crash(hour)
		w.run(minute)
		w.expectNo(message.Trigger)
		w.expect("0s failed lost")
	})
	t.Run("with no ack on record", func(t *testing.T) {
		w := newWorld(t, firefly("a"))
		w.start(spec.Job{})
		w.crash(hour)
		w.run(minute)
		w.expectNo(message.Trigger)
		w.expect("0s failed lost")
	})
	t.Run("with an ack that is read late", func(t *testing.T) {
		w := newWorld(t, firefly("a"))
		trigger := w.start(spec.Job{})
		w.rostersStopped = true
		w.crash(hour)
		w.report(trigger, message.Accepted, happenedAt(0))
		w.rostersStopped = false
		w.run(10 * minute)
		w.expectNo(message.Trigger)
		w.report(trigger, message.Succeeded)
		w.expect("0s succeeded")
	})
}

func TestFireflySessionIsEvidenceOfAnOverlap(t *testing.T) {
	w, _ := newFireflyWorld(t, spec.Job{Schedule: every("10s")})
	w.runTo(20 * second)
	w.expect("0s running", "10s skipped overlap", "20s skipped overlap")
	w.expectNo(message.Trigger)
}
