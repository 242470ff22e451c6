package shard

import (
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/job"
)

// afterFailure counts the item's last attempt against its retries.
func (s *Shard) afterFailure(r *run, i int, why execution.Why, final bool) {
	item, retry := &r.Items[i], r.def.Retry
	end := item.Last().EndedAt
	item.Failures++
	if final || r.retriesAll() || r.stopped() != nil || item.Failures >= retry.Attempts {
		s.endItem(r, i, api.Failed, why, end)
		item.Final, item.Exhausted = final, max(item.Failures, r.Rounds+1) >= retry.Attempts && retry.Attempts > 1
		return
	}
	s.reopen(r, i, execution.Why{Reason: execution.Backoff, Detail: why.Detail}, end.Add(retry.Wait(item.Failures)))
}

// startAfresh reopens every item of an execution that has just failed, if its job
// or the loss of all that a broadcast was for allows that, and reports whether it has.
func (s *Shard) startAfresh(r *run, now time.Time) bool {
	switch retry := r.def.Retry; {
	case r.stopped() != nil:
		return false
	case r.Mode == job.Broadcast && !slices.ContainsFunc(r.Items, func(i execution.Item) bool { return i.Outcome != api.Skipped }):
		r.Items, r.watches = []execution.Item{{Waited: r.Items[0].Waited}}, []watch{{countedTo: now}}
		return true
	case !r.retriesAll() || r.Rounds+1 >= retry.Attempts || slices.ContainsFunc(r.Items, func(i execution.Item) bool { return i.Outcome == api.Failed && i.Final }):
		return false
	}
	r.Rounds++
	why, notBefore := execution.Why{Reason: execution.Backoff, Detail: r.Detail}, r.EndedAt.Add(r.def.Retry.Wait(r.Rounds))
	for i := range r.Items {
		if item := &r.Items[i]; item.Outcome != api.Skipped {
			item.Forget()
			s.reopen(r, i, why, notBefore)
		}
	}
	return true
}

// retriesAll reports whether a failure starts every item afresh. An operator's retry is of the failed ones only.
func (r *run) retriesAll() bool { return r.def.Retry.All && r.Retries == 0 }

// reopen readies an item for another attempt.
func (s *Shard) reopen(r *run, i int, why execution.Why, notBefore time.Time) {
	item := &r.Items[i]
	item.End("", why, time.Time{})
	item.NotBefore, item.Waited, item.Final = notBefore, 0, false
	r.watches[i] = watch{}
	s.touch(r)
}
