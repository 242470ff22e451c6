// Package app is the scheduler's use cases: it feeds the pure decisions of
// package shard, commits what they decide, and answers admin-svc.
package app

import (
	"context"
	"errors"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/balance"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

// The ways in which a store refuses a commit. It has then written nothing.
var (
	// ErrFenced: a shard's token has risen since it was loaded.
	ErrFenced = errors.New("the lease has a newer token")
	// ErrStale: a cursor or a request is not as the owner remembers it.
	ErrStale = errors.New("the store differs from the owner's memory")
	// ErrEarly: a fired slot is ahead of the database's clock.
	ErrEarly = errors.New("a slot is ahead of the database's clock")
	// ErrLate: the database's clock has passed the deadline of a request that is answered.
	ErrLate = errors.New("a request's deadline passed before its commit")
)

// TimeSource is the clock that all nodes share.
type TimeSource interface {
	// Now reads the clock, and how many of its jumps operators have confirmed.
	Now(ctx context.Context) (now time.Time, confirmations int64, err error)
	// NoteJump stores the jump for which firing is held, or zero, and Jump reads it.
	NoteJump(ctx context.Context, jump time.Duration) error
	Jump(ctx context.Context) (time.Duration, error)
}

// Membership lists the nodes. A node's entry is the expiry of all its leases,
// so renewing them never waits for a commit.
type Membership interface {
	// Renew makes node live for ttl, and returns the cluster with it. Draining is
	// not written. A node whose leases ran out still has those that nobody took.
	// Leases that would last more than twice ttl are cut to ttl.
	Renew(ctx context.Context, node balance.Node, ttl time.Duration) (balance.Cluster, error)
	// Cluster returns the nodes that are live at now, and the holder of each shard.
	Cluster(ctx context.Context, now time.Time) (balance.Cluster, error)
	// Leave ends the node's leases at once.
	Leave(ctx context.Context, node string) error
}

// Leases says who may change a shard.
type Leases interface {
	// Acquire raises the token of a shard that is the node's already, or no live
	// node's. Every commit under an earlier token has then ended or will fail. It
	// reports false if another node holds the shard.
	Acquire(ctx context.Context, node string, number int) (shard.Lease, bool, error)
	// Release frees the shard, unless the lease is no longer the current one.
	Release(ctx context.Context, lease shard.Lease) error
}

// Shards stores what owners decide.
type Shards interface {
	// Load reads a shard. It is consistent, because only the lease's holder writes it.
	Load(ctx context.Context, lease shard.Lease) (shard.Snapshot, error)
	// Commit writes the changes of several shards in one transaction. After an
	// error other than ErrFenced, ErrStale, ErrEarly or ErrLate, it may or may not have.
	Commit(ctx context.Context, changes []shard.Changes) error
	// Finished returns those of the executions that are in history.
	Finished(ctx context.Context, ids []ident.Execution) ([]*execution.Execution, error)
}

// Inbox is the owner's side of requests. It hides those past their deadline.
type Inbox interface {
	// Requests returns the unanswered requests of the shards: up to limit of each, oldest first.
	Requests(ctx context.Context, shards []int, now time.Time, limit int) ([]shard.Request, error)
}

// Desk is the caller's side of requests.
type Desk interface {
	// Submit stores all of the requests or none. One whose key its shard already
	// has is not stored again, but if it is unanswered a later deadline replaces its own.
	Submit(ctx context.Context, requests []shard.Request, deadline time.Time) error
	// Outcomes returns the answers so far to the requests with that key, by shard.
	Outcomes(ctx context.Context, key string) (map[int]shard.RequestResult, error)
}

// Hint tells nodes to look at something sooner than they would.
type Hint string

// The hints.
const (
	RequestsHint Hint = "requests"
	LeasesHint   Hint = "leases"
)

// Hints reaches every node, the sender included. A hint may be lost.
type Hints interface {
	Hint(ctx context.Context, hint Hint) error
	// FollowHints calls notice for each hint until ctx ends or the link breaks.
	FollowHints(ctx context.Context, notice func(Hint)) error
}

// Parcel is one row of the outbox: the commands of one shard in one commit.
// Serial is zero for commands that are not stored.
type Parcel struct {
	Shard    int
	Serial   int64
	Commands []message.Command
}

// Outbox holds committed commands until they are published.
type Outbox interface {
	// Parcels returns what is left for a shard, oldest first.
	Parcels(ctx context.Context, number int) ([]Parcel, error)
	// DeleteParcels deletes, for each shard, the parcels up to that serial.
	DeleteParcels(ctx context.Context, upTo map[int]int64) error
	// Backlogs returns what waits in the whole outbox, for each topic.
	Backlogs(ctx context.Context, now time.Time) (map[string]Backlog, error)
}

// EventParcel is one row of the outbox: the events of one shard in one commit.
type EventParcel struct {
	Shard  int
	Serial int64
	Events []message.Event
}

// EventOutbox holds committed events until they are published.
type EventOutbox interface {
	// EventParcels returns up to limit parcels of the shards, by shard and then oldest first.
	EventParcels(ctx context.Context, shards []int, limit int) ([]EventParcel, error)
	// DeleteEventParcels deletes, for each shard, the parcels up to that serial.
	DeleteEventParcels(ctx context.Context, upTo map[int]int64) error
}

// Position is a place in a list that is sorted by two numbers, highest first.
// The zero value is before the first row.
type Position struct{ Major, Minor int64 }

// Page selects up to Limit rows after a position.
type Page struct {
	After Position
	Limit int
}

// JobReader reads jobs.
type JobReader interface {
	// Jobs returns those of the jobs that exist.
	Jobs(ctx context.Context, ids []string) ([]job.Record, error)
	// EvenDeleted also returns those that are deleted and still remembered.
	EvenDeleted(ctx context.Context, ids []string) ([]job.Record, error)
	// ListJobs sorts by creation in Unix microseconds, then key. An empty filter selects all.
	ListJobs(ctx context.Context, query control.JobQuery, page Page) ([]job.Record, error)
	// RecentExecutions returns the first executions of each of 1 to 100 jobs, as ListExecutions sorts them.
	RecentExecutions(ctx context.Context, keys []job.Key, limit int) (map[job.Key][]*execution.Execution, error)
	// ListGaps sorts by first slot in Unix microseconds.
	ListGaps(ctx context.Context, key job.Key, page Page) ([]api.Gap, error)
	// ListVersions sorts the superseded ones by version. The page must have a position.
	ListVersions(ctx context.Context, key job.Key, page Page) ([]job.Version, error)
}

// RuleBook reads what holds for all shards. Each change, which is made in a Transaction, raises its version.
type RuleBook interface {
	ZoneStore
	RulesVersion(ctx context.Context) (int64, error)
	// Calendars sorts by name.
	Calendars(ctx context.Context) ([]spec.Calendar, error)
	// UserOfCalendar returns the id of a job that names the calendar, or "".
	UserOfCalendar(ctx context.Context, name string) (string, error)
	// Cordons returns the newest first.
	Cordons(ctx context.Context) ([]api.Cordon, error)
	// Restoration returns when the database was last restored, and whether firing is still held for it.
	Restoration(ctx context.Context) (at time.Time, held bool, err error)
}

// StoredChunk is a piece of an attempt's log.
type StoredChunk struct {
	// Position counts the chunks of the whole execution, from 1.
	Position int
	Nonce    uint64
	Text     string
}

// LogStore keeps what handlers log. Any node may write it.
type LogStore interface {
	// AppendLogs stores what execution.LogEnd lets through.
	AppendLogs(ctx context.Context, chunks []message.LogChunk) error
	// Logs returns the chunks after a position. None ever appears before one that was returned.
	Logs(ctx context.Context, id ident.Execution, after, limit int) ([]StoredChunk, error)
	// LastChunks returns the number of each attempt's last chunk, by nonce.
	LastChunks(ctx context.Context, id ident.Execution) (map[uint64]int, error)
}

// ExecutionReader reads executions, finished or not.
type ExecutionReader interface {
	// Execution returns nil if there is none.
	Execution(ctx context.Context, id ident.Execution) (*execution.Execution, error)
	// ListExecutions sorts by scheduled time in Unix microseconds and then id if
	// a job is given, else by id alone. It finds those of deleted jobs too.
	ListExecutions(ctx context.Context, query control.ExecutionQuery, page Page) ([]*execution.Execution, error)
}

// Pruner deletes what is no longer needed. Each call deletes up to limit rows
// of each kind, and reports whether more may be left.
type Pruner interface {
	// PruneRequests deletes requests whose deadline was before that time.
	PruneRequests(ctx context.Context, before time.Time, limit int) (bool, error)
	// PruneHistory deletes finished executions with their logs, and gaps, that ended before that time,
	// and events from before then that were never published.
	// A job with a retention of its own counts that back from now.
	PruneHistory(ctx context.Context, before, now time.Time, limit int) (bool, error)
	// PruneRecords deletes troubles that were resolved, and audit entries that were made, before those times.
	PruneRecords(ctx context.Context, troublesBefore, auditBefore time.Time, limit int) (bool, error)
}

// Store is one database behind all of the ports above.
type Store interface {
	TimeSource
	Membership
	Leases
	Shards
	Inbox
	Desk
	OutcomeReader
	Hints
	Outbox
	EventOutbox
	JobReader
	ExecutionReader
	RuleBook
	Decisions
	RestoreStore
	Pruner
}

// Bus carries messages to and from the gateways.
type Bus interface {
	// PublishCommands may have published some of the commands when it fails.
	PublishCommands(ctx context.Context, commands []message.Command) error
	// ReadReports returns as soon as the shard has reports after position, and
	// else within about a second.
	ReadReports(ctx context.Context, shard int, position int64) (message.ReportBatch, error)
	// FollowRosters calls deliver for each roster until ctx ends.
	FollowRosters(ctx context.Context, deliver func(message.Roster)) error
}

// EventBus carries events to users' consumers.
type EventBus interface {
	// PublishEvents keeps the order of each key's events. If it fails, it may have
	// published the first ones of any key.
	PublishEvents(ctx context.Context, events []message.Event) error
}
