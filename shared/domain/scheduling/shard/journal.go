package shard

import (
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/message"
)

// In a burst, the fires of one commit are stored as one row, an entry of the journal, and not as a cursor, an execution
// and a command each. They are flushed to their tables when anything more happens to one of them, which for a quick job is its end.
//
// An entry is flushed whole, in the commit that deletes it, and entries are flushed in order.
// So none of a stored entry's executions is in a table, and none of its jobs has been edited since.

// maxTimeInJournal is how long a fire of which nothing is heard stays in the journal.
// It is longer than a burst may leave reports unread.
const maxTimeInJournal = 25 * time.Second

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

// journal has the entries that have not been flushed, oldest first.
type journal struct {
	batches []fireBatch
}

// fireBatch is a JournalEntry in memory.
type fireBatch struct {
	serial     int64
	executions []*executionState
}

// fitsJournal reports whether a JournaledFire would say all that has changed for the execution's job.
func (e *executionState) fitsJournal() bool {
	isNewSlot := e.location == notStored && e.Revision == 0 && e.Cause == execution.Scheduled
	if !isNewSlot || e.State != execution.Dispatched || e.Mode != "" || e.WaitedInLine {
		return false
	}
	open, j := e.Items[0].Open(), e.job
	return j.changedExecutions == 1 && j.change != recordChanged && j.Cursor.Last.Equal(e.ScheduledAt) &&
		open.DispatchedAt.Equal(e.CreatedAt) && open.Repeats == 0
}

func (e *executionState) asFire() JournaledFire {
	open := e.Items[0].Open()
	return JournaledFire{
		Job: e.JobKey, Cursor: e.job.Cursor, Execution: e.ID, At: e.CreatedAt, Backlog: e.Backlog, Offset: e.Def.SpreadOffset,
		Nonce: open.Nonce, Token: open.Token,
		To: Target{Instance: open.Instance, Process: open.Process, Native: open.Native, Session: open.Session},
	}
}

// addFires moves the pending fires to a new entry. Their triggers become transient, since the shard's next owner would repeat them.
func (jn *journal) addFires(p *pending, executions map[ident.Execution]*executionState) {
	batch := fireBatch{serial: p.Serial}
	p.Journal = make([]JournaledFire, 0, len(p.executions))
	for _, e := range p.executions {
		if !e.fitsJournal() {
			continue
		}
		p.Journal = append(p.Journal, e.asFire())
		batch.executions = append(batch.executions, e)
		e.location, e.changed = inJournal, false
		e.Revision, e.lastRevision = 1, summarize(e.Execution)
		e.job.change, e.job.changedExecutions, e.job.journalSerial = jobUnchanged, 0, p.Serial
	}
	if len(batch.executions) == 0 {
		return
	}
	jn.batches = append(jn.batches, batch)
	p.executions = slices.DeleteFunc(p.executions, func(e *executionState) bool { return !e.changed })
	p.jobs = slices.DeleteFunc(p.jobs, func(j *jobState) bool { return j.change == jobUnchanged })

	if len(batch.executions) == len(p.Commands) && len(p.Transient) == 0 {
		p.Commands, p.Transient = nil, p.Commands
		return
	}
	durable := p.Commands[:0]
	for _, command := range p.Commands {
		if e := executions[command.Attempt.Execution]; e != nil && e.location == inJournal && command.Kind == message.Trigger {
			p.Transient = append(p.Transient, command)
		} else {
			durable = append(durable, command)
		}
	}
	p.Commands = durable
}

// flush adds to the pending changes every entry up to the last that has a fire of a job which they concern.
func (jn *journal) flush(p *pending, withEvents bool) {
	var through int64
	for _, j := range p.jobs {
		through = max(through, j.journalSerial)
	}
	for _, e := range p.executions {
		if e.job != nil {
			through = max(through, e.job.journalSerial)
		}
	}
	for len(jn.batches) > 0 && jn.batches[0].serial <= through {
		for _, e := range jn.batches[0].executions {
			p.addFlushed(e, withEvents)
		}
		p.Flushed = append(p.Flushed, jn.batches[0].serial)
		jn.batches[0] = fireBatch{}
		jn.batches = jn.batches[1:]
	}
}

// addFlushed adds what the journal stood in for: an execution, its job's cursor, and the event of its fire.
func (p *pending) addFlushed(e *executionState, withEvent bool) {
	e.location = notStored
	p.addExecution(e)
	if e.job != nil && !e.job.NoCursor {
		p.addJob(e.job, cursorChanged)
	}
	if withEvent {
		p.Events = append(p.Events, e.FirstEvent())
	}
}

// replay moves a job's cursor as a fire did, and returns the execution that it made. j is nil if its record is missing.
func (s *Shard) replay(fire JournaledFire, j *jobState) *execution.Execution {
	e := &execution.Execution{
		ID: fire.Execution, JobKey: fire.Job, ScheduledAt: fire.Cursor.Last, State: execution.Dispatched,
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
			s.resetTimer(j)
		}
	}
	return e
}
