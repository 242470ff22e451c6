package simulation_test

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

// breach is a broken promise. It ends its history.
type breach string

func broken(promise, format string, args ...any) {
	panic(breach(promise + ": " + fmt.Sprintf(format, args...)))
}

// witness sees every commit and every start of a handler, and checks what can be checked at that moment.
type witness struct {
	w      *world
	tokens [shards]int64
	jobs   map[string]*witnessedJob
	byKey  map[job.Key]*witnessedJob
	// order has the executions as they first appeared, and unfinished those that have yet to end.
	order      []ident.Execution
	unfinished map[ident.Execution]job.Key
	attempts   map[ident.Attempt]*witnessedAttempt
	processes  map[string]*process
	// starts is the executors' own record.
	starts []*task
	// unheard has the attempts of which the bus has lost or delayed a report.
	unheard map[ident.Attempt]bool
	// read is how far each shard's reports are committed, and begun has the executions that have had an attempt.
	read  [shards]int64
	begun map[ident.Execution]bool
	// returns are those that no commit has yet read.
	returns []comeback
}

type witnessedJob struct {
	record   job.Record
	versions map[int64]spec.Job
	periods  []period
	// token is the highest of its attempts.
	token      int64
	wasDeleted bool
}

type witnessedAttempt struct {
	process      string
	dispatchedAt time.Duration
	start        *task
	givenUp      bool
	safety
}

func newWitness(w *world) witness {
	return witness{
		w: w, jobs: map[string]*witnessedJob{}, byKey: map[job.Key]*witnessedJob{}, unfinished: map[ident.Execution]job.Key{},
		attempts: map[ident.Attempt]*witnessedAttempt{}, processes: map[string]*process{}, unheard: map[ident.Attempt]bool{},
		begun: map[ident.Execution]bool{},
	}
}

func (v *witness) acquired(node string, lease shard.Lease) {
	v.w.note("shard acquired", node, lease)
	if lease.Token <= v.tokens[lease.Shard] {
		broken("P5", "shard %d got the token %d after %d", lease.Shard, lease.Token, v.tokens[lease.Shard])
	}
	v.tokens[lease.Shard] = lease.Token
}

// commit passes changes to the store, and looks at what it has taken.
func (v *witness) commit(changes []shard.Changes) error {
	err := v.w.store.Commit(v.w.ctx, changes)
	former := slices.IndexFunc(changes, func(c shard.Changes) bool { return c.Token != v.tokens[c.Shard] })
	switch {
	case err == nil && former >= 0:
		c := changes[former]
		broken("P5", "shard %d took a commit under the token %d, when it had %d", c.Shard, c.Token, v.tokens[c.Shard])
	case errors.Is(err, app.ErrEarly):
		v.w.note("early commit refused")
	case errors.Is(err, app.ErrLate):
		v.w.note("late commit refused")
	case err != nil && former >= 0:
		v.w.note("former owner fenced")
	case err != nil:
		broken("P1", "the store refused the changes of a rightful owner, whose memory must be wrong: %v", err)
	default:
		for i := range changes {
			v.saw(&changes[i])
		}
	}
	return err
}

func (v *witness) saw(c *shard.Changes) {
	for _, record := range c.Jobs {
		v.sawJob(record, c.Superseded)
	}
	for _, move := range c.Cursors {
		v.byKey[move.Job].record.Cursor = move.To
	}
	for _, gap := range c.Gaps {
		v.w.note("gap: "+gap.Reason, v.byKey[gap.Job].record.ID, gap.First, gap.Last)
	}
	for _, trouble := range c.Troubles {
		v.w.note("trouble: "+string(trouble.Kind), trouble.Execution)
	}
	// Within one commit, attempts are in no order.
	floors := map[job.Key]int64{}
	var fresh []ident.Attempt
	dispatched := func(key job.Key, version int64, id ident.Attempt, process string, token int64) {
		j := v.byKey[key]
		floors[key] = cmp.Or(floors[key], j.token, -1)
		if token <= floors[key] {
			broken("P5", "attempt %s of %s has the token %d, after %d", id, j.record.ID, token, floors[key])
		}
		j.token, v.attempts[id] = max(j.token, token), &witnessedAttempt{process: process, dispatchedAt: v.w.now}
		v.attempts[id].job, fresh = j.versions[version], append(fresh, id)
	}
	for _, fire := range c.Journal {
		v.w.note("fire journaled", fire.Execution)
		v.byKey[fire.Job].record.Cursor = fire.Cursor
		v.sawExecution(fire.Execution, fire.Job, fire.Cursor.Last)
		dispatched(fire.Job, v.byKey[fire.Job].record.Version, ident.Attempt{Execution: fire.Execution, Nonce: fire.Nonce}, fire.To.Process, fire.Token)
	}
	for _, e := range c.Executions {
		if v.w.trace != nil {
			v.w.trace("%10.6f committed %s %s %s", v.w.now.Seconds(), e.ID, e.State, must(e.Body()))
		}
		if e.Fired {
			v.sawExecution(e.ID, e.JobKey, e.ScheduledAt)
		}
		v.unfinished[e.ID] = e.JobKey
		if e.State.Finished() {
			delete(v.unfinished, e.ID)
		}
		eachAttempt(e.Execution, func(id ident.Attempt, attempt *execution.Attempt) {
			if v.attempts[id] == nil {
				dispatched(e.JobKey, e.Version, id, attempt.Process, attempt.Token)
			}
			seen := v.attempts[id]
			if attempt.Outcome == execution.Unknown && !seen.givenUp {
				v.checkEvidence(id, attempt, seen)
				v.checkNotBegun(id, attempt, seen)
				v.checkStillRunning(id, attempt, seen)
			}
			if seen.givenUp && attempt.Outcome == "" {
				v.w.note("came back", id)
			}
			seen.givenUp = attempt.Outcome == execution.Unknown
			seen.note(e.Execution, attempt)
		})
	}
	for _, id := range fresh {
		v.checkOverlap(id)
	}
	v.read[c.Shard] = c.ReportPosition
	v.checkReturns()
}

