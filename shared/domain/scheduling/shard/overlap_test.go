package shard_test

import (
	"testing"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/message"
)

// newOverlappingWorld has a job whose execution of 10s is still running at 35s.
func newOverlappingWorld(t *testing.T, overlap spec.Overlap) (*world, message.Command) {
	w := newWorld(t, native("a"))
	w.respond = running
	w.save(spec.Job{Schedule: every("10s"), Overlap: overlap})
	w.runTo(10 * second)
	first := w.take(message.Trigger)
	w.runTo(35 * second)
	return w, first
}

func TestOverlapSkipNamesTheBlocker(t *testing.T) {
	w, first := newOverlappingWorld(t, spec.Overlap{})
	w.report(first, message.Succeeded)
	w.runTo(40 * second)
	w.expect("10s succeeded", "20s skipped overlap", "30s skipped overlap", "40s running")
	equal(t, "blocker", w.store.all()[2].Blocker, first.Attempt.Execution)
}

func TestOverlapAllowRunsSideBySide(t *testing.T) {
	w, _ := newOverlappingWorld(t, spec.Overlap{Policy: "allow"})
	w.expect("10s running", "20s running", "30s running")
}

func TestOverlapQueueHoldsUpToItsLimitAcrossAReload(t *testing.T) {
	w, first := newOverlappingWorld(t, spec.Overlap{Policy: "queue", Limit: 2})
	w.crash(0)
	w.runTo(40 * second)
	w.expect("10s running", "20s waiting overlap", "30s waiting overlap", "40s skipped overlap")
	w.report(first, message.Succeeded)
	w.expect("10s succeeded", "20s running", "30s waiting overlap", "40s skipped overlap")
}

func TestOverlapReplaceStartsTheLatestOnceTheOldHasStopped(t *testing.T) {
	w, first := newOverlappingWorld(t, spec.Overlap{Policy: "replace"})
	w.expect("10s stopping replaced", "20s cancelled replaced", "30s waiting overlap")
	equal(t, "cancelled attempt", w.takeAll(message.Cancel)[0].Attempt, first.Attempt)
	w.report(first, message.Cancelled)
	w.expect("10s cancelled replaced", "20s cancelled replaced", "30s running")
}

func TestOutageIsNotTakenForAnOverlap(t *testing.T) {
	w := newWorld(t, native("a"))
	w.save(spec.Job{Schedule: every("10s")})
	w.runTo(10 * second)
	first := w.take(message.Trigger)
	w.report(first, message.Started)
	w.crash(11 * second)
	w.expect("10s running")
	w.report(first, message.Succeeded, happenedAt(11*second))
	w.expect("10s succeeded", "20s dispatched")
}

func TestOldNewsOfAStartIsNotTakenForAnOverlap(t *testing.T) {
	w := newWorld(t, native("a"))
	w.save(spec.Job{Schedule: every("10s")})
	w.runTo(10 * second)
	first := w.take(message.Trigger)
	w.crash(11 * second)
	w.report(first, message.Started, happenedAt(10*second))
	w.report(first, message.Succeeded, happenedAt(11*second))
	w.expect("10s succeeded", "20s dispatched")
}

func TestOverlapIsDecidedSoonAfterReportsAreCaughtUp(t *testing.T) {
	w := newWorld(t, native("a"))
	w.report(w.start(spec.Job{Schedule: every("10s")}), message.Started)
	w.reportsUnread = true
	w.runTo(10 * second)
	w.report(w.take(message.Query), message.Started, happenedAt(0))
	w.reportsUnread, w.respond = false, running
	w.runTo(14 * second)
	w.expect("0s running", "10s skipped overlap")
}
