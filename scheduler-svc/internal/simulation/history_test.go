package simulation_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/domain/scheduling/liveness"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	// recoveryTime is how long jobs get to fire again after the last fault: a roster's window, and a grace.
	recoveryTime = message.ReconnectWindow + liveness.LossGrace + 10*second
	// drainTime is how long executions get to end after the last slot. A backlog of slow handlers with retries needs most of it.
	drainTime = 60 * time.Minute
)

// opener returns an empty store that tells the time by now.
type opener func(now func() time.Time) store

func inMemory(now func() time.Time) store { return newMemoryStore(now) }

// history is what became of one seed.
type history struct {
	// violation is empty if every promise was kept.
	violation violation
	counts    map[string]int
	stored    []any
}

// simulate runs the history of a seed: a period of faults, a healthy period in which jobs must fire again, and the end of every execution.
func simulate(ctx context.Context, seed uint64, open opener, trace func(string, ...any)) (h history) {
	w := &world{ctx: ctx, random: rand.New(rand.NewPCG(seed, 0)), trace: trace, counts: map[string]int{}}
	defer func() {
		h.counts = w.counts
		switch cause := recover().(type) {
		case nil:
		case violation:
			h.violation = cause
		default:
			h.violation = violation(fmt.Sprintf("panic: %v\n%s", cause, debug.Stack()))
		}
	}()
	w.begin(open)
	for w.now < w.healthyFrom {
		w.runFor(w.healthyFrom - w.now)
	}
	// Small steps can add up to a jump, which waits for an operator too.
	w.runFor(2 * second)
	if slices.ContainsFunc(w.nodes[:], func(n *node) bool { return n.clock.Jump != 0 }) {
		w.clock.confirm()
	}
	w.runFor(recoveryTime)
	w.checkFiring()

	w.operator.endSchedules()
	w.runFor(3 * second)
	// A wait that is stored, such as a backoff, is longer by as much as the clock has since been set back.
	for end := w.now + drainTime + w.clock.updateLatest().Sub(w.clock.now()); w.now < end && w.busy(); {
		w.runFor(2 * second)
	}
	return history{stored: w.checkRecord()}
}

func (w *world) begin(open opener) {
	w.chooseFaults()
	w.operator = operator{w: w, transition: oneOf(w, zoneTransitions...)}
	w.clock = clock{w: w, epoch: w.operator.transition.at.Add(-w.between(10*second, w.faultsUntil))}
	w.record("began at", w.clock.epoch)
	w.store, w.bus.w, w.checker = open(w.clock.now), w, newChecker(w)
	for place := range w.nodes {
		w.startNode(place)
	}
	for place := range w.gateways {
		w.startGateway(place)
	}
	for place := range w.processes {
		w.startProcess(place)
	}
	w.operator.begin()
}

// busy reports whether an execution is unfinished or asked for, or a process has a result to give.
func (w *world) busy() bool {
	return len(w.checker.unfinished) > 0 || len(w.shardsWithRequests(w.clock.now())) > 0 ||
		slices.ContainsFunc(w.processes[:], func(p *process) bool { return p.load() > 0 || p.native && len(p.held) > 0 })
}

func (w *world) shardsWithRequests(now time.Time) (numbers []int) {
	for number := range shards {
		if len(must(w.store.Requests(w.ctx, []int{number}, now, 1))) > 0 {
			numbers = append(numbers, number)
		}
	}
	return numbers
}
