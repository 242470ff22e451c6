package app

import (
	"context"
	"time"

	"github.com/hotaru/hotaru/shared/domain/gateway/delivery"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/message"
)

// Why a session does not take a command.
var (
	ErrClosed     = text.Errorf("session-closed", "its connection has closed")
	errDraining   = text.Errorf("session-draining", "it is shutting down")
	ErrNotReading = text.Errorf("session-not-reading", "it does not read what is sent to it")
)

// UnsupportedCommandError returns the error of a Link that has no way to send a kind of command.
func UnsupportedCommandError(kind message.CommandKind) error {
	return text.Errorf("session-command-unsupported", "it cannot be sent the command %q", kind)
}

func (g *Gateway) followCommands(ctx context.Context) error {
	return g.Bus.FollowCommands(ctx, g.ID, func() {
		select {
		case <-g.subscribed:
		default:
			close(g.subscribed)
		}
	}, g.deliver)
}

// deliver passes commands to their sessions. It never waits for an executor, so a slow one delays no other.
func (g *Gateway) deliver(commands []message.Command) {
	now, monotonic := g.Now(), time.Now()
	g.mu.Lock()
	defer g.mu.Unlock()
	for i := range commands {
		command, write := &commands[i], g.send
		g.commitToken.observe(command.CommitToken)
		if s := g.sessions[command.Session.ID]; command.Kind == message.Trigger && s != nil && s.ping != nil && !s.closed {
			if s.window.Add(command, monotonic) {
				s.writeWaiting(now, monotonic)
				continue
			}
			write = failWith(ErrNotReading)
		}
		// If the queue is full the report is dropped, and the scheduler repeats the command.
		if report := g.deliverOne(command, now, write); report != nil {
			g.reports.tryAdd(&g.reports.gatewayQuota, *report)
		}
	}
}

// deliverOne writes one command, and returns the report for the scheduler, or nil. The caller holds the lock.
func (g *Gateway) deliverOne(command *message.Command, now time.Time, write func(*message.Command) error) *message.Report {
	status, report := g.triggers.Deliver(command, now, write)
	switch status {
	case delivery.Sent:
		g.Counters.Sent.Add(1)
	case delivery.Unsent:
		g.Counters.Unsent.Add(1)
	case delivery.Expired:
		g.Counters.Expired.Add(1)
	}
	return report
}

func failWith(cause error) func(*message.Command) error {
	return func(*message.Command) error { return cause }
}

func (g *Gateway) send(command *message.Command) error {
	switch s := g.sessions[command.Session.ID]; {
	case s == nil && command.Kind == message.ReleaseResult && g.onCommitted[command.Session.ID] != nil:
		g.onCommitted[command.Session.ID]()
		return nil
	case s == nil || s.closed:
		return ErrClosed
	case command.Kind == message.Trigger && s.entry.Instance.Draining:
		return errDraining
	default:
		return s.link.Send(command)
	}
}
