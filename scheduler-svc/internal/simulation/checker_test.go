package simulation_test

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

// violation is a broken promise. It ends its history.
type violation string

func violate(promise, format string, args ...any) {
	panic(violation(promise + ": " + fmt.Sprintf(format, args...)))
}

// checker sees every commit and every start of a handler, and checks what can be checked at that moment.
type checker struct {
	w      *world
	tokens [shards]int64
	jobs   map[string]*trackedJob
	byKey  map[job.Key]*trackedJob
	// order has the executions as they first appeared, and unfinished those that have yet to end.
	order      []ident.Execution
	unfinished map[ident.Execution]job.Key
	attempts   map[ident.Attempt]*trackedAttempt
	processes  map[string]*process
	// starts is the executors' own record.
	starts []*task
	// reportLost has the attempts of which the bus has lost or delayed a report.
	reportLost map[ident.Attempt]bool
	// read is how far each shard's reports are committed, and begun has the executions that have had an attempt.
	read  [shards]int64
	begun map[ident.Execution]bool
	// returns are those that no commit has yet read.
	returns []returnReport
}

type trackedJob struct {
	record   job.Record
	versions map[int64]spec.Job
	periods  []period
	// token is the highest of its attempts.
	token      int64
	wasDeleted bool
}

type trackedAttempt struct {
	process      string
	dispatchedAt time.Duration
	start        *task
	givenUp      bool
	safety
}

func newChecker(w *world) checker {
	return checker{
		w: w, jobs: map[string]*trackedJob{}, byKey: map[job.Key]*trackedJob{}, unfinished: map[ident.Execution]job.Key{},
		attempts: map[ident.Attempt]*trackedAttempt{}, processes: map[string]*process{}, reportLost: map[ident.Attempt]bool{},
		begun: map[ident.Execution]bool{},
	}
}

func (ck *checker) acquired(node string, lease shard.Lease) {
	ck.w.record("shard acquired", node, lease)
	if lease.Token <= ck.tokens[lease.Shard] {
		violate("P5", "shard %d got the token %d after %d", lease.Shard, lease.Token, ck.tokens[lease.Shard])
	}
	ck.tokens[lease.Shard] = lease.Token
}

// commit passes changes to the store, and looks at what it has taken.
func (ck *checker) commit(changes []shard.Changes) error {
	err := ck.w.store.Commit(ck.w.ctx, changes)
	former := slices.IndexFunc(changes, func(c shard.Changes) bool { return c.Token != ck.tokens[c.Shard] })
	switch {
	case err == nil && former >= 0:
		c := changes[former]
		violate("P5", "shard %d took a commit under the token %d, when it had %d", c.Shard, c.Token, ck.tokens[c.Shard])
	case errors.Is(err, engine.ErrEarly):
		ck.w.record("early commit refused")
	case errors.Is(err, engine.ErrLate):
		ck.w.record("late commit refused")
	case err != nil && former >= 0:
		ck.w.record("former owner fenced")
	case err != nil:
		violate("P1", "the store refused the changes of a rightful owner, whose memory must be wrong: %v", err)
	default:
		for i := range changes {
			ck.observe(&changes[i])
		}
	}
	return err
}

func (ck *checker) observe(c *shard.Changes) {
	for _, record := range c.Jobs {
		ck.observeJob(record, c.Superseded)
	}
	for _, move := range c.Cursors {
		ck.byKey[move.Job].record.Cursor = move.To
	}
	for _, gap := range c.Gaps {
		ck.w.record("gap: "+gap.Reason, ck.byKey[gap.Job].record.ID, gap.First, gap.Last)
	}
	for _, trouble := range c.Troubles {
		ck.w.record("trouble: "+string(trouble.Kind), trouble.Execution)
	}
	// Within one commit, attempts are in no order.
	floors := map[job.Key]int64{}
	var fresh []ident.Attempt
	dispatched := func(key job.Key, version int64, id ident.Attempt, process string, token int64) {
		j := ck.byKey[key]
		floors[key] = cmp.Or(floors[key], j.token, -1)
		if token <= floors[key] {
			violate("P5", "attempt %s of %s has the token %d, after %d", id, j.record.ID, token, floors[key])
		}
		j.token, ck.attempts[id] = max(j.token, token), &trackedAttempt{process: process, dispatchedAt: ck.w.now}
		ck.attempts[id].job, fresh = j.versions[version], append(fresh, id)
	}
	for _, fire := range c.Journal {
		ck.w.record("fire journaled", fire.Execution)
		ck.byKey[fire.Job].record.Cursor = fire.Cursor
		ck.observeExecution(fire.Execution, fire.Job, fire.Cursor.Last)
		dispatched(fire.Job, ck.byKey[fire.Job].record.Version, ident.Attempt{Execution: fire.Execution, Nonce: fire.Nonce}, fire.To.Process, fire.Token)
	}
	for _, e := range c.Executions {
		if ck.w.trace != nil {
			ck.w.trace("%10.6f committed %s %s %s", ck.w.now.Seconds(), e.ID, e.State, must(e.Body()))
		}
		if e.Fired {
			ck.observeExecution(e.ID, e.JobKey, e.ScheduledAt)
		}
		ck.unfinished[e.ID] = e.JobKey
		if e.State.Finished() {
			delete(ck.unfinished, e.ID)
		}
		eachAttempt(e.Execution, func(id ident.Attempt, attempt *execution.Attempt) {
			if ck.attempts[id] == nil {
				dispatched(e.JobKey, e.Version, id, attempt.Process, attempt.Token)
			}
			seen := ck.attempts[id]
			if attempt.Outcome == execution.OutcomeUnknown && !seen.givenUp {
				ck.checkEvidence(id, attempt, seen)
				ck.checkNotBegun(id, attempt, seen)
				ck.checkStillRunning(id, attempt, seen)
			}
			if seen.givenUp && attempt.Outcome == "" {
				ck.w.record("came back", id)
			}
			seen.givenUp = attempt.Outcome == execution.OutcomeUnknown
			seen.update(e.Execution, attempt)
		})
	}
	for _, id := range fresh {
		ck.checkOverlap(id)
	}
	ck.read[c.Shard] = c.ReportPosition
	ck.checkReturns()
}

