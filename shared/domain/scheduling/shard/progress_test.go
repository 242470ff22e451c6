package shard_test

import (
	"fmt"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

func checkpoint(sequence int64, text string) func(*message.Report) {
	return func(r *message.Report) { r.Progress = &message.Progress{Sequence: sequence, Checkpoint: text} }
}

// saveCheckpoint reports whether the checkpoint was confirmed.
func (w *world) saveCheckpoint(trigger message.Command, sequence int64, text string) bool {
	w.t.Helper()
	w.report(trigger, message.Started, checkpoint(sequence, text))
	confirm := w.take(message.Confirm)
	equal(w.t, "confirmed sequence", confirm.Sequence, sequence)
	return !confirm.Stale
}

func TestLaterAttemptResumesFromTheLatestCheckpoint(t *testing.T) {
	w := newWorld(t, native("a"))
	first := w.start(spec.Job{Retry: spec.Retry{Attempts: 2}})
	equal(t, "confirmed", w.saveCheckpoint(first, 2, "200"), true)
	w.crash(0)
	equal(t, "an overtaken one is confirmed", w.saveCheckpoint(first, 1, "100"), true)
	w.report(first, message.Failed)
	w.crash(second)
	next := w.take(message.Trigger)
	equal(t, "resumed from", next.Work.Checkpoint, "200")
	equal(t, "a higher token", next.Work.Token > first.Work.Token, true)
	w.saveCheckpoint(next, 1, "300")
	equal(t, "each attempt counts from 1", w.oldest().Items[0].Checkpoint, "300")
}

func TestProgressIsStoredAndNotAnswered(t *testing.T) {
	w := newWorld(t, native("a"))
	trigger := w.start(spec.Job{})
	w.report(trigger, message.Started, func(r *message.Report) { r.Progress = &message.Progress{Done: 3, Total: 10} })
	w.expectNo(message.Confirm)
	w.saveCheckpoint(trigger, 1, "x")
	equal(t, "progress", w.oldest().Items[0].Progress, api.Progress{Done: 3, Total: 10})
}

func TestReplacedAttemptIsRefusedDismissedOnceAndShownAsStale(t *testing.T) {
	w, old := newAbandonedWorld(t, spec.Job{OnLost: "failover"})
	w.saveCheckpoint(old, 1, "100")
	w.run(minute)
	w.crash(0)
	equal(t, "confirmed", w.saveCheckpoint(old, 2, "200"), false)
	equal(t, "dismissed", w.take(message.Cancel).Attempt, old.Attempt)
	w.crash(0)
	w.report(old, message.Started)
	w.expectNo(message.Cancel)
	w.report(old, message.Succeeded, checkpoint(3, "300"))
	w.expect("0s running")
	equal(t, "checkpoint", w.oldest().Items[0].Checkpoint, "100")
	equal(t, "stale", w.oldest().Attempts[0].Stale, true)
}

func TestLostAttemptThatNothingReplacedMayGoOn(t *testing.T) {
	w, trigger := newAbandonedWorld(t, spec.Job{})
	w.run(minute)
	w.crash(0)
	equal(t, "confirmed", w.saveCheckpoint(trigger, 1, "100"), true)
	w.expectNo(message.Cancel)
	w.expect("0s running")
	w.run(minute)
	w.do(w.aboutOldest(shard.Retry))
	equal(t, "resumed from", w.take(message.Trigger).Work.Checkpoint, "100")
}

func TestCheckpointOfAnUnknownAttemptIsRefused(t *testing.T) {
	w := newWorld(t, native("a"))
	trigger := w.start(spec.Job{})
	trigger.Attempt.Execution++
	equal(t, "confirmed", w.saveCheckpoint(trigger, 1, "100"), false)
}

func TestHandoverCostsNoAttemptUpToALimit(t *testing.T) {
	w := newWorld(t, native("a"))
	trigger := w.start(spec.Job{OnLost: "fail"})
	for n := range job.MaxHandovers {
		w.report(trigger, message.Started)
		w.crash(0)
		w.report(trigger, message.HandedOver, checkpoint(1, fmt.Sprint(n)))
		trigger = w.take(message.Trigger)
		equal(t, "resumed from", trigger.Work.Checkpoint, fmt.Sprint(n))
	}
	w.report(trigger, message.HandedOver)
	w.expect("0s failed handed-over")
}

func TestReportFromTheFutureKeepsItsLengthAndEndsNow(t *testing.T) {
	w := newWorld(t, native("a"))
	trigger := w.start(spec.Job{})
	w.run(2 * second)
	w.report(trigger, message.Succeeded, happenedAt(hour), func(r *message.Report) { r.StartedAt = r.At.Add(-second) })
	equal(t, "start", w.oldest().StartedAt, epoch.Add(second))
	equal(t, "end", w.oldest().EndedAt, w.now)
}
