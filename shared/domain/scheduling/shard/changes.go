package shard

import (
	"time"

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
	// Deadline, if set, is the last moment at which its Results may be committed.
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
	Audit      []AuditEntry
	Troubles   []TroubleRecord
	// Reserved are reservations to be stored. Released names the changes whose reservations are to be deleted.
	Reserved []Reservation
	Released []string
	// FollowUps go to the shards of their jobs, which the store works out.
	FollowUps []Request
	// Commands go to the outbox, in one row that Serial numbers.
	Commands []message.Command
	// Transient commands are published after the commit, and not stored: whoever misses one asks again.
	Transient []message.Command
	// Journal is a new entry that Serial numbers. Flushed has the serials of those to be deleted.
	Journal []JournaledFire
	Flushed []int64
	// Events go to another row of the outbox. They are in the order of the executions' first change.
	Events []event.Execution
}

// CursorMove commits only if the stored cursor is still at From.
type CursorMove struct {
	Job  job.Key
	From time.Time
	To   job.Cursor
}

// Table is where an execution is stored.
type Table uint8

// The tables. Finished executions are kept apart, off the hot path.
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

// Urgency says how soon the shard's changes should be committed.
type Urgency uint8

// The urgencies, rising.
const (
	// NoChanges: there is nothing to commit.
	NoChanges Urgency = iota
	// CommitSoon: the changes only record what has happened, and may wait to share a commit.
	CommitSoon
	// CommitNow: an executor or a caller waits for them.
	CommitNow
)
