package shard_test

import (
	"testing"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

func (w *world) startTwoItems(doc spec.Job) []message.Command {
	doc.Dispatch.Mode, doc.Dispatch.Items = "sharding", 2
	w.save(doc)
	w.do(shard.Request{Kind: shard.Trigger})
	return w.takeAll(message.Trigger)
}

func TestCancelWinsOverEnoughSuccesses(t *testing.T) {
	w := newWorld(t, native("a"))
	items := w.startTwoItems(spec.Job{Dispatch: spec.Dispatch{Complete: "any"}})
	w.report(items[0], message.Succeeded)
	w.do(shard.Request{Kind: shard.Cancel, Execution: items[0].Attempt.Execution})
	w.report(items[1], message.Cancelled)
	w.expect("0s cancelled cancelled")
}

func TestOperatorsRetryNeverRerunsASuccess(t *testing.T) {
	w := newWorld(t, native("a"))
	items := w.startTwoItems(spec.Job{Retry: spec.Retry{Attempts: 2, Scope: "all"}})
	w.report(items[0], message.Succeeded)
	w.report(items[1], message.Failed, func(r *message.Report) { r.Permanent = true })
	w.respond = func(c message.Command) []message.ReportKind { return answer(c, message.Failed) }
	w.do(shard.Request{Kind: shard.Retry, Execution: items[0].Attempt.Execution, Finished: w.store.all()[0]})
	w.run(minute)
	w.expectAttempts("a succeeded", "a failed handler-error", "a failed handler-error", "a failed handler-error")
}

func TestLostWorkThatFindsNoInstanceStillEndsAsLost(t *testing.T) {
	w, _ := newAbandonedWorld(t, spec.Job{Retry: spec.Retry{Attempts: 2}, StartWithin: "5s"})
	w.connect()
	w.run(minute)
	w.expect("0s failed lost")
}
