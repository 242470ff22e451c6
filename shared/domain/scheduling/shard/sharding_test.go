package shard_test

import (
	"fmt"
	"testing"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/scheduling/liveness"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

func sharded(items int, allocation string) spec.Job {
	return spec.Job{Dispatch: spec.Dispatch{Mode: "sharding", Items: items, Allocation: allocation}}
}

// newShardedWorld has handlers that run until a test ends them. It returns the first triggers.
func newShardedWorld(t *testing.T, letters string, doc spec.Job) (*world, []message.Command) {
	w := newWorld(t, natives(letters)...)
	w.respond = running
	w.launch(doc)
	return w, w.takeAll(message.Trigger)
}

func TestAllocationsSplitItemsAsDocumented(t *testing.T) {
	for _, test := range []struct{ allocation, instances, want string }{
		{"contiguous", "abc", "aaaabbbccc"},
		{"contiguous", "ab", "aaaaabbbbb"},
		{"contiguous", "abc", "ab"},
		{"average", "abc", "aaabbbccca"},
		{"average", "ab", "aaaaabbbbb"},
		{"average", "abc", "ab"},
	} {
		_, triggers := newShardedWorld(t, test.instances, sharded(len(test.want), test.allocation))
		equal(t, test.allocation, receivers(triggers), test.want)
	}
}

func TestRotatingIsAverageFromAnInstanceThatDependsOnTheJob(t *testing.T) {
	w, splits := newWorld(t, natives("abc")...), map[string]bool{}
	w.respond = succeeding
	for n := range 12 {
		doc := sharded(10, "rotating")
		doc.ID = fmt.Sprint("job", n)
		w.save(doc)
		w.do(shard.Request{Kind: shard.Trigger, Job: doc.ID})
		split := receivers(w.takeAll(message.Trigger))
		w.crash(0)
		w.do(shard.Request{Kind: shard.Trigger, Job: doc.ID})
		equal(t, "the next split", receivers(w.takeAll(message.Trigger)), split)
		splits[split] = true
	}
	equal(t, "splits", splits, map[string]bool{"aaabbbccca": true, "bbbcccaaab": true, "cccaaabbbc": true})
}

func TestItemIsToldItsNumberParameterAndKey(t *testing.T) {
	doc := sharded(3, "")
	doc.Schedule, doc.Dispatch.ItemParams = every("1s"), map[string]string{"1": "Beijing"}
	w := newBusyWorld(t, doc)
	w.run(second)
	work := w.takeAll(message.Trigger)[1].Work
	equal(t, "share", *work.Share, message.Share{Item: 1, Items: 3, Param: "Beijing"})
	equal(t, "key", work.Key, "bills@2026-03-02T00:00:01Z/1")
	equal(t, "failover", work.Failover, true)
}

func TestDynamicGivesTheNextItemToWhoeverHasRoom(t *testing.T) {
	doc := sharded(7, "dynamic")
	doc.Dispatch.PerInstance, doc.StartWithin = 2, "1m"
	w, triggers := newShardedWorld(t, "ab", doc)
	equal(t, "first triggers", receivers(triggers), "abab")
	equal(t, "at once", triggers[0].Work.Share.AtOnce, true)
	for quick, item := triggers[1], 4; item < 6; item++ {
		w.crash(0)
		w.run(5 * minute) // Waiting for its own execution is no wait for an instance.
		w.report(quick, message.Succeeded)
		quick = w.take(message.Trigger)
		equal(t, "next", fmt.Sprint(quick.Session.ID, quick.Work.Share.Item), fmt.Sprint("b", item))
	}
	w.connect(natives("abc")...)
	equal(t, "a newcomer's", w.take(message.Trigger).Session.ID, "c")
}

func TestDynamicItemWaitsForAnOverloadedInstanceWhileAnotherWorks(t *testing.T) {
	doc := sharded(2, "dynamic")
	doc.StartWithin = "1m"
	w := newWorld(t, natives("ab")...)
	w.respond = overloaded("b", running)
	w.launch(doc)
	w.run(5 * minute)
	w.report(w.takeAll(message.Trigger)[0], message.Succeeded)
	w.expectItems("a succeeded", "a running")
}

func TestDynamicItemTakesTheRoomOfALaterOneThatIsGivenUp(t *testing.T) {
	doc := sharded(2, "dynamic")
	doc.Timeout, doc.OnLost, doc.Retry.Attempts = "10s", "fail", 2
	w, triggers := newShardedWorld(t, "a", doc)
	w.report(triggers[0], message.Failed)
	w.run(11*second + lostAfter)
	w.expectItems("a running", "a failed timeout")
}

func TestCompletionRuleGivesOneOutcomeOnceEveryItemHasEnded(t *testing.T) {
	for complete, needed := range map[string]int{"all": 4, "quorum": 3, "any": 1} {
		for successes := range 5 {
			doc := sharded(4, "")
			doc.Dispatch.Complete = complete
			w, triggers := newShardedWorld(t, "ab", doc)
			for i, trigger := range triggers {
				w.crash(0)
				w.expect("0s running")
				w.report(trigger, map[bool]message.ReportKind{true: message.Succeeded, false: message.Failed}[i < successes])
			}
			if successes >= needed {
				w.expect("0s succeeded")
				continue
			}
			w.expect("0s failed handler-error")
			equal(t, "detail", w.oldest().Detail, fmt.Sprintf("%d of 4 items succeeded; item %[1]d: ", successes))
		}
	}
}

func TestUnfinishedItemsOfADeadInstanceMoveAndFinishedOnesDoNot(t *testing.T) {
	w, triggers := newShardedWorld(t, "abc", sharded(10, ""))
	w.report(triggers[0], message.Succeeded)
	w.report(triggers[1], message.Succeeded)
	w.connect(natives("bc")...)
	w.crash(second)
	w.run(liveness.LossGrace)
	moved := w.takeAll(message.Trigger)
	equal(t, "moved to", receivers(moved), "bc")
	equal(t, "items", []int{moved[0].Work.Share.Item, moved[1].Work.Share.Item}, []int{2, 3})
	for _, trigger := range append(moved, triggers[4:]...) {
		w.report(trigger, message.Succeeded)
	}
	w.expect("0s succeeded")
	equal(t, "the next split", w.triggerTimes(1), "bbbbbccccc")
}

func TestEditOfTheItemsLeavesARunningExecutionAlone(t *testing.T) {
	w, _ := newShardedWorld(t, "ab", sharded(2, ""))
	w.save(sharded(5, ""))
	w.connect(native("b"))
	w.crash(0)
	w.run(liveness.LossGrace)
	equal(t, "share", *w.take(message.Trigger).Work.Share, message.Share{Item: 0, Items: 2})
}

func TestRetryScopeSaysWhichItemsRunAgain(t *testing.T) {
	for scope, want := range map[string][]string{"failed": {"1 at 7"}, "all": {"0 at ", "1 at "}} {
		doc := sharded(2, "")
		doc.Retry = spec.Retry{Attempts: 2, Backoff: "10s", Scope: scope}
		w, triggers := newShardedWorld(t, "ab", doc)
		w.report(triggers[1], message.Failed, checkpoint(1, "7"))
		w.report(triggers[0], message.Succeeded, checkpoint(1, "9"))
		w.crash(9 * second)
		w.expect("0s waiting backoff")
		w.run(second)
		var got []string
		for _, trigger := range w.takeAll(message.Trigger) {
			got = append(got, fmt.Sprint(trigger.Work.Share.Item, " at ", trigger.Work.Checkpoint))
			w.report(trigger, message.Failed)
		}
		equal(t, scope, got, want)
		w.expect("0s failed handler-error")
		equal(t, "exhausted", w.oldest().RetriesExhausted, true)
	}
}

func TestRetryOfAllItemsKeepsThemSpreadOverTheInstances(t *testing.T) {
	doc := sharded(4, "")
	doc.Retry = spec.Retry{Attempts: 2, Scope: "all"}
	w, triggers := newShardedWorld(t, "a", doc)
	w.connect(natives("ab")...)
	w.report(triggers[0], message.Failed)
	for _, trigger := range triggers[1:] {
		w.report(trigger, message.Succeeded)
	}
	w.run(second)
	equal(t, "second round", receivers(w.takeAll(message.Trigger)), "baab")
}

func TestPermanentFailureStopsARetryOfAllItems(t *testing.T) {
	doc := sharded(2, "")
	doc.Retry = spec.Retry{Attempts: 3, Scope: "all"}
	w, triggers := newShardedWorld(t, "a", doc)
	w.report(triggers[0], message.Failed)
	w.report(triggers[1], message.Failed, func(r *message.Report) { r.Permanent = true })
	w.expect("0s failed handler-error")
}
