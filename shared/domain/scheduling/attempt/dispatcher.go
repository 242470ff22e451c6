// Package attempt takes an execution that has been admitted to its end. It dispatches attempts to instances,
// applies their reports, and retries, stops or gives them up.
//
// A Tracker is the state of one execution. A Dispatcher is what the executions of one shard share. Its methods
// each work on one Tracker, and return a Result.
//
// Its invariants:
//   - An item has at most one open attempt, which is its last.
//   - An attempt is pinned to one process before it is sent, and its commands go to that process only.
//   - An attempt is taken back, at no cost to its item, only on proof that it never started.
//   - While the executor's roster is stale nothing is dispatched, and no grace or timeout runs out.
//   - A command may be sent only after the execution that it is about has been committed.
//   - What is not in the execution's record may be lost in a crash, at the cost of a repeated command or a longer wait.
package attempt

import (
	"time"

	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/routing"
	"github.com/hotaru/hotaru/shared/domain/scheduling/admission"
	"github.com/hotaru/hotaru/shared/message"
)

// IDs gives attempts their nonces and tokens.
type IDs interface {
	// Random returns an unpredictable number.
	Random() uint64
	// NextSerial returns a number greater than any that it has returned before.
	NextSerial(now time.Time) int64
}

// Cordons says which instances get no new attempts.
type Cordons interface {
	Cordoned(executor, instance string) bool
}

// Dispatcher chooses instances for one shard's attempts, and collects the commands for them.
type Dispatcher struct {
	ids     IDs
	cordons Cordons
	caches  [ident.GatewayShards]rosterCache
	outbox  outbox
}

// rosterCache is what has been worked out from one roster. The zero value is right for a new roster.
type rosterCache struct {
	eligible map[requirements][]*message.Instance
	places   admission.Places
}

// requirements is what a job asks of an instance.
type requirements struct{ executor, handler, selector string }

// NewDispatcher returns a Dispatcher that has sent nothing.
func NewDispatcher(ids IDs, cordons Cordons) *Dispatcher {
	return &Dispatcher{ids: ids, cordons: cordons}
}

// SetCordons puts other cordons in force.
func (d *Dispatcher) SetCordons(cordons Cordons) {
	d.cordons = cordons
	for i := range d.caches {
		d.caches[i].eligible = nil
	}
}

// ForgetRoster must be called whenever a gateway shard's roster is replaced.
func (d *Dispatcher) ForgetRoster(gatewayShard int) { d.caches[gatewayShard] = rosterCache{} }

// Job is what attempts depend on of their execution's job, as it is now.
type Job struct {
	Deleted bool
	// UndecidedSince is when a slot was due that waits to learn whether an execution is still at work. It is zero if none waits.
	UndecidedSince time.Time
	Routing        *Routing
}

// Routing is what is remembered of one job's dispatches since its shard was loaded.
type Routing struct {
	memory routing.State
	last   ident.Execution
}

// NewRouting returns the Routing of a job whose round robin starts at that turn.
func NewRouting(turn uint32) Routing { return Routing{memory: routing.State{Turn: turn}} }

// LastDispatched returns the execution that last had an attempt dispatched, or zero.
func (r *Routing) LastDispatched() ident.Execution { return r.last }

// Result is what the caller of a Dispatcher must act on.
type Result struct {
	// Changed is set if the execution must be stored.
	Changed bool
	// Troubles has one for each attempt that has just fallen silent, or become overdue to stop.
	Troubles []TroubleOccurrence
}

// step is one call of a Dispatcher, about one execution.
type step struct {
	*Tracker
	job    Job
	outbox *outbox
	now    time.Time
	result Result
}

func (d *Dispatcher) newStep(t *Tracker, j Job, now time.Time) step {
	return step{Tracker: t, job: j, outbox: &d.outbox, now: now}
}

func (s *step) markChanged() { s.result.Changed = true }

func (s *step) send(command message.Command) { s.outbox.add(command, s.now) }

// isStopped reports whether the execution may start no more attempts.
func (s *step) isStopped() bool { return s.StopReason(s.job) != nil }
