package shard_test

import (
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/message"
)

func TestRetriesBackOffAcrossReloadsUntilTheyRunOut(t *testing.T) {
	w := newWorld(t, native("a"))
	last := w.start(spec.Job{Retry: spec.Retry{Attempts: 4, Backoff: "10s", MaxBackoff: "25s"}})
	for _, backoff := range []time.Duration{10 * second, 20 * second, 25 * second} {
		w.report(last, message.Failed)
		w.crash(second)
		w.run(backoff - second - ms)
		w.expect("0s waiting backoff")
		w.run(ms)
		retry := w.take(message.Trigger)
		if retry.Attempt == last.Attempt || retry.Work.Key != last.Work.Key || retry.Work.Number != last.Work.Number+1 || retry.Work.Token <= last.Work.Token {
			t.Fatalf("%+v was retried as %+v", last.Work, retry.Work)
		}
		last = retry
	}
	w.report(last, message.Failed, func(r *message.Report) { r.Error = "no ledger" })
	w.expect("0s failed handler-error")
	equal(t, "detail", w.oldest().Detail, "no ledger")
	equal(t, "retries exhausted", w.oldest().RetriesExhausted, true)
}

func TestRepeatedFailureReportCostsOneAttempt(t *testing.T) {
	w := newWorld(t, native("a"))
	first := w.start(spec.Job{Retry: spec.Retry{Attempts: 2}})
	w.report(first, message.Failed)
	w.run(second)
	w.report(first, message.Failed)
	w.report(w.take(message.Trigger), message.Succeeded)
	w.expectAttempts("a failed handler-error", "a succeeded")
}

func TestPermanentFailureIsNotRetried(t *testing.T) {
	w := newWorld(t, native("a"))
	w.report(w.start(spec.Job{Retry: spec.Retry{Attempts: 3}}), message.Failed, func(r *message.Report) { r.Permanent = true })
	w.expect("0s failed handler-error")
	equal(t, "retries exhausted", w.oldest().RetriesExhausted, false)
}
