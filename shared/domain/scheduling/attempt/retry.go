package attempt

import (
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/job"
)

// afterFailure counts the item's last attempt against its retries, and fails the item or has it back off.
func (s *step) afterFailure(i int, why execution.Why, final bool) {
	item, retry := &s.Items[i], s.Def.Retry
	end := item.Last().EndedAt
	item.Failures++
	if final || s.retriesAllItems() || s.isStopped() || item.Failures >= retry.Attempts {
		s.endItem(i, execution.Failed, why, end)
		item.Final = final
		item.Exhausted = max(item.Failures, s.Rounds+1) >= retry.Attempts && retry.Attempts > 1
		return
	}
	s.reopenItem(i, execution.NewWhy(execution.Backoff, why.DetailMessage()), end.Add(retry.Wait(item.Failures)))
}

// retriesAllItems reports whether a failure restarts every item. An operator's retry is of the failed ones only.
func (t *Tracker) retriesAllItems() bool { return t.Def.Retry.All && t.ManualRetries == 0 }

// hasLostAllTargets reports whether the execution is a broadcast whose instances all left before it reached them.
func (t *Tracker) hasLostAllTargets() bool {
	notSkipped := func(item execution.Item) bool { return item.Outcome != execution.Skipped }
	return t.Mode == job.Broadcast && !slices.ContainsFunc(t.Items, notSkipped)
}

// shouldRestart reports whether the execution has just failed, and is to start again from nothing.
func (s *step) shouldRestart() bool {
	if s.State != execution.Failed || s.isStopped() {
		return false
	}
	failedForGood := func(item execution.Item) bool { return item.Outcome == execution.Failed && item.Final }
	return s.hasLostAllTargets() || s.retriesAllItems() && s.Rounds+1 < s.Def.Retry.Attempts && !slices.ContainsFunc(s.Items, failedForGood)
}

// restart has a broadcast that lost all its targets look for others. Any other execution begins a new round of all its items.
func (s *step) restart() {
	if s.hasLostAllTargets() {
		s.Items, s.states = []execution.Item{{Waited: s.Items[0].Waited}}, []itemState{{waitCountedTo: s.now}}
		return
	}
	s.Rounds++
	why, notBefore := execution.NewWhy(execution.Backoff, s.DetailMessage()), s.EndedAt.Add(s.Def.Retry.Wait(s.Rounds))
	for i := range s.Items {
		if item := &s.Items[i]; item.Outcome != execution.Skipped {
			item.ResetProgress()
			s.reopenItem(i, why, notBefore)
		}
	}
}

// HasNothingToRetry reports whether a finished execution has items, and none of them failed or was cancelled.
func (t *Tracker) HasNothingToRetry() bool {
	return len(t.Items) > 0 && !slices.ContainsFunc(t.Items, isRetriable)
}

func isRetriable(item execution.Item) bool {
	return item.Outcome == execution.Failed || item.Outcome == execution.Cancelled
}

// RetryFailed is an operator's retry of a finished execution. It reopens the items that did not succeed, under that version of the job.
func (t *Tracker) RetryFailed(def *job.Definition, version int64, actor string, now time.Time) {
	t.Def, t.Version, t.states = def, version, make([]itemState, len(t.Items))
	t.ManualRetries++
	t.RetriedBy, t.RetriedAt = actor, now
	t.Rounds, t.Stop, t.Blocker = 0, nil, 0
	t.State, t.Why, t.EndedAt = execution.Waiting, execution.Why{}, time.Time{}
	for i := range t.Items {
		if item := &t.Items[i]; isRetriable(*item) {
			item.Failures, item.Failovers, item.Handovers = 0, 0, 0
			t.resetItem(i, execution.Why{}, now)
		}
	}
}

// resetItem readies an item for another attempt.
func (t *Tracker) resetItem(i int, why execution.Why, notBefore time.Time) {
	item := &t.Items[i]
	item.End("", why, time.Time{})
	item.NotBefore, item.Waited, item.Final = notBefore, 0, false
	t.states[i] = itemState{}
}

func (s *step) reopenItem(i int, why execution.Why, notBefore time.Time) {
	s.resetItem(i, why, notBefore)
	s.markChanged()
}

func (s *step) endItem(i int, outcome execution.State, why execution.Why, at time.Time) {
	s.Items[i].End(outcome, why, at)
	s.markChanged()
}
