// Package shard makes the scheduler's decisions for one shard. It holds the parts that make them, routes each input
// to them, and gathers what they change:
//
//   - package firing says which slots are due;
//   - package admission says whether an execution may begin;
//   - package attempt takes it from there to its end;
//   - package liveness says what is known of its executor.
//
// Its invariants:
//   - It does no I/O and reads no clock. The same inputs, times and random numbers give the same Changes.
//   - Memory runs ahead of the store. If a commit fails or is in doubt, the Shard must be dropped,
//     and loaded again under a higher token.
//   - An unfinished execution is in Shard.executions, in its job's line and in Shard.byExecutor, and its job is not dormant.
//   - Every input that concerns an unfinished execution leads to its review.
package shard

import (
	"time"

	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/scheduling/attempt"
	"github.com/hotaru/hotaru/shared/domain/scheduling/firing"
	"github.com/hotaru/hotaru/shared/domain/scheduling/instant"
	"github.com/hotaru/hotaru/shared/domain/scheduling/liveness"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

// Lease is a node's right to change a shard. Its token only rises.
type Lease struct {
	Shard int
	Token int64
}

// Shard is the jobs and unfinished executions of one shard.
type Shard struct {
	lease Lease
	ids   *idSource
	// firingHeld stops slots from firing, while the clock cannot be trusted.
	firingHeld bool
	// publishesEvents is set if the changes are to include events.
	publishesEvents bool
	// retention is how long a deleted job is remembered. Zero is for ever.
	retention time.Duration
	rules     *Rules
	// zones is the data that every cursor is planned by.
	zones *tzdb.Data

	planner      firing.Planner
	dispatcher   *attempt.Dispatcher
	monitor      *liveness.Monitor
	troubles     troubleLog
	reservations reservations
	journal      journal

	jobs map[string]*jobState
	// executions also holds finished ones, until their changes are taken.
	executions map[ident.Execution]*executionState
	byExecutor executorIndex
	jobTimers  timers[*jobState]
	reviews    timers[*executionState]

	reportPosition int64
	// storedSerial and storedZoneRelease are what the store has once the last changes that were taken are committed.
	storedSerial      int64
	storedZoneRelease string
	pending           pending
	// corruptJobs has those that were found since the last TakeCorruptJobs.
	corruptJobs []CorruptJob
}

// Lease returns the lease that the shard was loaded under.
func (s *Shard) Lease() Lease { return s.lease }

// SetFiringHeld stops or restarts the firing of slots. Work under way goes on.
func (s *Shard) SetFiringHeld(held bool) { s.firingHeld = held }

// NextWake returns when Advance next has something to do, or zero for never.
func (s *Shard) NextWake() time.Time {
	if s.firingHeld {
		return s.reviews.next()
	}
	return instant.Earliest(s.jobTimers.next(), s.reviews.next())
}

// SlotsDue reports whether Advance has left slots for its next call.
func (s *Shard) SlotsDue(now time.Time) bool {
	next := s.jobTimers.next()
	return !s.firingHeld && !next.IsZero() && !next.After(now)
}

// Advance does what is due at now, and returns the steps that it took. It stops
// at about budget steps, so that a commit stays small.
func (s *Shard) Advance(now time.Time, budget int) int {
	s.troubles.expire(now)
	steps := 0
	for steps < budget {
		// Reviews go first: one may end the execution that a slot would overlap.
		// They leave half of the budget to slots, so that a crowd of them delays no slot.
		if steps <= budget/2 || !s.SlotsDue(now) {
			e, ok := s.reviews.popDue(now)
			if ok {
				s.review(e, now)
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

// FireSlots is Advance for slots alone. It is for a burst, in which reports are left unread and reviews would learn nothing.
func (s *Shard) FireSlots(now time.Time, budget int) (steps int) {
	for steps < budget && !s.firingHeld {
		j, ok := s.jobTimers.popDue(now)
		if !ok {
			break
		}
		fired := s.wakeJob(j, now)
		steps += max(fired, 1)
	}
	return steps
}