func (v *witness) sawExecution(id ident.Execution, key job.Key, slot time.Time) {
	if latest := v.w.clock.latest(); slot.After(latest) {
		broken("P6", "the slot %s of %s fired when the time was %s", slot, v.byKey[key].record.ID, latest)
	}
	v.order, v.unfinished[id] = append(v.order, id), key
}

// sawJob begins a period at each new schedule. No edit fires backwards, even if the clock has gone back.
func (v *witness) sawJob(record job.Record, superseded []job.Version) {
	j := v.jobs[record.ID]
	if j == nil {
		j = &witnessedJob{versions: map[int64]spec.Job{}, periods: []period{{}}}
		v.jobs[record.ID], v.byKey[record.Key] = j, j
	}
	j.record = record
	if j.versions[record.Version].ID == "" {
		j.versions[record.Version] = record.Current().Job()
		v.w.note("job saved", record.Document)
	}
	next := period{schedule: j.versions[record.Version].Schedule, created: record.CreatedAt, from: later(record.UpdatedAt, record.Cursor.Last)}
	if record.Deleted() {
		j.wasDeleted = true
		next = period{from: later(record.DeletedAt, record.Cursor.Last)}
	}
	// One commit can hold several edits of a job.
	detour := false
	for _, version := range superseded {
		if version.Key == record.Key && j.versions[version.Version].ID == "" {
			j.versions[version.Version], detour = version.Job(), detour || version.Job().Schedule != next.schedule
		}
	}
	if last := &j.periods[len(j.periods)-1]; detour || next.schedule != last.schedule || !next.created.Equal(last.created) {
		last.to = next.from
		j.periods = append(j.periods, next)
	}
}

// checkEvidence holds that only a process with a fault of its own has an attempt given up. Firefly's
// clients cannot be asked, a handler may ignore a stop, and one that the bus keeps from being heard is as good as mute.
func (v *witness) checkEvidence(id ident.Attempt, attempt *execution.Attempt, seen *witnessedAttempt) {
	const backWithin = 15 * second
	v.w.note("given up: "+string(attempt.Reason), id)
	p := v.processes[seen.process]
	troubled := p.dead || p.troubledUntil > 0 && p.troubledUntil+backWithin > seen.dispatchedAt
	if p.native && !troubled && attempt.StopAt.IsZero() && (attempt.Reason != execution.NoAck || !v.unheard[id]) {
		broken("P4", "attempt %s was given up as %s, though nothing was wrong with %s: %s", id, attempt.Reason, p.id, attempt.Detail)
	}
}

func (v *witness) started(t *task) {
	v.w.note("handler started", t.process.id, t.id, t.work.Key)
	switch seen := v.attempts[t.id]; {
	case seen == nil:
		broken("P3", "attempt %s started on %s before it was committed", t.id, t.process.id)
	case seen.start != nil:
		broken("P3", "attempt %s started on %s, and again on %s", t.id, seen.start.process.id, t.process.id)
	default:
		seen.start, v.starts = t, append(v.starts, t)
	}
	if _, offset := t.work.ScheduledAt.In(zones[t.work.Zone]).Zone(); offset != t.work.ZoneOffset {
		broken("P6", "%s is given the offset %d in %s, which has %d", t.work.Key, t.work.ZoneOffset, t.work.Zone, offset)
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
