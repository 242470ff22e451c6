package shard

import (
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/event"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/message"
)

// Changes is what one shard has decided. It is committed whole or not at all,
// and only under its lease.
type Changes struct {
	Lease
	Serial int64
	// PreviousSerial is that of the commit before. A store that has not reached it has lost commits, and must refuse this one.
	PreviousSerial int64
	ReportPosition int64
	// LatestSlot is the latest slot fired. The database's clock must have reached it.
	LatestSlot time.Time
	// Deadline, if set, is the last moment at which its Outcomes may be committed.
	Deadline time.Time

	// ZoneRelease, if set, names the zone data that the shard's cursors are planned by from now on.
	ZoneRelease string

	// Jobs are written with their cursors. Cursors has those of all other jobs.
	Jobs       []job.Record
	Superseded []job.Version
	// Expired are superseded versions to be deleted.
	Expired []job.Version
	// Purged are jobs to be deleted, with their cursors.
	Purged     []job.Key
	Cursors    []CursorMove
	Gaps       []job.Gap
	Executions []ExecutionWrite
	Results    []RequestResult
	Audit      []api.AuditEntry
	Troubles   []Trouble
	// Reserved are reservations to be stored. Released names the changes whose reservations are to be deleted.
	Reserved []Reservation
	Released []string
	// FollowUps go to the shards of their jobs, which the store works out.
	FollowUps []Request
	// Commands go to the outbox, in one row that Serial numbers.
	Commands []message.Command
	// Transient commands are published after the commit, and not stored: whoever misses one asks again.
	Transient []message.Command
	// Journal is a new entry that Serial numbers. Filed has the serials of those to be deleted.
	Journal []JournaledFire
	Flushed []int64
	// Events go to another such row. They are in the order of the executions' first change.
	Events []event.Execution
}

// outline is what consumers of events are told of each change in.
type outline struct {
	state            api.State
	reason           execution.Reason
	attempts         int
	unconfirmedStops int
}

func outlineOf(e *execution.Execution) outline {
	return outline{e.State, e.Reason, e.Attempts(), e.UnconfirmedStops()}
}

// CursorMove commits only if the stored cursor is still at From.
type CursorMove struct {
	Job  job.Key
	From time.Time
	To   job.Cursor
}

// Table is where an execution is stored.
type Table uint8

// The places. Finished executions are kept apart, off the hot path.
const (
	NoTable Table = iota
	Unfinished
	History
)

// ExecutionWrite stores an execution. It points into the shard's memory, and
// is good only until the shard's next input.
type ExecutionWrite struct {
	*execution.Execution
	From, To Table
	// Fired is set at the first write of a slot that did not go through the journal, and Ended at the one that ends it.
	Fired, Ended bool
	// Offset is how long after its slot the job means to fire.
	Offset time.Duration
}

// pending is what has changed since the last TakeChanges.
type pending struct {
	Changes
	jobs, purged []*jobState
	runs         []*run
	troubles     []*trouble
	urgent       bool
}

// Urgency says how soon the shard's changes should be committed.
type Urgency uint8

// The urgencies, rising.
const (
	// NoChanges: there is nothing to commit.
	NoChanges Urgency = iota
	// CommitSoon: the changes only record what has happened, and may wait for company.
	CommitSoon
	// CommitNow: an executor or a caller waits for them.
	CommitNow
)

// Urgency returns how soon TakeChanges should be called.
func (s *Shard) Urgency() Urgency {
	switch p := &s.pending; {
	case p.urgent:
		return CommitNow
	case len(p.jobs)+len(p.runs)+len(p.troubles)+len(p.Commands)+len(p.Transient) > 0:
		return CommitSoon
	default:
		return NoChanges
	}
}

// TakeChanges returns all that was decided since the last call. The shard goes
// on as if it were committed. In a burst, fires go to the journal.
func (s *Shard) TakeChanges(now time.Time, burst bool) Changes {
	s.nextSerial(now) // It also tells the age of a row in the outbox.
	// A job whose earlier fire is being filed has two changes, and stays out of the new entry.
	s.fileJournal()
	if burst {
		s.journalFires()
	}
	changes := s.pending.Changes
	changes.Executions = make([]ExecutionWrite, 0, len(s.pending.runs))
	changes.Lease, changes.Serial, changes.ReportPosition = s.lease, s.serial, s.reportPosition
	changes.PreviousSerial, s.storedSerial = s.storedSerial, s.serial
	if s.storedZones != s.zones.Release {
		changes.ZoneRelease, s.storedZones = s.zones.Release, s.zones.Release
	}

	for _, j := range s.pending.purged {
		// One that has been saved again meanwhile keeps its row.
		if !j.changed {
			delete(s.jobs, j.ID)
			changes.Purged = append(changes.Purged, j.Key)
			for version := max(j.Version-job.KeptVersions, 1); version < j.Version; version++ {
				changes.Expired = append(changes.Expired, job.Version{Key: j.Key, Version: version})
			}
		}
	}
	for _, j := range s.pending.jobs {
		if j.recordChanged {
			changes.Jobs = append(changes.Jobs, j.Record)
		} else {
			changes.Cursors = append(changes.Cursors, CursorMove{Job: j.Key, From: j.storedNext, To: j.Cursor})
		}
		j.storedNext, j.changed, j.recordChanged = j.Cursor.Next, false, false
		s.rest(j, now)
	}
	for _, r := range s.pending.runs {
		to := Unfinished
		if r.State.Finished() {
			to = History
			delete(s.runs, r.ID)
		}
		write := ExecutionWrite{
			Execution: r.Execution, From: r.stored, To: to,
			Fired: r.Revision == 0 && r.Cause == execution.Scheduled, Ended: to == History && r.stored != History,
		}
		if r.def != nil {
			write.Offset = r.def.Offset
		}
		if outline := outlineOf(r.Execution); outline != r.announced {
			r.announced = outline
			r.Revision++
			if s.events {
				changes.Events = append(changes.Events, r.Event(now))
			}
		}
		changes.Executions = append(changes.Executions, write)
		r.stored, r.changed = to, false
		if r.job != nil {
			r.job.changedRuns = 0
			s.rest(r.job, now)
		}
	}
	for _, t := range s.pending.troubles {
		changes.Troubles, t.changed = append(changes.Troubles, t.Trouble), false
	}
	s.pending = pending{}
	return changes
}

func (s *Shard) touchCursor(j *jobState) {
	if !j.changed {
		j.changed = true
		s.pending.jobs = append(s.pending.jobs, j)
	}
}

func (s *Shard) touchRecord(j *jobState) {
	s.touchCursor(j)
	j.recordChanged = true
}

func (s *Shard) touch(r *run) {
	if !r.changed {
		r.changed = true
		s.pending.runs = append(s.pending.runs, r)
		if r.job != nil {
			r.job.changedRuns++
		}
	}
}

func (s *Shard) send(command message.Command, now time.Time) {
	command.IssuedAt = now
	if command.Kind == message.Release || command.Kind == message.Confirm {
		s.pending.Transient = append(s.pending.Transient, command)
	} else {
		s.pending.Commands = append(s.pending.Commands, command)
	}
	s.pending.urgent = s.pending.urgent || command.Kind != message.Release
}
