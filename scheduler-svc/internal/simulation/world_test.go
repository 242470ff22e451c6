package simulation_test

import (
	"container/heap"
	"context"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/balance"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

const (
	ms     = time.Millisecond
	second = time.Second
	// shards is few, so that nodes contend for them.
	shards = 2
	// maxEvents is far more than the longest history needs.
	maxEvents = 3_000_000
)

// store is the part of the scheduler's store that a history needs.
type store interface {
	engine.LeaseStore
	engine.ShardStore
	engine.RequestQueue
	Renew(ctx context.Context, node balance.Node, ttl time.Duration) (balance.Cluster, error)
	Submit(ctx context.Context, requests []shard.Request, deadline time.Time) error
	CommandBatches(ctx context.Context, number int) ([]engine.CommandBatch, error)
	DeleteCommandBatches(ctx context.Context, upTo map[int]int64) error
	ExecutionsBetween(ctx context.Context, key job.Key, from, to time.Time, limit int) ([]*execution.Execution, error)
	GapsBetween(ctx context.Context, key job.Key, from, to time.Time, limit int) ([]job.Gap, error)
}

// world is one history. Its times of type Duration are true ones, counted from its start.
type world struct {
	ctx    context.Context
	random *rand.Rand
	now    time.Duration
	events eventQueue
	serial int
	// trace is nil unless the history is being replayed for a reader.
	trace func(format string, args ...any)
	// counts counts what has happened, to show that the histories reach it.
	counts map[string]int

	faultPlan
	clock     clock
	store     store
	bus       bus
	directory directory
	nodes     [2]*node
	gateways  [2]*gateway
	processes [3]*process
	operator  operator
	checker   checker
}

// actor is a program that can die, freeze, or be cut off until some time.
type actor struct {
	w           *world
	id          string
	dead        bool
	frozenUntil time.Duration
}

func (w *world) newActor(kind string) actor {
	w.serial++
	return actor{w: w, id: kind + "-" + strconv.Itoa(w.serial)}
}

func (a *actor) running() bool { return !a.dead && a.w.now >= a.frozenUntil }

// after has the actor do something later, unless it has died by then. A frozen one does it when it thaws.
func (a *actor) after(d time.Duration, do func()) { a.w.schedule(a.w.now+d, a, do) }

// every has the actor do something now and again, for as long as it lives.
func (a *actor) every(interval time.Duration, do func()) {
	var again func()
	again = func() {
		a.after(interval, again)
		do()
	}
	a.after(a.w.between(0, interval), again)
}

func (w *world) after(d time.Duration, do func()) { w.schedule(w.now+d, nil, do) }

func (w *world) schedule(at time.Duration, by *actor, do func()) {
	w.serial++
	heap.Push(&w.events, &event{at: at, order: w.serial, by: by, do: do})
}

func (w *world) runFor(d time.Duration) {
	end := w.now + d
	for len(w.events) > 0 && w.events[0].at <= end {
		if w.serial > maxEvents {
			violate("P4", "the history never comes to rest: something spins at %s", w.now)
		}
		e := heap.Pop(&w.events).(*event)
		w.now = e.at
		switch {
		case e.by == nil || e.by.running():
			e.do()
		case !e.by.dead:
			w.schedule(e.by.frozenUntil, e.by, e.do)
		}
	}
	w.now = end
}

// record counts something that has happened, and adds it to the trace.
func (w *world) record(what string, about ...any) {
	w.counts[what]++
	if w.trace != nil {
		w.trace("%10.6f %s %v", w.now.Seconds(), what, about)
	}
}

func (w *world) chance(percent int) bool { return w.random.IntN(100) < percent }

func (w *world) between(least, most time.Duration) time.Duration {
	return (least + time.Duration(w.random.Int64N(int64(most-least)))).Truncate(time.Microsecond)
}

// latency is how long a call or a message takes when nothing is wrong.
func (w *world) latency() time.Duration { return w.between(100*time.Microsecond, 4*ms) }

func oneOf[T any](w *world, choices ...T) T { return choices[w.random.IntN(len(choices))] }

// must is for calls to the store, which fails only when a history says so.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type event struct {
	at    time.Duration
	order int
	by    *actor
	do    func()
}

type eventQueue []*event

func (q eventQueue) Len() int      { return len(q) }
func (q eventQueue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *eventQueue) Push(e any)   { *q = append(*q, e.(*event)) }

func (q eventQueue) Less(i, j int) bool {
	return q[i].at < q[j].at || q[i].at == q[j].at && q[i].order < q[j].order
}

func (q *eventQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
