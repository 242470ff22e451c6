package simulation_test

import (
	"slices"
	"strings"
	"time"

	"github.com/hotaru/hotaru/shared/domain/clocksync"
)

// faultKind is one kind of thing that can go wrong. A history has about half of them, so that none hides another.
type faultKind int

const (
	// These hit a message or a commit.
	lostMessages faultKind = iota
	lateMessages
	repeatedMessages
	commitsInDoubt
	interruptions
	// These shape the whole history.
	bursts
	fireflyClients
	// These hit at some time.
	schedulerFaults
	gatewayFaults
	executorFaults
	databaseOutages
	busOutages
	redisFaults
	clockSteps
	clockJumps
	hostClocks
	faultKinds
)

var faultNames = [faultKinds]string{
	"message lost", "message late", "message repeated", "commit in doubt", "interrupted within a step", "bursts", "Firefly's clients",
	"schedulers", "gateways", "executors", "database", "bus", "Redis", "clock steps", "clock jumps", "hosts' clocks",
}

// faultPlan is what goes wrong in a history, and for how long.
type faultPlan struct {
	has [faultKinds]bool
	// odds is the chance in a thousand that a fault hits a message or a commit.
	odds [interruptions + 1]int
	// No fault begins after faultsUntil, and the last that has begun ends at healthyFrom.
	faultsUntil, healthyFrom time.Duration
	databaseDownUntil        time.Duration

	// batchSize bounds a step of a commit loop, workers a process's handlers, and slowest their time.
	batchSize, workers int
	slowest            time.Duration
}

func (w *world) chooseFaults() {
	var names []string
	for h := range w.has {
		w.has[h] = w.chance(45)
		if w.has[h] {
			names = append(names, faultNames[h])
		}
	}
	w.odds = [...]int{oneOf(w, 10, 200), oneOf(w, 10, 200), oneOf(w, 20, 300), oneOf(w, 5, 40), oneOf(w, 1, 4)}
	w.faultsUntil = w.between(40*second, 120*second)
	w.batchSize, w.workers, w.slowest = oneOf(w, 1, 3, 2000), oneOf(w, 1, 3, 100), oneOf(w, 5*second, 60*second, 100*second)
	w.healthyFrom = w.faultsUntil
	w.record("faults", strings.Join(names, ", "), w.odds, w.faultsUntil, w.batchSize, w.workers)
	for h := schedulerFaults; h < faultKinds; h++ {
		for n := w.random.IntN(3); w.has[h] && n >= 0; n-- {
			w.after(w.between(second, w.faultsUntil), func() { w.inject(h) })
		}
	}
}

func (w *world) rollFault(h faultKind) bool {
	injected := w.has[h] && w.now < w.faultsUntil && w.random.IntN(1000) < w.odds[h]
	if injected {
		w.record(faultNames[h])
	}
	return injected
}

// drawFaultDuration postpones healthyFrom past a fault that begins now, and returns its length:
// less than a lease, about a grace, or longer than every timeout.
func (w *world) drawFaultDuration() time.Duration {
	d := oneOf(w, w.between(ms, 4*second), w.between(4*second, 20*second), w.between(20*second, 70*second))
	w.healthyFrom = max(w.healthyFrom, w.now+d)
	return d
}

// beginOutage records a fault that begins now, and returns when it ends.
func (w *world) beginOutage(what string, of ...any) time.Duration {
	d := w.drawFaultDuration()
	w.record(what, append(of, d)...)
	return w.now + d
}

func (w *world) outageOf(until *time.Duration, what string, of ...any) func() {
	return func() { *until = max(*until, w.beginOutage(what, of...)) }
}

func (w *world) inject(h faultKind) {
	n, g, p := oneOf(w, w.nodes[:]...), oneOf(w, w.gateways[:]...), oneOf(w, w.processes[:]...)
	// A fault of an idle process shows little.
	if w.chance(60) {
		p = slices.MaxFunc(w.processes[:], func(a, b *process) int { return a.load() - b.load() })
	}
	oneOf(w, map[faultKind][]func(){
		schedulerFaults: {
			n.crash, n.freeze,
			w.outageOf(&n.databaseCutUntil, "scheduler cut from database", n.id), w.outageOf(&n.busCutUntil, "scheduler cut from bus", n.id),
		},
		gatewayFaults: {g.crash, g.freeze, w.outageOf(&g.redisCutUntil, "gateway cut from Redis", g.id), w.outageOf(&g.busCutUntil, "gateway cut from bus", g.id)},
		executorFaults: {
			p.crash, p.drain, p.freeze,
			func() { p.cutUntil = max(p.cutUntil, p.beginFault("executor cut off")) },
		},
		databaseOutages: {w.outageOf(&w.databaseDownUntil, "database down")},
		busOutages:      {w.outageOf(&w.bus.downUntil, "bus down")},
		redisFaults:     {w.outageOf(&w.directory.downUntil, "Redis down"), func() { w.record("Redis flushed"); w.directory.flush() }},
		clockSteps:      {w.stepClock},
		clockJumps:      {w.jumpClock},
		hostClocks: {func() {
			n.hostOffset += w.between(-time.Hour, time.Hour)
			w.record("host's clock set", n.id, n.hostOffset)
		}},
	}[h]...)()
}

func (w *world) clockMoved() bool { return w.has[clockSteps] || w.has[clockJumps] }

// stepClock moves the database's clock by what passes for drift.
func (w *world) stepClock() {
	by := w.between(-clocksync.Tolerance, clocksync.Tolerance)
	w.record("clock stepped", by)
	w.clock.step(by, false)
}

// jumpClock moves the database's clock far. After a while it is set right, or an operator accepts it.
func (w *world) jumpClock() {
	by := oneOf(w, w.between(-90*second, -10*second), w.between(10*second, 90*second), time.Hour)
	if w.has[fireflyClients] {
		by = min(by, 10*time.Minute) // After an hour they cannot be asked for a result, as docs/migration/firefly.md says.
	}
	// Only if nothing else moves a clock is it certain that no node may follow.
	w.clock.step(by, w.counts["clock jumped"] == 0 && !w.has[hostClocks] && !w.has[clockSteps])
	w.schedule(w.beginOutage("clock jumped", by), nil, oneOf(w, w.clock.confirm, func() {
		w.record("clock set right", -by)
		w.clock.step(-by, false)
	}))
}
