package simulation_test

import (
	"strconv"
	"time"

	"github.com/hotaru/hotaru/shared/domain/gateway/delivery"
	"github.com/hotaru/hotaru/shared/domain/gateway/roster"
	"github.com/hotaru/hotaru/shared/message"
)

// session is one TCP connection. Frames keep their order, and wait while the process is cut off.
type session struct {
	name    message.Session
	gateway *gateway
	process *process
	entry   roster.Entry
	// closed is set once the gateway has ended it, and hungUp once the process has.
	closed, hungUp                 bool
	heardByGateway, heardByProcess time.Duration
	// endedAt is when it was closed, on its gateway's clock, and byProcess is set if the process did that.
	endedAt   time.Time
	byProcess bool
	window    delivery.Window
}

// dial returns nil unless the gateway admits the process.
func (p *process) dial(g *gateway) *session {
	w := p.w
	if !g.running() || !g.started || !g.standing.AllowsSession(p.native) || w.now < p.cutUntil {
		return nil
	}
	w.serial++
	s := &session{name: message.Session{Gateway: g.id, ID: strconv.Itoa(w.serial)}, gateway: g, process: p, heardByGateway: w.now, heardByProcess: w.now}
	s.entry = roster.Entry{Executor: executorName, OpenedAt: g.clock.now(), Instance: message.Instance{
		ID: p.instance, Process: p.id, Native: p.native, Handlers: []string{handlerName}, Draining: p.draining, Sessions: []message.Session{s.name},
	}}
	if p.holds {
		s.entry.Instance.Concurrency = w.workers
	}
	w.record("connected", p.id, s.name)
	g.sessions, g.stale = append(g.sessions, s), true
	return s
}

func (s *session) connected() bool { return s.process.w.now >= s.process.cutUntil }

func (s *session) transit() time.Duration { return max(s.process.cutUntil-s.process.w.now, 0) + ms }

func (s *session) toProcess(take func()) {
	s.process.after(s.transit(), func() {
		if !s.hungUp {
			take()
		}
	})
}

func (s *session) toGateway(take func()) {
	s.gateway.after(s.transit(), func() {
		if !s.closed {
			take()
		}
	})
}

func (s *session) close() {
	if !s.closed {
		s.end(false)
		s.toProcess(func() { s.hungUp = true })
	}
}

func (s *session) end(byProcess bool) {
	s.closed, s.byProcess = true, byProcess
	s.process.seenToClose = s.process.seenToClose || byProcess
	if g := s.gateway; !g.dead {
		s.endedAt = g.clock.now()
		g.deliverAll(s.window.Clear(), g.write)
	}
}

func (s *session) hangUp() {
	s.hungUp = true
	s.toGateway(func() { s.end(true) })
}

// sendReport sends a report. Its times travel as so long ago, and are put on the gateway's clock.
func (s *session) sendReport(report message.Report, startedAt, at time.Duration) {
	now := s.process.w.now
	s.toGateway(func() {
		report.Session, report.Process, report.At = s.name, s.process.id, s.gateway.clock.now().Add(at-now)
		if startedAt > 0 {
			report.StartedAt = report.At.Add(startedAt - at)
		}
		s.gateway.report(report)
	})
}
