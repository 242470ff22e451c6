package simulation_test

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/protocol"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	executorName = "billing"
	handlerName  = "bill"
	// A process remembers an attempt that it no longer holds for one generation at least.
	ticksPerGeneration = 120
)

// process is one run of an executor that keeps to docs/reference/protocol.md: one of our libraries, or else Firefly's.
type process struct {
	actor
	instance string
	native   bool
	// holds is set if it has the capability HOTARU_HOLD, as our libraries do.
	holds bool
	// single is set if it connects to one gateway at a time, as behind a load balancer.
	single   bool
	draining bool
	cutUntil time.Duration
	// frozenFor is the length of all its freezes.
	frozenFor time.Duration
	// faultyUntil is the end of the last fault of its own.
	faultyUntil time.Duration
	// faultyFrom is the start of the first, and diedAt that of the last if it was fatal.
	faultyFrom, diedAt time.Duration
	// seenToClose is set once a gateway has seen it close a connection.
	seenToClose bool

	sessions []*session
	heardAt  time.Duration
	ticks    int
	held     []*task
	past     [2]map[ident.Attempt]message.ReportKind
}

// task is what a process knows of one attempt.
type task struct {
	id      ident.Attempt
	work    *message.Work
	process *process
	session *session
	// result is empty until it has ended, and stop is the result that a stop would give it.
	result, stop                   message.ReportKind
	startedAt, endedAt, reportedAt time.Duration
	// hold numbers its latest hold. onHold is set until that is ended, and askedAt once the process has asked for that.
	hold    int
	onHold  bool
	askedAt time.Duration
}

func (w *world) startProcess(place int) {
	p := &process{actor: w.newActor("process"), instance: fmt.Sprint("host-", place), native: !w.has[fireflyClients] || place > 0, single: w.chance(30), heardAt: w.now}
	p.past[0] = map[ident.Attempt]message.ReportKind{}
	if !p.native {
		p.instance = p.id
	}
	p.holds = p.native && w.chance(85)
	w.processes[place], w.checker.processes[p.id] = p, p
	p.every(second, p.tick)
}

func (p *process) silenceLimit() time.Duration {
	if p.native {
		return 10 * second
	}
	return 45 * second
}

func (p *process) load() (count int) {
	for _, t := range p.held {
		if t.result == "" {
			count++
		}
	}
	return count
}

func (p *process) tick() {
	w := p.w
	p.keepConnected()
	if !p.native {
		return
	}
	p.ticks++
	if p.ticks%ticksPerGeneration == 0 {
		p.past = [2]map[ident.Attempt]message.ReportKind{{}, p.past[0]}
	}
	for _, t := range p.held {
		if t.work.Failover && w.now-p.heardAt >= p.silenceLimit() {
			p.stopHandler(t, message.HandedOver)
		}
		if t.result != "" && w.now-t.reportedAt >= min(max(t.reportedAt-t.endedAt, 5*second), time.Minute) {
			t.session = nil
			p.sendStatus(t)
		}
		if t.onHold && t.askedAt > 0 && w.now-t.reportedAt >= 2*second {
			t.session = nil
			p.sendStatus(t)
		}
	}
	p.startQueued()
}

func (p *process) keepConnected() {
	w := p.w
	p.sessions = slices.DeleteFunc(p.sessions, func(s *session) bool {
		if s.connected() && s.gateway.running() && !s.closed {
			s.heardByProcess, p.heardAt = w.now, w.now
		} else if !s.hungUp && w.now-s.heardByProcess >= p.silenceLimit() {
			s.hangUp()
		}
		return s.hungUp
	})
	for i := range w.gateways {
		g := w.gateways[(i+p.ticks)%len(w.gateways)]
		if !slices.ContainsFunc(p.sessions, func(s *session) bool { return p.single || s.gateway == g }) {
			if s := p.dial(g); s != nil {
				p.sessions = append(p.sessions, s)
			}
		}
	}
	// What it said on a session that has ended may not have arrived.
	for _, t := range p.held {
		if p.native && (t.session == nil || t.session.hungUp) {
			p.sendStatus(t)
		}
	}
}

