package shard

import (
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/message"
)

// In a burst, the fires of one commit are stored as one row, an entry of the journal,
// and not as a cursor, an execution and a command each. They are filed in their
// tables when anything more happens to one of them, which for a quick job is its end.
//
// An entry is filed whole, in the commit that deletes it, and entries are filed in
// order. So none of a stored entry's executions is in a table, and none of its jobs
// has been edited since.

// maxJournaled is how long a fire of which nothing is heard stays in the journal. It outlasts a burst's head start.
const maxJournaled = 25 * time.Second

// JournaledFire is a slot that has just been dispatched as a single attempt.
type JournaledFire struct {
	Job job.Key
	// Cursor is the job's, after the slot, which is Cursor.Last.
	Cursor    job.Cursor
	Execution ident.Execution
	// At is when the execution was created, and the attempt dispatched.
	At      time.Time
	Backlog bool
	// Offset is how long after its slot the job means to fire. It is not stored.
	Offset time.Duration
	Nonce  uint64
	Token  int64
	To     Target
}

// Target is where an attempt was sent.
type Target struct {
	Instance string          `json:"instance"`
	Process  string          `json:"process"`
	Native   bool            `json:"native,omitempty"`
	Session  message.Session `json:"session"`
}

// JournalEntry is the fires that one commit has put in the journal.
type JournalEntry struct {
	Serial int64
	Fires  []JournaledFire
}

// entry is an Entry in memory.
type entry struct {
	serial int64
	runs   []*run
}

// Fired returns how many executions have changed since the last TakeChanges, if any is a new slot's.
func (s *Shard) Fired() int {
	if s.pending.LatestSlot.IsZero() {
		return 0
	}
	return len(s.pending.runs)
}

// justFired reports whether a Fire would say all that has changed for r's job.
func (r *run) justFired() bool {
	if r.stored != NoTable || r.Revision > 0 || r.Cause != execution.Scheduled || r.State != api.Dispatched || r.Mode != "" || r.Queued {
		return false
	}
	attempt, j := r.Items[0].Open(), r.job
	return j.changedRuns == 1 && !j.recordChanged && j.Cursor.Last.Equal(r.ScheduledAt) && attempt.DispatchedAt.Equal(r.CreatedAt) && attempt.Repeats == 0
}

// journalFires moves the pending fires to a new entry. Their triggers need no outbox:
// the shard's next owner would repeat them.
func (s *Shard) journalFires() {
	p, added := &s.pending, entry{serial: s.serial}
	p.Journal = make([]JournaledFire, 0, len(p.runs))
	p.runs = slices.DeleteFunc(p.runs, func(r *run) bool {
		if !r.justFired() {
			return false
		}
		attempt := r.Items[0].Open()
		p.Journal = append(p.Journal, JournaledFire{
			Job: r.JobKey, Cursor: r.job.Cursor, Execution: r.ID, At: r.CreatedAt, Backlog: r.Backlog, Offset: r.def.Offset, Nonce: attempt.Nonce, Token: attempt.Token,
			To: Target{Instance: attempt.Instance, Process: attempt.Process, Native: attempt.Native, Session: attempt.Session},
		})
		r.changed, r.journaled, r.announced, r.Revision = false, true, outlineOf(r.Execution), 1
		r.job.changed, r.job.changedRuns, r.job.journaled = false, 0, s.serial
		added.runs = append(added.runs, r)
		return true
	})
	if len(added.runs) == 0 {
		return
	}
	s.journal = append(s.journal, added)
	p.jobs = slices.DeleteFunc(p.jobs, func(j *jobState) bool { return !j.changed })
	if len(added.runs) == len(p.Commands) && len(p.Transient) == 0 {
		p.Commands, p.Transient = nil, p.Commands
		return
	}
	p.Commands = slices.DeleteFunc(p.Commands, func(command message.Command) bool {
		r := s.runs[command.Attempt.Execution]
		fired := r != nil && r.journaled && command.Kind == message.Trigger && !r.changed
		if fired {
			p.Transient = append(p.Transient, command)
		}
		return fired
	})
}

// fileJournal adds to the pending changes the entries that must not outlast them.
func (s *Shard) fileJournal() {
	var through int64
	for _, j := range s.pending.jobs {
		through = max(through, j.journaled)
	}
	for _, r := range s.pending.runs {
		if r.job != nil {
			through = max(through, r.job.journaled)
		}
	}
	for len(s.journal) > 0 && s.journal[0].serial <= through {
		for _, r := range s.journal[0].runs {
			s.restore(r)
		}
		s.pending.Flushed = append(s.pending.Flushed, s.journal[0].serial)
		s.journal[0] = entry{}
		s.journal = s.journal[1:]
	}
}

// restore has an execution of the journal written to its table, after the event of its fire.
func (s *Shard) restore(r *run) {
	r.stored, r.journaled = NoTable, false
	s.touch(r)
	if r.job != nil && !r.job.NoCursor {
		s.touchCursor(r.job)
	}
	if s.events {
		s.pending.Events = append(s.pending.Events, r.FirstEvent())
	}
}

// replay moves a job's cursor as a fire did, and returns the execution that it made.
func (s *Shard) replay(fire JournaledFire, j *jobState) *execution.Execution {
	e := &execution.Execution{
		ID: fire.Execution, JobKey: fire.Job, ScheduledAt: fire.Cursor.Last, State: api.Dispatched,
		Cause: execution.Scheduled, CreatedAt: fire.At, Backlog: fire.Backlog, Revision: 1,
		Items: []execution.Item{{Attempts: []execution.Attempt{{
			Nonce: fire.Nonce, Token: fire.Token, DispatchedAt: fire.At,
			Instance: fire.To.Instance, Process: fire.To.Process, Native: fire.To.Native, Session: fire.To.Session,
		}}}},
	}
	if j != nil {
		e.Job, e.Group, e.Version = j.ID, j.Group, j.Version
		if !j.NoCursor && j.Cursor.Last.Before(fire.Cursor.Last) {
			j.Cursor = fire.Cursor
			s.armSlot(j)
		}
	}
	return e
}
