package conformance_test

import (
	"testing"

	"github.com/hotaru/hotaru/contracts/protocol"
)

// busy returns an executor whose one place is taken by the attempt "running".
func (p *program) busy(t *testing.T, settings ...string) (*subject, *link) {
	t.Helper()
	s, l := p.connected(t, append([]string{"concurrency", "1"}, settings...)...)
	s.run(l, "running")
	return s, l
}

func (l *link) wantOverloaded(id string, fields ...string) {
	l.t.Helper()
	l.trigger(id, fields...)
	wantFields(l.t, l.refusal(id), protocol.KeyReason, protocol.Overloaded)
}

func (l *link) wantLoad(load string) {
	l.t.Helper()
	l.expect(protocol.Heartbeat, protocol.KeyLoad, load)
	l.frames.drop(like(protocol.Heartbeat))
}

var queueing = duties{
	"work beyond the queue is refused and the rest starts oldest first": func(t *testing.T, p *program) {
		s, l := p.connected(t, "concurrency", "2", "queue", "2")
		s.run(l, "a")
		s.run(l, "b")
		l.queue("c")
		l.queue("d")
		l.wantOverloaded("extra")
		l.succeed(s, "b")
		l.start(s, "c")
		l.wantRunning("c")
		l.queue("d")
		l.succeed(s, "a")
		l.start(s, "d")
		l.succeed(s, "c")
		// Hotaru has placed it elsewhere, so room that has come free must not start it here.
		l.reconnect().wantStillRefused("extra")
	},

	"an executor with no queue refuses when it is busy": func(t *testing.T, p *program) {
		s, l := p.busy(t, "queue", "0")
		l.wantOverloaded("extra")
		l.succeed(s, "running")
		l.wantStillRefused("extra")
		s.wantNoOtherStart(l)
	},

	"an attempt that must start at once is never queued": func(t *testing.T, p *program) {
		s, l := p.busy(t)
		l.wantOverloaded("impatient", protocol.KeyAtOnce, set)
		// A result that is not yet released takes no place.
		s.order("running", "succeed")
		l.result("running", protocol.Succeeded)
		s.run(l, "later", protocol.KeyAtOnce, set)
		s.wantNo("started", "impatient")
	},

	"only an attempt that has not started is withdrawn": func(t *testing.T, p *program) {
		s, l := p.busy(t)
		l.queue("queued")
		wantFields(t, l.ask(protocol.Query, "queued", protocol.Ack), protocol.KeyAccepted, "")
		wantFields(t, l.ask(protocol.Query, "queued", protocol.Ack, protocol.KeyWithdraw, set), protocol.KeyAccepted, "false")
		wantFields(t, l.ask(protocol.Query, "running", protocol.Ack, protocol.KeyWithdraw, set), protocol.KeyAccepted, "")
		s.order("running", "succeed")
		l.result("running", protocol.Succeeded)
		l.ask(protocol.Query, "running", protocol.Result, protocol.KeyWithdraw, set)
		l.wantStillRefused("queued")
		s.wantNoOtherStart(l)
	},

	"a cancel ends a queued attempt without starting it": func(t *testing.T, p *program) {
		s, l := p.busy(t, "queue", "1")
		l.queue("queued")
		l.command(protocol.Cancel, "queued")
		wantFields(t, l.finish("queued", protocol.Cancelled), protocol.KeyStartedAgo, "")
		l.queue("next")
		l.succeed(s, "running")
		l.start(s, "next")
		s.wantNo("started", "queued")
	},

	"heartbeats count what runs or is queued": func(t *testing.T, p *program) {
		s, l := p.busy(t)
		l.queue("withdrawn")
		l.queue("cancelled")
		l.wantLoad("3")
		l.command(protocol.Query, "withdrawn", protocol.KeyWithdraw, set)
		l.wantLoad("2")
		l.command(protocol.Cancel, "cancelled")
		l.wantLoad("1")
		s.order("running", "succeed")
		l.wantLoad("0")
	},
}
