package simulation_test

import (
	"slices"
	"strings"
	"time"

	"github.com/hotaru/hotaru/shared/domain/clocksync"
)

// hazard is one kind of thing that can go wrong. A history has about half of them, so that none hides another.
type hazard int

const (
	// These strike a message or a commit.
	lostMessages hazard = iota
	lateMessages
	repeatedMessages
	doubtfulCommits
	stumbles
	// These shape the whole history.
	bursts
	fireflyClients
	// These strike at some time.
	schedulerFaults
	gatewayFaults
	executorFaults
	databaseOutages
	busOutages
	redisFaults
	clockSteps
	clockJumps
	hostClocks
	hazards
)

var hazardNames = [hazards]string{
	"message lost", "message late", "message repeated", "commit in doubt", "struck within a step", "bursts", "Firefly's clients",
	"schedulers", "gateways", "executors", "database", "bus", "Redis", "clock steps", "clock jumps", "hosts' clocks",
}

// weather is what goes wrong in a history, and for how long.
type weather struct {
	has [hazards]bool
	// odds is the chance in a thousand that a hazard strikes a message or a commit.
	odds [stumbles + 1]int
	// No fault begins after stormUntil, and the last that has begun ends at calmFrom.
	stormUntil, calmFrom time.Duration
	databaseDownUntil    time.Duration

	// batchSize bounds a step of a lane, workers a process's handlers, and slowest their time.
	batchSize, workers int
	slowest            time.Duration
}

func (w *world) chooseWeather() {
	var names []string
	for h := range w.has {
		w.has[h] = w.chance(45)
		if w.has[h] {
			names = append(names, hazardNames[h])
		}
	}
	w.odds = [...]int{oneOf(w, 10, 200), oneOf(w, 10, 200), oneOf(w, 20, 300), oneOf(w, 5, 40), oneOf(w, 1, 4)}
	w.stormUntil, w.batchSize, w.workers, w.slowest = w.between(40*second, 120*second), oneOf(w, 1, 3, 2000), oneOf(w, 1, 3, 100), oneOf(w, 5*second, 60*second, 100*second)
	w.calmFrom = w.stormUntil
	w.note("weather", strings.Join(names, ", "), w.odds, w.stormUntil, w.batchSize, w.workers)
	for h := schedulerFaults; h < hazards; h++ {
		for n := w.random.IntN(3); w.has[h] && n >= 0; n-- {
			w.after(w.between(second, w.stormUntil), func() { w.strike(h) })
		}
	}
}

func (w *world) strikes(h hazard) bool {
	struck := w.has[h] && w.now < w.stormUntil && w.random.IntN(1000) < w.odds[h]
	if struck {
		w.note(hazardNames[h])
	}
	return struck
}

// spell returns how long a fault lasts: less than a lease, about a grace, or longer than every patience.
func (w *world) spell() time.Duration {
	d := oneOf(w, w.between(ms, 4*second), w.between(4*second, 20*second), w.between(20*second, 70*second))
	w.calmFrom = max(w.calmFrom, w.now+d)
	return d
}

// outage returns when a fault that begins now ends.
func (w *world) outage(what string, of ...any) time.Duration {
	d := w.spell()
	w.note(what, append(of, d)...)
	return w.now + d
}

func (w *world) prolong(until *time.Duration, what string, of ...any) func() {
	return func() { *until = max(*until, w.outage(what, of...)) }
}

func (w *world) strike(h hazard) {
	n, g, p := oneOf(w, w.nodes[:]...), oneOf(w, w.gateways[:]...), oneOf(w, w.processes[:]...)
	// A fault of an idle process shows little.
	if w.chance(60) {
		p = slices.MaxFunc(w.processes[:], func(a, b *process) int { return a.load() - b.load() })
	}
	oneOf(w, map[hazard][]func(){
		schedulerFaults: {n.crash, n.freeze, w.prolong(&n.databaseCutUntil, "scheduler cut from database", n.id), w.prolong(&n.busCutUntil, "scheduler cut from bus", n.id)},
		gatewayFaults:   {g.crash, g.freeze, w.prolong(&g.redisCutUntil, "gateway cut from Redis", g.id), w.prolong(&g.busCutUntil, "gateway cut from bus", g.id)},
		executorFaults: {
			p.crash, p.drain, p.freeze,
			func() { p.cutUntil = max(p.cutUntil, p.suffer("executor cut off")) },
		},
		databaseOutages: {w.prolong(&w.databaseDownUntil, "database down")},
		busOutages:      {w.prolong(&w.bus.downUntil, "bus down")},
		redisFaults:     {w.prolong(&w.directory.downUntil, "Redis down"), func() { w.note("Redis flushed"); w.directory.flush() }},
		clockSteps:      {w.stepClock},
		clockJumps:      {w.jumpClock},
		hostClocks: {func() {
			n.hostOffset += w.between(-time.Hour, time.Hour)
			w.note("host's clock set", n.id, n.hostOffset)
		}},
	}[h]...)()
}

func (w *world) clockMoved() bool { return w.has[clockSteps] || w.has[clockJumps] }

// stepClock moves the database's clock by what passes for drift.
func (w *world) stepClock() {
	by := w.between(-clocksync.Tolerance, clocksync.Tolerance)
	w.note("clock stepped", by)
	w.clock.step(by, false)
}

// jumpClock moves the database's clock far. After a while it is set right, or an operator accepts it.
func (w *world) jumpClock() {
	by := oneOf(w, w.between(-90*second, -10*second), w.between(10*second, 90*second), time.Hour)
	if w.has[fireflyClients] {
		by = min(by, 10*time.Minute) // After an hour they cannot be asked for a result, as docs/protocol.md says.
	}
	// Only if nothing else moves a clock is it certain that no node may follow.
	w.clock.step(by, w.tally["clock jumped"] == 0 && !w.has[hostClocks] && !w.has[clockSteps])
	w.schedule(w.outage("clock jumped", by), nil, oneOf(w, w.clock.confirm, func() {
		w.note("clock set right", -by)
		w.clock.step(-by, false)
	}))
}
