package shard

import (
	"cmp"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
)

// MaxRetries is how often operators may have one execution tried again.
const MaxRetries = 20

// retry reopens the items of a finished execution that did not succeed. It is the
// same execution, so its slot still has only one, and keys and checkpoints carry
// over. It runs under the job as it is now, which has presumably been mended.
func (s *Shard) retry(request Request, now time.Time) error {
	r := s.runs[request.Execution]
	if r == nil && request.Finished != nil {
		r = &run{Execution: request.Finished, stored: History}
	}
	if r == nil {
		return fault.New(fault.NotFound, "there is no execution %s", request.Execution)
	}
	j := s.job(r.Job)
	if err := mayRetry(r, j); err != nil {
		return err
	}
	if s.runs[r.ID] == nil {
		s.addRun(r)
	}
	before := r.View()
	r.job, r.def, r.Version, r.watches = j, j.def, j.Version, make([]watch, len(r.Items))
	r.Retries, r.RetriedBy, r.RetriedAt, r.Rounds = r.Retries+1, request.Actor, now, 0
	// One that must wait is backlog, like a backfill, so that it makes no slot be skipped.
	waits := len(j.unfinished) > 0 && j.def.Overlap.Policy != job.Allow
	r.Stop, r.Blocker, r.Backlog, r.Requeued = nil, 0, waits, waits && len(r.Items) > 0
	r.End(api.Waiting, execution.Why{}, time.Time{})
	for i := range r.Items {
		if item := &r.Items[i]; unsuccessful(*item) {
			item.Failures, item.Failovers, item.Handovers = 0, 0, 0
			s.reopen(r, i, execution.Why{}, now)
		}
	}
	s.track(r)
	s.touch(r)
	s.review(r, now)
	s.audit(request, "execution.retry", j, before, r.View(), now)
	return nil
}

func unsuccessful(item execution.Item) bool {
	return item.Outcome == api.Failed || item.Outcome == api.Cancelled
}

func mayRetry(r *run, j *jobState) error {
	switch {
	case !r.State.Finished():
		return fault.New(fault.Conflict, "execution %s is still %s", r.ID, r.State)
	case j == nil || j.Deleted():
		return fault.New(fault.Conflict, "the job of execution %s has been deleted", r.ID)
	case j.def == nil:
		return corrupt(j)
	case len(r.Items) > 0 && !slices.ContainsFunc(r.Items, unsuccessful):
		return fault.New(fault.Conflict, "execution %s has no failed item", r.ID)
	case r.Retries >= MaxRetries:
		return fault.New(fault.Conflict, "execution %s has been retried %d times, which is the most", r.ID, MaxRetries)
	case len(r.Items) > 0 && (cmp.Or(r.Mode, job.Unicast) != j.def.Dispatch.Mode || r.Mode == job.Sharding && len(r.Items) != len(j.def.Dispatch.ItemParams)):
		return fault.New(fault.Conflict, "job %q has since changed its mode or its number of items, so those of execution %s would mean something else", j.ID, r.ID)
	case len(j.unfinished) >= job.MaxUnfinished/2:
		return crowded(j)
	}
	return nil
}
