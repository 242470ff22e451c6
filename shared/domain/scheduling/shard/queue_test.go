package shard_test

import (
	"testing"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/message"
)

func loaded(process string, load int) message.Instance {
	instance := native(process)
	instance.Load = load
	return instance
}

// newQueuedWorld has an attempt that waits in the queue of "a".
func newQueuedWorld(t *testing.T, doc spec.Job) *world {
	w := newWorld(t, loaded("a", 5))
	w.respond = func(c message.Command) []message.ReportKind { return answer(c, message.Accepted) }
	w.start(doc)
	w.expect("0s dispatched no-room")
	return w
}

func TestQueuedAttemptMovesOnlyToAnIdleInstanceAndOnlyOnceGivenBack(t *testing.T) {
	w := newQueuedWorld(t, spec.Job{})
	w.connect(loaded("a", 5), loaded("b", 1))
	w.run(minute)
	w.expectNo(message.Withdraw)
	w.crash(0)
	w.connect(loaded("a", 5), native("b"))
	w.run(5 * second)
	w.expectNo(message.Trigger)
	w.report(w.take(message.Withdraw), message.Refused)
	w.expectAttempts("b dispatched")
}

func TestQueuedAttemptIsNotWithdrawnForItsOwnInstance(t *testing.T) {
	w := newQueuedWorld(t, spec.Job{})
	w.connect(native("a")) // The roster's load can lag.
	w.run(minute)
	w.expectNo(message.Withdraw)
}

func TestQueuedAttemptStaysWhereItsRouteWantsIt(t *testing.T) {
	w := newQueuedWorld(t, routed("first"))
	w.connect(loaded("a", 5), native("b"))
	w.run(minute)
	w.expectNo(message.Withdraw)
}

func TestStartWithinCoversAnExecutorsQueue(t *testing.T) {
	for reply, want := range map[message.ReportKind]string{message.Refused: "0s failed no-instance", message.Started: "0s running"} {
		w := newQueuedWorld(t, spec.Job{StartWithin: "32s"})
		w.runTo(32*second - ms)
		w.expectNo(message.Withdraw)
		w.run(ms)
		w.report(w.take(message.Withdraw), reply)
		w.run(10 * second)
		w.expect(want)
		w.expectNo(message.Withdraw)
	}
}
