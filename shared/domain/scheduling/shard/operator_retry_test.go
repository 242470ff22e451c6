package shard_test

import (
	"testing"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

func TestOperatorRetryRunsOnlyFailedItemsUnderTheMendedJob(t *testing.T) {
	doc := sharded(2, "")
	w, triggers := newShardedWorld(t, "a", doc)
	w.report(triggers[0], message.Succeeded)
	w.report(triggers[1], message.Failed, checkpoint(1, "7"), func(r *message.Report) { r.Permanent = true })
	w.crash(hour)
	doc.Params = map[string]string{"v": "mended"}
	w.save(doc)
	w.do(w.aboutOldest(shard.Retry))
	again := w.take(message.Trigger)
	want := *triggers[1].Work
	want.Number, want.Token, want.Checkpoint, want.Params = 2, again.Work.Token, "7", doc.Params
	equal(t, "work", *again.Work, want)
	w.crash(second)
	w.report(again, message.Succeeded)
	w.expect("0s succeeded")
	equal(t, "retried by", w.oldest().RetriedBy, "ann")
}

func TestOperatorRetryRunsAnExecutionThatWasSkipped(t *testing.T) {
	w := newWorld(t, native("a"))
	w.respond = running
	trigger := w.start(spec.Job{Schedule: every("10s")})
	w.runTo(11 * second)
	w.report(trigger, message.Succeeded)
	skipped := w.store.all()[1]
	w.do(shard.Request{Kind: shard.Retry, Execution: skipped.ID, Finished: skipped})
	w.expect("0s succeeded", "10s running")
}

func TestOperatorRetryWaitsForItsTurnAndCanBeCancelledMeanwhile(t *testing.T) {
	for cancel, want := range map[bool]string{false: "0s dispatched", true: "0s cancelled cancelled"} {
		w := newWorld(t, native("a"))
		w.report(w.start(spec.Job{}), message.Failed)
		w.respond = running
		w.do(shard.Request{Kind: shard.Trigger})
		other := w.take(message.Trigger)
		w.do(w.aboutOldest(shard.Retry))
		w.crash(0)
		w.expect("0s waiting overlap", "0s running")
		w.expectNo(message.Trigger)
		w.respond = nil
		if cancel {
			w.do(w.aboutOldest(shard.Cancel))
		}
		w.report(other, message.Succeeded)
		w.expect(want, "0s succeeded")
	}
}

func TestOperatorRetryOfWhatNeverStartedOutlastsAnEditWhileItWaits(t *testing.T) {
	w := newWorld(t)
	w.launch(spec.Job{})
	w.do(w.aboutOldest(shard.Cancel))
	w.connect(native("a"))
	w.do(shard.Request{Kind: shard.Trigger})
	other := w.take(message.Trigger)
	w.do(w.aboutOldest(shard.Retry))
	w.save(spec.Job{Timeout: "1h"})
	w.report(other, message.Succeeded)
	w.expect("0s dispatched", "0s succeeded")
}

func TestOperatorRetryIsRefusedWithTheCause(t *testing.T) {
	for cause, prepare := range map[string]func(*world){
		"is still dispatched": func(w *world) { w.do(w.aboutOldest(shard.Retry)) },
		"has no failed item":  func(w *world) { w.respond = succeeding; w.do(w.aboutOldest(shard.Retry)) },
		"has been deleted":    func(w *world) { w.do(shard.Request{Kind: shard.Delete}) },
		"changed its mode":    func(w *world) { w.save(sharded(2, "")) },
		"which is the most": func(w *world) {
			for range shard.MaxRetries {
				w.do(w.aboutOldest(shard.Retry))
				w.report(w.take(message.Trigger), message.Failed)
			}
		},
	} {
		t.Run(cause, func(t *testing.T) {
			w := newWorld(t, native("a"))
			w.report(w.start(spec.Job{}), message.Failed)
			prepare(w)
			w.expectRefusal(w.aboutOldest(shard.Retry), fault.Conflict, cause)
		})
	}
	newWorld(t).expectRefusal(shard.Request{Kind: shard.Retry, Execution: 1}, fault.NotFound, "no execution")
}

func TestARetrysStartCountsFromTheRetry(t *testing.T) {
	w := newWorld(t, native("a"))
	trigger := w.start(spec.Job{})
	w.report(trigger, message.Started)
	w.report(trigger, message.Failed)
	w.runTo(hour)
	w.do(w.aboutOldest(shard.Retry))
	equal(t, "retried at", w.oldest().RetriedAt, epoch.Add(hour))
	equal(t, "started before its attempt has", w.oldest().RunningSince().IsZero(), true)
	w.run(second)
	w.report(w.take(message.Trigger), message.Started)
	equal(t, "started at", w.oldest().StartedAt, epoch.Add(hour+second))
}

func TestARetryThatWaitsItsTurnGoesOnWaitingAfterAReload(t *testing.T) {
	w := newWorld(t, native("a"))
	w.report(w.start(spec.Job{}), message.Failed)
	w.run(second)
	w.respond = running
	later := w.start(spec.Job{})
	w.do(w.aboutOldest(shard.Retry))
	w.crash(second)
	w.expect("0s waiting overlap", "1s running")
	w.report(later, message.Succeeded)
	w.expect("0s running", "1s succeeded")
}
