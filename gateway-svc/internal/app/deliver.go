package app

import (
	"context"
	"errors"

	"github.com/hotaru/hotaru/shared/domain/delivery"
	"github.com/hotaru/hotaru/shared/message"
)

var (
	errClosed   = errors.New("its connection has closed")
	errDraining = errors.New("it is shutting down")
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
	now := g.Now()
	g.mu.Lock()
	defer g.mu.Unlock()
	for i := range commands {
		fate, report := g.ledger.Deliver(&commands[i], now, g.send)
		switch fate {
		case delivery.Sent:
			g.Tally.Sent.Add(1)
		case delivery.Unsent:
			g.Tally.Unsent.Add(1)
		case delivery.Expired:
			g.Tally.Expired.Add(1)
		}
		if report != nil {
			// With the queue full it says nothing, and the scheduler asks again.
			g.reports.tryAdd(&g.reports.own, *report)
		}
	}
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
