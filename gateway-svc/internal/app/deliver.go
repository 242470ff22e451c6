package app

import (
	"context"
	"errors"
	"time"

	"github.com/hotaru/hotaru/shared/domain/gateway/delivery"
	"github.com/hotaru/hotaru/shared/message"
)

var (
	errClosed     = errors.New("its connection has closed")
	errDraining   = errors.New("it is shutting down")
	errUnanswered = errors.New("it does not read what is sent to it")
)

func (g *Gateway) followCommands(ctx context.Context) error {
	return g.Bus.FollowCommands(ctx, g.ID, func() {
		select {
		case <-g.following:
		default:
			close(g.following)
		}
	}, g.deliver)
}

// deliver never waits for an executor, so a slow one holds up only itself.
func (g *Gateway) deliver(commands []message.Command) {
	now, steady := g.Now(), time.Now()
	g.mu.Lock()
	defer g.mu.Unlock()
	for i := range commands {
		command, write := &commands[i], g.send
		g.commitToken.note(command.CommitToken)
		if s := g.sessions[command.Session.ID]; command.Kind == message.Trigger && s != nil && s.ping != nil && !s.closed {
			if s.window.Add(command, steady) {
				s.writeWaiting(now, steady)
				continue
			}
			write = failWith(errUnanswered)
		}
		// With the queue full it says nothing, and the scheduler asks again.
		if report := g.deliverOne(command, now, write); report != nil {
			g.reports.tryAdd(&g.reports.own, *report)
		}
	}
}

// deliverOne returns what to tell the scheduler, or nil. The caller holds the lock.
func (g *Gateway) deliverOne(command *message.Command, now time.Time, write func(*message.Command) error) *message.Report {
	fate, report := g.ledger.Deliver(command, now, write)
	switch fate {
	case delivery.Sent:
		g.Tally.Sent.Add(1)
	case delivery.Unsent:
		g.Tally.Unsent.Add(1)
	case delivery.Expired:
		g.Tally.Expired.Add(1)
	}
	return report
}

func failWith(cause error) func(*message.Command) error {
	return func(*message.Command) error { return cause }
}

func (g *Gateway) send(command *message.Command) error {
	switch s := g.sessions[command.Session.ID]; {
	case s == nil && command.Kind == message.Release && g.onRelease[command.Session.ID] != nil:
		g.onRelease[command.Session.ID]()
		return nil
	case s == nil || s.closed:
		return errClosed
	case command.Kind == message.Trigger && s.entry.Instance.Draining:
		return errDraining
	default:
		return s.link.Send(command)
	}
}