func (p *process) handleCommand(s *session, command *message.Command) {
	p.w.record(string(command.Kind), p.id, command.Attempt)
	at := slices.IndexFunc(p.held, func(t *task) bool { return t.id == command.Attempt })
	switch {
	case !p.native && command.Kind != message.Trigger:
		if at >= 0 && command.Kind == message.Cancel {
			p.stopHandler(p.held[at], message.Cancelled)
		}
	case command.Kind == message.ReleaseResult:
		if at >= 0 && p.held[at].result != "" {
			p.forget(at, message.Succeeded)
		}
	case at < 0:
		p.handleUnknownAttempt(s, command)
	case command.Kind == message.Withdraw && p.held[at].startedAt == 0 && p.held[at].result == "":
		p.forget(at, message.Refused)
		p.handleUnknownAttempt(s, command)
		p.startQueued()
	case command.Kind == message.Start && p.held[at].onHold && p.held[at].hold == command.Hold:
		t := p.held[at]
		t.session, t.onHold, t.askedAt = s, false, 0
		p.startQueued()
		p.holdIfWaiting(t)
	default:
		t := p.held[at]
		t.session = s
		if command.Kind == message.Cancel {
			p.stopHandler(t, message.Cancelled)
		}
		p.sendStatus(t)
	}
}

func (p *process) forget(at int, fate message.ReportKind) {
	p.past[0][p.held[at].id] = fate
	p.held = slices.Delete(p.held, at, at+1)
}

func (p *process) handleUnknownAttempt(s *session, command *message.Command) {
	id, load := command.Attempt, p.load()
	fate := cmp.Or(p.past[0][id], p.past[1][id])
	if fate == "" && command.Kind == message.Trigger {
		atOnce := command.Work.Share != nil && command.Work.Share.AtOnce
		fate = message.Refused
		if !p.native || !p.draining && (load < p.w.workers || load < 2*p.w.workers+2 && !atOnce) {
			t := &task{id: id, work: command.Work, process: p, session: s}
			p.held = append(p.held, t)
			p.startQueued()
			if t.startedAt == 0 && !p.holds {
				p.sendStatus(t)
			}
			p.holdIfWaiting(t)
			return
		}
	}
	fate = cmp.Or(fate, message.Disowned)
	p.past[0][id] = fate
	if fate == message.Succeeded {
		s.sendReport(message.Report{Kind: message.Accepted, Attempt: id}, 0, p.w.now)
		fate = message.Disowned
	}
	report := message.Report{Kind: fate, Attempt: id}
	if fate == message.Refused && !p.draining {
		report.Error = protocol.Overloaded
	}
	s.sendReport(report, 0, p.w.now)
}

// holdIfWaiting puts an attempt on hold unless it soon begins.
func (p *process) holdIfWaiting(t *task) {
	if !p.holds || t.startedAt > 0 {
		return
	}
	p.after(protocol.MaxWait, func() {
		if t.startedAt == 0 && t.result == "" && slices.Contains(p.held, t) {
			t.hold, t.onHold = t.hold+1, true
			p.w.record("put on hold", p.id, t.id)
			p.sendStatus(t)
			p.startQueued()
		}
	})
}

// startQueued gives each free place to the oldest attempt that waits: it begins, or is asked for.
func (p *process) startQueued() {
	w, free := p.w, p.w.workers
	for _, t := range p.held {
		if t.result == "" && t.startedAt > 0 {
			free--
		}
	}
	for _, t := range p.held {
		unanswered := t.askedAt > 0 && w.now-t.askedAt >= second
		if t.result != "" || t.startedAt > 0 || unanswered || free <= 0 && p.native {
			continue
		}
		free--
		if t.onHold && t.askedAt == 0 {
			t.askedAt = w.now
			p.sendStatus(t)
		}
		if !t.onHold {
			t.startedAt = w.now
			w.checker.started(t)
			p.sendStatus(t)
			takes := oneOf(w, w.between(ms, 300*ms), w.between(ms, 300*ms), w.between(ms, 3*second), w.between(ms, w.slowest))
			result := oneOf(w, message.Succeeded, message.Succeeded, message.Succeeded, message.Failed)
			p.work(takes, func() { p.end(t, result) })
		}
	}
}

