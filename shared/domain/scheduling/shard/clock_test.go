package shard_test

import (
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/scheduling/liveness"
	"github.com/hotaru/hotaru/shared/message"
)

func TestALossIsFoundInTheUsualTimeAfterTheClockIsSetBack(t *testing.T) {
	w := newWorld(t, native("a"))
	w.respond = running
	w.start(spec.Job{})
	w.connect()
	w.now = w.now.Add(-hour)
	w.run(liveness.LossGrace - second)
	w.expect("0s running")
	w.run(5 * second)
	w.expect("0s failed lost")
}

func TestWorkPutOffInAnOutageResumesThoughAStepBackOfTheClockHidesTheOutage(t *testing.T) {
	w := newWorld(t, native("a"))
	w.respond, w.rostersStopped = succeeding, true
	w.run(liveness.RosterMaxAge + second)
	w.launch(spec.Job{})
	w.expect("6s waiting outage")
	w.now, w.rostersStopped = w.now.Add(-2*second), false
	w.connect(native("a"))
	w.expect("6s succeeded")
}

func TestAResultThatWasHeldUpOnItsWayIsNotTakenForATimeout(t *testing.T) {
	for name, heldUp := range map[string]time.Duration{"while it is stopping": 15 * second, "once it is given up": minute} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, native("a"))
			trigger := w.start(spec.Job{Timeout: "10s"})
			w.report(trigger, message.Started)
			w.run(heldUp)
			w.report(trigger, message.Failed, func(r *message.Report) { r.StartedAt = r.At.Add(-3 * second) })
			w.expect("0s failed handler-error")
			equal(t, "the end", w.oldest().EndedAt, epoch.Add(3*second))
		})
	}
}
