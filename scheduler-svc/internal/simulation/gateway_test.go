package simulation_test

import (
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/hotaru/hotaru/shared/domain/gateway/delivery"
	"github.com/hotaru/hotaru/shared/domain/gateway/roster"
	"github.com/hotaru/hotaru/shared/message"
)

var errClosed = errors.New("its connection has closed")

// gateway does in steps what that service does in goroutines.
type gateway struct {
	actor
	clock     localClock
	ledger    delivery.TriggerLog
	publisher roster.Publisher
	sessions  []*session
	ended     roster.Ended
	// listing is made again when stale is set.
	listing listing
	stale   bool
	// highestToken is the highest token that it has seen.
	highestToken int64
	// queue has the reports that wait for the bus.
	queue []message.Report

	redisCutUntil, busCutUntil time.Duration
	listedAt, heardAt          time.Duration
	started                    bool
	standing                   roster.Connectivity
}

func (w *world) startGateway(place int) {
	g := &gateway{actor: w.newActor("gateway"), clock: localClock{w: w, startedAt: w.now}, stale: true}
	g.publisher.Holder, w.gateways[place] = g.id, g
	g.after(max(w.databaseDownUntil-w.now, w.bus.downUntil-w.now, 0), func() {
		g.readClock()
		g.started, g.listedAt = true, w.now
		g.every(2*second, func() {
			if w.now >= w.databaseDownUntil {
				g.readClock()
			}
		})
		g.every(roster.ExchangeInterval, g.beat)
	})
}

// readClock follows every jump, since a gateway fires nothing.
func (g *gateway) readClock() { g.clock.read(g.w.clock.now(), int64(g.w.now)+1) }

func (g *gateway) reachesBus() bool { return g.w.now >= max(g.w.bus.downUntil, g.busCutUntil) }

func (g *gateway) beat() {
	w, now := g.w, g.clock.now()
	g.ledger.Expire(now)
	g.publishReports()
	g.refreshSessions()
	if w.now >= max(w.directory.downUntil, g.redisCutUntil) {
		g.list(now)
	}
	if next := g.standing.Next(w.now-g.listedAt, w.now-g.heardAt, g.reachesBus()); next != g.standing {
		g.standing = next
		g.closeRejectedSessions()
	}
}

func (g *gateway) list(now time.Time) {
	w := g.w
	g.listedAt, g.listing.at = w.now, w.now
	if held, holds := w.directory.exchange(g.listing, now); holds {
		g.highestToken = max(g.highestToken, held.Token)
		if next := g.publisher.Next(held, now); next != nil && g.reachesBus() {
			w.bus.publishRoster(next)
		}
	}
}

// refreshSessions closes silent sessions, and lists the rest. A closed one stays until all that it reported is published.
func (g *gateway) refreshSessions() {
	g.sessions = slices.DeleteFunc(g.sessions, func(s *session) bool {
		if s.connected() && s.process.running() && !s.hungUp {
			s.heardByGateway = g.w.now
		} else if g.w.now-s.heardByGateway >= s.process.silenceLimit() {
			s.close()
		}
		gone := s.closed && !slices.ContainsFunc(g.queue, func(r message.Report) bool { return r.Session == s.name })
		if gone {
			g.ended = g.ended.Add(s.entry, s.byProcess, s.endedAt)
		}
		g.stale = g.stale || gone || s.entry.Instance.Load != s.process.load() && !s.closed
		return gone
	})
	if !g.stale {
		return
	}
	g.w.serial++
	g.listing, g.stale = listing{of: g, version: " " + strconv.Itoa(g.w.serial), entries: slices.Clone(g.ended)}, false
	for _, s := range g.sessions {
		s.entry.Instance.Load = s.process.load()
		g.listing.entries = append(g.listing.entries, s.entry)
	}
}

func (g *gateway) closeRejectedSessions() {
	for _, s := range g.sessions {
		if !s.closed && !g.standing.AllowsSession(s.process.native) {
			g.w.record(map[roster.Connectivity]string{roster.Isolated: "turned away: isolated", roster.LeftOut: "turned away: left out"}[g.standing], s.process.id, g.id)
			s.close()
		}
	}
}

// monotonicNow is the gateway's own clock, which never jumps.
func (g *gateway) monotonicNow() time.Time { return g.w.clock.epoch.Add(g.w.now) }

func (g *gateway) deliver(command *message.Command) {
	at := slices.IndexFunc(g.sessions, func(s *session) bool { return s.name == command.Session && s.process.holds && !s.closed })
	switch {
	case at < 0 || command.Kind != message.Trigger:
		g.deliverOne(command, g.write)
	case g.sessions[at].window.Add(command, g.monotonicNow()):
		g.writeWaiting(g.sessions[at])
	default:
		g.deliverOne(command, unanswered)
	}
}

func unanswered(*message.Command) error { return errors.New("it does not answer") }

func (g *gateway) writeWaiting(s *session) {
	triggers, ping := s.window.Take(g.monotonicNow())
	g.deliverAll(triggers, g.write)
	if !ping {
		return
	}
	s.toProcess(func() {
		s.toGateway(func() {
			s.window.Pong(g.monotonicNow())
			g.writeWaiting(s)
		})
	})
	g.after(delivery.PongTimeout, func() {
		if s.window.Overdue(g.monotonicNow()) {
			g.w.record("pong overdue", s.process.id, g.id)
			g.deliverAll(s.window.Clear(), unanswered)
		}
	})
}

func (g *gateway) deliverAll(commands []message.Command, write func(*message.Command) error) {
	for i := range commands {
		g.deliverOne(&commands[i], write)
	}
}

func (g *gateway) deliverOne(command *message.Command, write func(*message.Command) error) {
	fate, report := g.ledger.Deliver(command, g.clock.now(), write)
	if fate == delivery.Expired {
		g.w.record("command expired", g.id, command.Kind, command.Attempt)
	}
	if report != nil {
		g.report(*report)
	}
}

func (g *gateway) write(command *message.Command) error {
	for _, s := range g.sessions {
		if s.name == command.Session && !s.closed && (command.Kind != message.Trigger || !s.entry.Instance.Draining) {
			g.w.checker.written(command, s)
			s.toProcess(func() { s.process.handleCommand(s, command) })
			return nil
		}
	}
	return errClosed
}

func (g *gateway) report(report message.Report) {
	g.w.record(string(report.Kind), report.Process, report.Attempt, g.id)
	g.queue = append(g.queue, report)
	g.publishReports()
}

func (g *gateway) publishReports() {
	if g.reachesBus() {
		for _, report := range g.queue {
			g.w.bus.publishReport(report)
		}
		g.queue = g.queue[:0]
	}
}

func (g *gateway) freeze() {
	g.frozenUntil = max(g.frozenUntil, g.w.beginOutage("gateway frozen", g.id))
}

func (g *gateway) crash() {
	w := g.w
	if g.dead {
		return
	}
	// A host that loses its power closes no connection.
	g.dead = true
	if w.chance(70) {
		for _, s := range g.sessions {
			s.close()
		}
	}
	w.schedule(w.beginOutage("gateway crashed", g.id), nil, func() { w.startGateway(slices.Index(w.gateways[:], g)) })
}
