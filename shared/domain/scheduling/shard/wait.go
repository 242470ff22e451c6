package shard

import (
	"fmt"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/job"
)

// awaitInstance has an item wait while no instance can take it, for as long as it may.
func (s *Shard) awaitInstance(r *run, i int, now time.Time) time.Time {
	item, w, v := &r.Items[i], &r.watches[i], s.viewOf(r.def.Executor)
	item.Why = execution.Why{Reason: execution.NoInstance, Detail: s.whyNoInstance(r.def, item.Target)}
	limit := r.def.StartWithin
	if item.Target != "" {
		// A broadcast does not wait long for an instance that has left.
		if w.leaveAfter == 0 {
			w.leaveAfter = item.Waited + LossGrace
		}
		limit = min(limit, w.leaveAfter)
	}
	switch {
	case s.outwaited(r, i, limit, now):
		if item.Target != "" && len(item.Attempts) == 0 {
			item.Outcome = api.Skipped
		}
		return time.Time{}
	case !v.complete(now):
		return v.completeFrom
	default:
		return now.Add(min(limit-item.Waited, waitedStep))
	}
}

// outwaited fails an item that has waited for limit, and reports whether it has.
func (s *Shard) outwaited(r *run, i int, limit time.Duration, now time.Time) bool {
	item := &r.Items[i]
	s.countWait(r, i, now)
	if item.Waited < limit {
		return false
	}
	detail := fmt.Sprintf("not started within %s: %s", spec.DurationOf(limit), item.Detail)
	why := execution.Why{Reason: execution.NoInstance, Detail: detail}
	if last := item.Last(); last != nil && last.Outcome == execution.Unknown {
		// That the work may have been done matters more than that it could not be done again.
		why = execution.Why{Reason: last.Reason, Detail: last.Detail + "; the next attempt was " + detail}
	}
	s.endItem(r, i, api.Failed, why, now)
	item.Final = true
	return true
}

// passOnWait has the next execution of a job begin with the time that it has spent behind one which found
// no instance. Otherwise each would get all of startWithin anew, and a queue could be replayed however stale.
// A repair is meant to be late, and gets its own time.
func (s *Shard) passOnWait(failed, next *run, now time.Time) {
	if failed.Reason != execution.NoInstance || len(next.Items) > 0 || next.waitingRepair() || next.stopped() != nil {
		return
	}
	var waited time.Duration
	for i := range failed.Items {
		waited = max(waited, failed.Items[i].Waited)
	}
	s.begin(next, now)
	for i := range next.watches {
		next.watches[i].countedTo = latest(next.CreatedAt, now.Add(-waited))
	}
}

// whyNoInstance names the first condition that leaves no instance.
func (s *Shard) whyNoInstance(def *job.Definition, target string) string {
	if target != "" {
		return fmt.Sprintf("instance %s has left, or takes no more work", target)
	}
	var offering, selected, open bool
	instances := s.viewOf(def.Executor).roster.Executors[def.Executor]
	for i := range instances {
		if instance := &instances[i]; instance.Offers(def.Handler) {
			selects := def.Dispatch.Selects(instance.Labels)
			offering, selected, open = true, selected || selects, open || selects && !s.rules.Cordoned(def.Executor, instance.ID)
		}
	}
	switch {
	case len(instances) == 0:
		return fmt.Sprintf("no instance of %s is connected", def.Executor)
	case !offering:
		return fmt.Sprintf("no instance of %s offers the handler %s", def.Executor, def.Handler)
	case !selected:
		return fmt.Sprintf("no instance of %s with the handler %s has the labels %s", def.Executor, def.Handler, def.Dispatch.SelectorText)
	case !open:
		return fmt.Sprintf("every instance of %s that could run it is cordoned", def.Executor)
	default:
		return fmt.Sprintf("every instance of %s that could run it is shutting down", def.Executor)
	}
}

// countWait adds to the item's wait the time that a complete roster has covered.
func (s *Shard) countWait(r *run, i int, now time.Time) {
	item, w, v := &r.Items[i], &r.watches[i], s.viewOf(r.def.Executor)
	from := latest(latest(w.countedTo, item.NotBefore), latest(v.since, v.completeFrom))
	before := item.Waited
	item.Waited += max(0, now.Sub(from))
	w.countedTo = now
	if item.Waited/waitedStep != before/waitedStep {
		s.touch(r)
	}
}
