package shard_test

import (
	"slices"
	"testing"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

var followUps = spec.Then{Success: []string{"mail"}, Failure: []string{"page"}}

// expectFollowUps checks the jobs of all the follow-ups that were ever committed.
func (w *world) expectFollowUps(want ...string) {
	w.t.Helper()
	var got []string
	for _, request := range w.store.followUps {
		got = append(got, request.Job)
	}
	equal(w.t, "follow-ups", got, want)
}

func TestFollowUpStartsOncePerExecutionWithItsScheduledTime(t *testing.T) {
	doc := sharded(3, "")
	doc.Then = followUps
	w, triggers := newShardedWorld(t, "a", doc)
	w.save(spec.Job{ID: "mail"})
	for _, trigger := range slices.Concat(triggers, triggers) {
		w.crash(second)
		w.report(trigger, message.Succeeded)
	}
	w.expectFollowUps("mail")
	w.do(w.store.followUps[0])
	w.expect("0s succeeded", "0s running")
	equal(t, "follows", w.store.all()[1].View().Follows, w.oldest().ID)
}

func TestEachOutcomeAsksForItsFollowUpsOnlyOnceAndOnlyWhenFinal(t *testing.T) {
	w := newWorld(t, native("a"))
	w.report(w.start(spec.Job{Then: followUps, Retry: spec.Retry{Attempts: 2, Backoff: "0s"}}), message.Failed)
	w.expectFollowUps()
	for _, result := range []message.ReportKind{message.Failed, message.Failed, message.Failed, message.Succeeded} {
		if w.oldest().State.Finished() {
			w.expectFollowUps("page")
			w.do(w.aboutOldest(shard.Retry))
		}
		w.report(w.take(message.Trigger), result)
	}
	w.expectFollowUps("page", "mail")
}

func TestCancelledExecutionHasNoFollowUp(t *testing.T) {
	w := newWorld(t)
	w.launch(spec.Job{Then: followUps})
	w.do(w.aboutOldest(shard.Cancel))
	w.expectFollowUps()
}

func TestLateSuccessAsksForItsFollowUps(t *testing.T) {
	w, trigger := newAbandonedWorld(t, spec.Job{Then: followUps})
	w.run(minute)
	for range 2 {
		w.crash(0)
		w.report(trigger, message.Succeeded)
	}
	w.expectFollowUps("page", "mail")
}

func TestStaleResultStartsNoFollowUpThatWasAddedSince(t *testing.T) {
	w, old := newAbandonedWorld(t, spec.Job{OnLost: "failover"})
	w.run(minute)
	w.report(w.take(message.Trigger), message.Succeeded)
	w.save(spec.Job{Then: followUps})
	w.report(old, message.Failed)
	w.expectFollowUps()
}

func TestFollowUpThatCannotRunShowsWhy(t *testing.T) {
	w := newWorld(t, native("a"))
	w.save(spec.Job{})
	for _, chain := range [][]string{{jobID, "other"}, make([]string, job.MaxChain+1), {"other"}, {"other"}} {
		w.do(shard.Request{Kind: shard.FollowUp, ScheduledAt: epoch, Chain: chain})
	}
	w.do(shard.Request{Kind: shard.Pause})
	w.do(shard.Request{Kind: shard.FollowUp, ScheduledAt: epoch})
	w.expect("0s skipped cycle", "0s skipped cycle", "0s dispatched", "0s skipped overlap", "0s skipped paused")
}

func TestCycleThatSlippedPastSavingStopsAtItsFirstRepeat(t *testing.T) {
	w := newBusyWorld(t, spec.Job{ID: "mail", Then: spec.Then{Success: []string{jobID}}})
	w.launch(spec.Job{Then: followUps})
	w.do(w.store.followUps[0])
	w.do(w.store.followUps[1])
	w.expect("0s succeeded", "0s succeeded", "0s skipped cycle")
	w.expectFollowUps("mail", jobID)
}
