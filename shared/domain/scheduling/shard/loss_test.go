package shard_test

import (
	"fmt"
	"testing"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/liveness"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

// newAbandonedWorld has an attempt on "a", which has just left "b" the only instance.
func newAbandonedWorld(t *testing.T, doc spec.Job) (*world, message.Command) {
	w := newWorld(t, native("a"))
	w.respond = running
	trigger := w.start(doc)
	w.connect(native("b"))
	return w, trigger
}

func TestAttemptIsLostAfterTheGraceAndNotBefore(t *testing.T) {
	w, _ := newAbandonedWorld(t, spec.Job{})
	w.run(liveness.LossGrace - ms)
	w.expect("0s running")
	w.run(ms)
	w.expect("0s failed lost")
}

func TestProcessThatReturnsWithinTheGraceKeepsItsAttempt(t *testing.T) {
	w, _ := newAbandonedWorld(t, spec.Job{})
	for range 3 {
		w.run(liveness.LossGrace - second)
		w.connect(reconnected(native("a")))
		w.connect()
	}
	w.expectAttempts("a running")
}

func TestNothingIsLostWithoutEvidence(t *testing.T) {
	for name, outage := range map[string]func(*world){
		"down":       func(w *world) { w.crash(hour) },
		"no rosters": func(w *world) { w.rostersStopped = true; w.run(hour); w.rostersStopped = false },
		"incomplete": func(w *world) { w.completeFrom = w.now.Add(hour); w.run(hour) },
	} {
		t.Run(name, func(t *testing.T) {
			w, _ := newAbandonedWorld(t, spec.Job{})
			outage(w)
			w.run(liveness.LossGrace - second)
			w.expect("0s running")
			w.run(3 * second)
			w.expect("0s failed lost")
		})
	}
}

func TestNothingIsLostWhileReportsAreUnread(t *testing.T) {
	w, _ := newAbandonedWorld(t, spec.Job{})
	w.reportsUnread = true
	w.run(10 * minute)
	w.expect("0s running")
	w.reportsUnread = false
	w.run(2 * second)
	w.expect("0s failed lost")
}

func TestRosterOfAFormerHolderIsIgnored(t *testing.T) {
	w := newBusyWorld(t, spec.Job{})
	w.shard.ApplyRoster(&message.Roster{Shard: ident.GatewayShard(executor), Token: 0, Sequence: 1000, At: w.now}, w.now)
	w.do(shard.Request{Kind: shard.Trigger})
	w.expect("0s succeeded")
}

func TestOnLostDecidesWhetherWorkRunsAgain(t *testing.T) {
	for _, test := range []struct {
		onLost   string
		attempts int
		want     []string
	}{
		{"retry", 1, []string{"a lost lost"}},
		{"retry", 2, []string{"a lost lost", "b running"}},
		{"failover", 1, []string{"a lost lost", "b running"}},
		{"fail", 2, []string{"a lost lost"}},
	} {
		t.Run(fmt.Sprint(test.onLost, test.attempts), func(t *testing.T) {
			w, _ := newAbandonedWorld(t, spec.Job{OnLost: test.onLost, Retry: spec.Retry{Attempts: test.attempts}})
			w.run(minute)
			w.expectAttempts(test.want...)
		})
	}
}

func TestFailoverHasALimit(t *testing.T) {
	w, _ := newAbandonedWorld(t, spec.Job{OnLost: "failover"})
	for n := range 2 * job.MaxFailovers {
		w.connect(native(fmt.Sprint(n)))
		w.run(liveness.LossGrace + second)
	}
	w.expect("0s failed lost")
	equal(t, "attempts", len(w.oldest().Attempts), 1+job.MaxFailovers)
}

func TestLateResultCorrectsHistory(t *testing.T) {
	for kind, want := range map[message.ReportKind]string{message.Succeeded: "0s succeeded", message.Failed: "0s failed handler-error"} {
		t.Run(string(kind), func(t *testing.T) {
			w, trigger := newAbandonedWorld(t, spec.Job{})
			w.run(minute)
			w.crash(0)
			w.report(trigger, kind)
			w.expect(want)
			equal(t, "late", w.oldest().Attempts[0].Late, true)
		})
	}
}

func TestLateSuccessSparesARetryThatHasNotStarted(t *testing.T) {
	w, trigger := newAbandonedWorld(t, spec.Job{Retry: spec.Retry{Attempts: 2, Backoff: "1m"}})
	w.run(30 * second)
	w.expect("0s waiting backoff")
	w.report(trigger, message.Succeeded)
	w.run(5 * minute)
	w.expect("0s succeeded")
	w.expectNo(message.Trigger)
}

func TestLateResultLeavesTheOutcomeToALaterAttempt(t *testing.T) {
	w, trigger := newAbandonedWorld(t, spec.Job{OnLost: "failover"})
	w.run(minute)
	w.report(trigger, message.Succeeded)
	w.expect("0s running")
	w.expectAttempts("a succeeded", "b running")
}

func TestProcessSeenSinceADisturbanceGetsNoTimeToReconnect(t *testing.T) {
	w := newWorld(t, native("a"))
	w.respond = running
	w.start(spec.Job{})
	w.completeFrom = w.now.Add(message.ReconnectWindow)
	w.run(2 * second)
	w.connect(native("b"))
	w.run(liveness.LossGrace)
	w.expect("0s failed lost")
}
