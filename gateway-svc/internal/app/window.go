package app

import (
	"time"

	"github.com/hotaru/hotaru/shared/domain/gateway/delivery"
	"github.com/hotaru/hotaru/shared/message"
)

// Pong takes the process's answer to a ping.
func (s *Session) Pong() {
	g := s.gateway
	g.mu.Lock()
	defer g.mu.Unlock()
	if s.ping != nil {
		s.window.Pong(time.Now())
		s.writeWaiting(g.Now(), time.Now())
	}
}

// writeWaiting writes the triggers that the window lets through. now is on the database's clock, and monotonic on
// this host's. The caller holds the lock.
func (s *Session) writeWaiting(now, monotonic time.Time) {
	triggers, ping := s.window.Take(monotonic)
	s.deliverAll(triggers, now, s.gateway.send)
	if ping {
		s.ping()
		time.AfterFunc(delivery.PongTimeout, s.returnIfOverdue)
	}
}

// returnIfOverdue hands the waiting triggers back to the scheduler if the process has not answered.
func (s *Session) returnIfOverdue() {
	g := s.gateway
	g.mu.Lock()
	defer g.mu.Unlock()
	if s.window.Overdue(time.Now()) {
		s.deliverAll(s.window.Clear(), g.Now(), failWith(ErrNotReading))
	}
}

// deliverAll delivers triggers that have left the window. The caller holds the lock.
func (s *Session) deliverAll(triggers []message.Command, now time.Time, write func(*message.Command) error) {
	g := s.gateway
	for i := range triggers {
		if report := g.deliverOne(&triggers[i], now, write); report != nil {
			g.reports.addUndelivered(&s.quota, *report)
		}
	}
}