func (ck *checker) observeExecution(id ident.Execution, key job.Key, slot time.Time) {
	if latest := ck.w.clock.updateLatest(); slot.After(latest) {
		violate("P6", "the slot %s of %s fired when the time was %s", slot, ck.byKey[key].record.ID, latest)
	}
	ck.order, ck.unfinished[id] = append(ck.order, id), key
}

// observeJob begins a period at each new schedule. No edit fires backwards, even if the clock has gone back.
func (ck *checker) observeJob(record job.Record, superseded []job.Version) {
	j := ck.jobs[record.ID]
	if j == nil {
		j = &trackedJob{versions: map[int64]spec.Job{}, periods: []period{{}}}
		ck.jobs[record.ID], ck.byKey[record.Key] = j, j
	}
	j.record = record
	if j.versions[record.Version].ID == "" {
		j.versions[record.Version] = record.Current().Job()
		ck.w.record("job saved", record.Document)
	}
	next := period{schedule: j.versions[record.Version].Schedule, created: record.CreatedAt, from: later(record.UpdatedAt, record.Cursor.Last)}
	if record.Deleted() {
		j.wasDeleted = true
		next = period{from: later(record.DeletedAt, record.Cursor.Last)}
	}
	// One commit can hold several edits of a job.
	scheduleChangedBetween := false
	for _, version := range superseded {
		if version.Key == record.Key && j.versions[version.Version].ID == "" {
			j.versions[version.Version], scheduleChangedBetween = version.Job(), scheduleChangedBetween || version.Job().Schedule != next.schedule
		}
	}
	if last := &j.periods[len(j.periods)-1]; scheduleChangedBetween || next.schedule != last.schedule || !next.created.Equal(last.created) {
		last.to = next.from
		j.periods = append(j.periods, next)
	}
}

// checkEvidence verifies that only a process with a fault of its own has an attempt given up. Firefly's
// clients cannot be asked, a handler may ignore a stop, and one that the bus keeps from being heard cannot be told from a silent one.
func (ck *checker) checkEvidence(id ident.Attempt, attempt *execution.Attempt, seen *trackedAttempt) {
	const backWithin = 15 * second
	ck.w.record("given up: "+string(attempt.Reason), id)
	p := ck.processes[seen.process]
	faulty := p.dead || p.faultyUntil > 0 && p.faultyUntil+backWithin > seen.dispatchedAt
	if p.native && !faulty && attempt.StopAt.IsZero() && (attempt.Reason != execution.NoAck || !ck.reportLost[id]) {
		violate("P4", "attempt %s was given up as %s, though nothing was wrong with %s: %s", id, attempt.Reason, p.id, attempt.Detail)
	}
}

func (ck *checker) started(t *task) {
	ck.w.record("handler started", t.process.id, t.id, t.work.Key)
	switch seen := ck.attempts[t.id]; {
	case seen == nil:
		violate("P3", "attempt %s started on %s before it was committed", t.id, t.process.id)
	case seen.start != nil:
		violate("P3", "attempt %s started on %s, and again on %s", t.id, seen.start.process.id, t.process.id)
	default:
		seen.start, ck.starts = t, append(ck.starts, t)
	}
	if _, offset := t.work.ScheduledAt.In(zones[t.work.Zone]).Zone(); offset != t.work.ZoneOffset {
		violate("P6", "%s is given the offset %d in %s, which has %d", t.work.Key, t.work.ZoneOffset, t.work.Zone, offset)
	}
}

func eachAttempt(e *execution.Execution, visit func(ident.Attempt, *execution.Attempt)) {
	for i := range e.Items {
		for n := range e.Items[i].Attempts {
			attempt := &e.Items[i].Attempts[n]
			visit(ident.Attempt{Execution: e.ID, Nonce: attempt.Nonce}, attempt)
		}
	}
}
