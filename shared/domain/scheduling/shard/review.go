package shard

import (
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
)

// newRun returns an execution that the shard does not yet know.
func (s *Shard) newRun(j *jobState, cause execution.Cause, scheduledAt, now time.Time) *run {
	return &run{job: j, def: j.def, Execution: &execution.Execution{
		ID:          ident.NewExecution(s.nextSerial(now), s.lease.Shard),
		JobKey:      j.Key,
		Version:     j.Version,
		ScheduledAt: scheduledAt,
		State:       api.Waiting,
		Job:         j.ID,
		Group:       j.def.Group,
		Cause:       cause,
		CreatedAt:   now,
	}}
}

// review does whatever an unfinished execution needs now, and sets its timer.
// Every input ends here, so a rule holds however the execution came to its state.
func (s *Shard) review(r *run, now time.Time) {
	state, why := r.State, r.Why
	var wake time.Time
	if !r.begun() {
		s.begin(r, now)
	}
	if r.begun() {
		wake = s.reviewItems(r, now)
		r.Settle()
		if r.State == api.Failed && s.startAfresh(r, now) {
			r.Settle()
			wake = now.Truncate(time.Microsecond)
		}
	}
	// In an outage nothing else would take it out of the journal, where people cannot see it.
	fileAt := r.CreatedAt.Add(maxJournaled)
	if r.State != state || r.Why != why || r.journaled && (!now.Before(fileAt) || !s.viewOf(r.def.Executor).fresh(now)) {
		s.touch(r)
	} else if r.journaled {
		wake = earliest(wake, fileAt)
	}
	s.reviews.set(r, wake)
	s.setAwaitsPlace(r, r.couldUsePlace())
	s.reviewAttemptTroubles(r, now)
	if r.State.Finished() {
		s.finish(r, now)
	}
	s.unpark(r.job, now)
}

func (r *run) begun() bool { return len(r.Items) > 0 && !r.Requeued }

// begin gives an execution its items, or lets those of a retry go on, if its turn has come.
func (s *Shard) begin(r *run, now time.Time) {
	if r.job.unfinished[0] == r && !r.overlaps() {
		r.job.putBegunFirst()
	}
	switch stop := r.stopped(); {
	case stop != nil && !r.Requeued:
		r.End(api.Cancelled, *stop, now)
	case stop == nil && !r.mayBegin():
		r.Queued, r.Why = true, execution.Why{Reason: execution.Overlap, Detail: "it waits for the job's earlier executions"}
	case r.Requeued:
		r.Requeued = false
		s.touch(r)
	default:
		dispatch := r.def.Dispatch
		r.Mode, r.Complete = dispatch.Mode, dispatch.Complete
		if r.Mode == job.Unicast {
			r.Mode = ""
		}
		r.Blocker = 0
		count := max(len(dispatch.ItemParams), 1)
		r.Items, r.watches = make([]execution.Item, count), slices.Repeat([]watch{{countedTo: now}}, count)
		s.touch(r)
	}
}

// reviewItems returns when an item next needs a look, or zero if only an input
// can change anything.
func (s *Shard) reviewItems(r *run, now time.Time) (wake time.Time) {
	// Open attempts go first: one that is given up makes room for any waiting item.
	for i := range r.Items {
		if r.Items[i].Open() != nil {
			wake = earliest(wake, s.follow(r, i, now))
		}
	}
	var held holdings
	for i := 0; i < len(r.Items); i++ { // A broadcast gets its items on the way.
		if item := &r.Items[i]; item.Open() == nil && item.Outcome == "" {
			wake = earliest(wake, s.place(r, i, &held, now))
		}
	}
	return wake
}

func (s *Shard) reviewAll(j *jobState, now time.Time) {
	for _, r := range slices.Clone(j.unfinished) {
		s.review(r, now)
	}
}

func (s *Shard) track(r *run) {
	j, at := r.job, len(r.job.unfinished)
	// Repairs can wait, and a slot must not wait for a whole backfill.
	for !r.waitingRepair() && r.def.Overlap.Policy != job.Allow && at > 0 && j.unfinished[at-1].waitingRepair() {
		at--
	}
	j.unfinished = slices.Insert(j.unfinished, at, r)
	s.index(r)
}

func (s *Shard) index(r *run) { s.byExecutor.add(r) }

func (s *Shard) unindex(r *run) {
	s.byExecutor.remove(r)
	s.setAwaitsPlace(r, false)
}

// runsByExecutor is a set of executions, by the name of their executor.
type runsByExecutor map[string]map[*run]struct{}

func (b runsByExecutor) add(r *run) {
	runs := b[r.def.Executor]
	if runs == nil {
		runs = map[*run]struct{}{}
		b[r.def.Executor] = runs
	}
	runs[r] = struct{}{}
}

func (b runsByExecutor) remove(r *run) {
	runs := b[r.def.Executor]
	delete(runs, r)
	if len(runs) == 0 {
		delete(b, r.def.Executor)
	}
}

// finish hands the place of an execution that has ended to what waits for it.
func (s *Shard) finish(r *run, now time.Time) {
	j := r.job
	s.unindex(r)
	j.unfinished = slices.DeleteFunc(j.unfinished, func(other *run) bool { return other == r })
	s.skipIfOverlapped(r, now)
	if len(j.unfinished) > 0 {
		s.passOnWait(r, j.unfinished[0], now)
		s.reviews.soon(j.unfinished[0], now)
	}
	s.expire(j, r.Version)
	s.restartDelay(j, r.EndedAt)
	s.askForFollowUps(r, r.def, now)
	s.judge(r, now)
}
