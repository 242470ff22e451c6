package shard_test

import (
	"testing"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/scheduling/liveness"
	"github.com/hotaru/hotaru/shared/message"
)

var broadcast = spec.Job{Dispatch: spec.Dispatch{Mode: "broadcast"}, StartWithin: "5m"}

func TestBroadcastRunsOnceOnEachInstanceThatWasThere(t *testing.T) {
	w := newWorld(t, natives("abc")...)
	w.applyRules(cordon("b"))
	w.launch(broadcast)
	triggers := w.takeAll(message.Trigger)
	equal(t, "triggers", receivers(triggers), "ac")
	equal(t, "share", *triggers[1].Work.Share, message.Share{Item: 1, Items: 2, Pinned: true})
	equal(t, "key", triggers[1].Work.Key, "bills@manual:"+w.oldest().ID+"/c")
	w.report(triggers[0], message.Succeeded)
	w.connect(natives("abcd")...)
	w.crash(second)
	w.report(triggers[1], message.Succeeded)
	w.expectItems("a succeeded", "c succeeded")
	w.expect("0s succeeded")
}

func TestBroadcastLeavesOutAnInstanceThatLeftBeforeItStarted(t *testing.T) {
	w := newWorld(t, natives("ab")...)
	w.respond = overloaded("b", succeeding)
	w.launch(broadcast)
	w.connect(native("a"))
	w.crash(0)
	w.run(liveness.LossGrace - second)
	w.expect("0s waiting no-instance")
	w.run(second)
	w.expectItems("a succeeded", "b skipped no-instance")
	w.expect("0s succeeded")
}

func TestBroadcastItemOfADeadInstanceGoesNowhereElse(t *testing.T) {
	doc := broadcast
	doc.OnLost = "failover"
	w := newWorld(t, natives("ab")...)
	w.respond = running
	w.launch(doc)
	w.report(w.takeAll(message.Trigger)[0], message.Succeeded)
	w.connect(native("a"))
	w.run(minute)
	w.expectAttempts("a succeeded", "b lost lost")
	w.expect("0s failed lost")
}

func TestBroadcastWhoseInstancesAllLeftWaitsForOthers(t *testing.T) {
	for _, replaced := range []bool{true, false} {
		w := newWorld(t, natives("ab")...)
		w.respond = overloaded("ab", succeeding)
		w.launch(broadcast)
		w.connect()
		w.run(minute)
		w.crash(0)
		w.expect("0s waiting no-instance")
		if replaced {
			w.connect(natives("cd")...)
			w.expectItems("c succeeded", "d succeeded")
			continue
		}
		w.run(5 * minute)
		w.expect("0s failed no-instance")
	}
}

func TestWorkThatEveryInstanceRefusesEndsAtStartWithin(t *testing.T) {
	for name, doc := range map[string]spec.Job{"broadcast": broadcast, "contiguous": sharded(10, "contiguous"), "dynamic": sharded(10, "dynamic")} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, natives("ab")...)
			w.respond, doc.StartWithin = overloaded("ab", succeeding), "1m"
			w.launch(doc)
			w.runTo(59 * second)
			w.expect("0s waiting no-instance")
			w.runTo(66 * second)
			w.expect("0s failed no-instance")
		})
	}
}

func TestWorkIsNotSplitWhileInstancesAreStillComingBack(t *testing.T) {
	for _, doc := range []spec.Job{broadcast, sharded(2, "")} {
		w := newWorld(t)
		w.completeFrom = epoch.Add(message.ReconnectWindow)
		w.connect(native("a"))
		w.launch(doc)
		w.run(2 * second)
		w.connect(natives("ab")...)
		w.expect("0s waiting outage")
		w.run(second)
		w.expectItems("a dispatched", "b dispatched")
	}
}
