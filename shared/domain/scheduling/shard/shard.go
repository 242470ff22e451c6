// Package shard makes the scheduler's decisions for one shard. It does no I/O
// and reads no clock: each method takes an input and the time, changes the
// state in memory, and adds to the Changes that its caller must commit.
//
// Memory runs ahead of the store. If a commit fails or is in doubt, the Shard
// must be dropped, and loaded again under a higher token.
package shard

import (
	"time"

	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/routing"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

// Lease is a node's right to change a shard. Its token only rises.
type Lease struct {
	Shard int
	Token int64
}

// Shard is the jobs and unfinished executions of one shard.
type Shard struct {
	lease  Lease
	random func() uint64
	// serial is the last number used for a key, an id or an attempt's token.
	serial int64
	// storedSerial is the serial of the last changes that were taken.
	storedSerial int64
	// held stops slots from firing, while the clock cannot be trusted.
	held bool

	// events is set if the changes are to include them.
	events bool

	rules *Rules
	// zones is the data that every cursor is planned by, and storedZones the release that the store says they are.
	zones       *tzdb.Data
	storedZones string
	// movedEarlier has the jobs whose next slot new zone data has moved into the past, and by how much.
	movedEarlier map[*jobState]time.Duration
	// retention is how long a deleted job is remembered. Zero is for ever.
	retention time.Duration

	jobs map[string]*jobState
	// runs also holds finished executions, until their changes are taken.
	runs map[ident.Execution]*run
	// byExecutor finds the unfinished executions that a change of roster concerns.
	byExecutor runsByExecutor
	// awaitingPlace has those of them that a free place on an instance could help.
	awaitingPlace runsByExecutor
	slots         timers[*jobState]
	reviews       timers[*run]

	views          [ident.GatewayShards]view
	reportPosition int64
	// reportsReadTo is a time before which every published report has been read.
	reportsReadTo time.Time

	// reservations has those of the changes that are prepared and not yet finished or released.
	reservations []*reservation

	// journal has the entries whose fires are not yet in their tables, oldest first.
	journal  []entry
	setAside []CorruptJob
	// troubles has those that last.
	troubles map[troubleKey]*trouble
	// troublesCheckedAt is when they were last looked through for those that no execution can end.
	troublesCheckedAt time.Time
	pending           pending
}

// jobState is a job in memory.
type jobState struct {
	job.Record
	timer
	// def is nil if the job is deleted, corrupt or dormant.
	def *job.Definition
	// unfinished is in the order of their turns.
	unfinished []*run
	// storedNext is what the store's cursor must be for a move to commit.
	storedNext time.Time
	route      routing.Memory
	// excluded is the latest gap that its calendar made, which the next may extend.
	excluded *openGap
	// parked is set while a due slot waits to learn whether it overlaps.
	parked bool
	// parkedFor is the execution that it waits, or has just waited, to learn of.
	parkedFor ident.Execution
	// lastDispatched is the execution that last had an attempt dispatched, or zero if none has since the load.
	lastDispatched ident.Execution

	dormant, changed, recordChanged bool
	// changedRuns counts its executions among the pending changes.
	changedRuns int32
	// journaled is the serial of the latest journal entry that has a fire of it.
	journaled int64
}

// run is an execution in memory.
type run struct {
	*execution.Execution
	timer
	// job and def are nil for an execution that was recalled from history.
	job *jobState
	// def is the version of the job that it runs under.
	def *job.Definition
	// watches has one entry for each item.
	watches []watch
	// refusals has the processes that have turned it down since they last took any of it.
	refusals map[string]refusal
	stored   Table
	// announced is how it stood at its last revision.
	announced outline
	changed   bool
	// journaled is set while it is stored only in the journal.
	journaled bool
	// awaitsPlace is set while it is in the shard's awaitingPlace.
	awaitsPlace bool
}

// Lease returns the lease that the shard was loaded under.
func (s *Shard) Lease() Lease { return s.lease }

// SetFiringHeld stops or restarts the firing of slots. Work under way goes on.
func (s *Shard) SetFiringHeld(held bool) { s.held = held }

// NextWake returns when Advance next has something to do, or zero for never.
func (s *Shard) NextWake() time.Time {
	if s.held {
		return s.reviews.next()
	}
	return earliest(s.slots.next(), s.reviews.next())
}

// SlotsDue reports whether Advance has left slots for its next call.
func (s *Shard) SlotsDue(now time.Time) bool {
	next := s.slots.next()
	return !s.held && !next.IsZero() && !next.After(now)
}

// Advance does what is due at now, and returns the steps that it took. It stops
// at about budget steps, so that a commit stays small.
func (s *Shard) Advance(now time.Time, budget int) int {
	s.expireTroubles(now)
	steps := 0
	for steps < budget {
		// Reviews go first: one may end the execution that a slot would overlap.
		// They leave half of the budget to slots, so that a crowd of them holds none up.
		if steps <= budget/2 || !s.SlotsDue(now) {
			if r, ok := s.reviews.popDue(now); ok {
				s.review(r, now)
				steps++
				continue
			}
		}
		fired := s.FireSlots(now, 1)
		if fired == 0 {
			break
		}
		steps += fired
	}
	return steps
}

// FireSlots is Advance for slots alone. Reviews would learn nothing while reports are kept waiting.
func (s *Shard) FireSlots(now time.Time, budget int) (steps int) {
	for steps < budget && !s.held {
		j, ok := s.slots.popDue(now)
		if !ok {
			break
		}
		steps += max(s.fire(j, now), 1)
	}
	return steps
}

// serialEpoch keeps serials within 53 bits until the year 2305.
var serialEpoch = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

// SerialAt returns the lowest serial that can be issued at t or later. Serials
// follow the clock, so they go on rising after a database is restored.
func SerialAt(t time.Time) int64 { return t.Sub(serialEpoch).Microseconds() }

func (s *Shard) nextSerial(now time.Time) int64 {
	s.serial = max(s.serial+1, SerialAt(now))
	return s.serial
}

// earliest treats the zero time as never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