// work calls done when a handler has run for so long. It gets nowhere while the process is frozen.
func (p *process) work(takes time.Duration, done func()) {
	frozenBefore := p.frozenFor
	p.after(takes, func() {
		if lost := min(p.frozenFor-frozenBefore, takes); lost > 0 {
			p.work(lost, done)
		} else {
			done()
		}
	})
}

func (p *process) freeze() {
	from := max(p.frozenUntil, p.w.now)
	p.frozenUntil = max(p.frozenUntil, p.beginFault("executor frozen"))
	p.frozenFor += p.frozenUntil - from
}

// stopHandler tells a handler to stop. Some take no notice.
func (p *process) stopHandler(t *task, result message.ReportKind) {
	if t.result != "" || t.stop != "" {
		return
	}
	t.stop = result
	if t.startedAt == 0 {
		p.end(t, result)
	} else if p.w.chance(80) {
		p.after(p.w.between(0, second), func() { p.end(t, result) })
	}
}

func (p *process) end(t *task, result message.ReportKind) {
	if t.result == "" {
		t.result, t.endedAt, t.onHold = result, p.w.now, false
		p.sendStatus(t)
		p.startQueued()
	}
}

// sendStatus says where an attempt stands. Firefly's clients speak only where they were asked, and never of a stop.
func (p *process) sendStatus(t *task) {
	if p.native && (t.session == nil || t.session.hungUp) && len(p.sessions) > 0 {
		t.session = oneOf(p.w, p.sessions...)
	}
	if t.session == nil || t.session.hungUp || !p.native && t.result == message.Cancelled {
		return
	}
	t.reportedAt = p.w.now
	switch {
	case t.result != "" && p.native:
		t.session.sendReport(message.Report{Kind: t.result, Attempt: t.id, Kept: true}, t.startedAt, t.endedAt)
	case t.result != "":
		t.session.sendReport(message.Report{Kind: t.result, Attempt: t.id}, 0, p.w.now)
	case t.startedAt > 0 && p.native:
		t.session.sendReport(message.Report{Kind: message.Started, Attempt: t.id}, t.startedAt, p.w.now)
	case t.onHold:
		t.session.sendReport(message.Report{Kind: message.Accepted, Attempt: t.id, Hold: t.hold, Ready: t.askedAt > 0}, 0, p.w.now)
	default:
		t.session.sendReport(message.Report{Kind: message.Accepted, Attempt: t.id}, 0, p.w.now)
	}
}

func (p *process) beginFault(what string) time.Duration {
	until := p.w.beginOutage(what, p.id)
	p.faultyFrom = cmp.Or(p.faultyFrom, p.w.now)
	p.faultyUntil = max(p.faultyUntil, until)
	return until
}

func (p *process) crash() {
	w := p.w
	if p.dead {
		return
	}
	p.dead, p.diedAt = true, w.now
	if w.chance(70) {
		for _, s := range p.sessions {
			s.hangUp()
		}
	}
	w.schedule(p.beginFault("executor restarted"), nil, func() { w.startProcess(slices.Index(w.processes[:], p)) })
}

// drain is a shutdown that does not wait for every handler.
func (p *process) drain() {
	p.draining = true
	for _, s := range p.sessions {
		s.toGateway(func() { s.entry.Instance.Draining, s.gateway.stale = true, true })
	}
	p.w.schedule(p.beginFault("executor draining"), nil, p.crash)
}
