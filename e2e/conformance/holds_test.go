package conformance_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/protocol"
)

// request returns the frame that asks for the start of an attempt on hold.
func (l *link) request(id string) frame {
	l.t.Helper()
	return l.about(protocol.Ack, id, protocol.KeyReady, set)
}

// start waits for an attempt's request, and answers it.
func (l *link) start(s *subject, id string) {
	l.t.Helper()
	l.command(protocol.Start, id, protocol.KeyHold, l.request(id).Get(protocol.KeyHold))
	s.await("started", id)
}

// wantOnHold checks the answer to each command that leaves a hold as it is.
func (l *link) wantOnHold(id, hold, ready string) {
	l.t.Helper()
	want := []string{protocol.KeyHold, hold, protocol.KeyReady, ready, protocol.KeyAccepted, "", protocol.KeyStartedAgo, ""}
	for _, kind := range []protocol.Type{protocol.Query, protocol.Trigger, protocol.Start} {
		wantFields(l.t, l.ask(kind, id, protocol.Ack), want...)
	}
	wantFields(l.t, l.ask(protocol.Start, id, protocol.Ack, protocol.KeyHold, hold+"0"), want...)
}

// wantSoonerThanATick fails unless one of several tries is clearly quicker than the libraries'
// housekeeping, which runs each second. A busy machine may delay some of the tries.
func wantSoonerThanATick(t *testing.T, what string, try func(id string)) {
	t.Helper()
	var took []time.Duration
	try("try 0") // What waits for a tick now takes a whole second each time.
	for n := 1; n <= 10; n++ {
		began := time.Now()
		try("try " + strconv.Itoa(n))
		took = append(took, time.Since(began))
		if slices.Min(took) < 500*time.Millisecond {
			return
		}
	}
	t.Errorf("%s took %v", what, took)
}

var holds = duties{
	"an attempt that finds no place is not acknowledged until it goes on hold": func(t *testing.T, p *program) {
		_, l := p.busy(t)
		wantSoonerThanATick(t, "a hold", func(id string) {
			triggered := time.Now()
			l.trigger(id)
			first := l.frames.take(t, "word of "+id, concerning(id))
			wantFields(t, first, protocol.KeyHold, "1", protocol.KeyReady, "", protocol.KeyAccepted, "")
			if waited := first.at.Sub(triggered); waited < protocol.MaxWait {
				t.Errorf("it was put on hold after %s", waited)
			}
			l.command(protocol.Query, id, protocol.KeyWithdraw, set)
			l.refusal(id)
		})
	},

	"only START_JOB with its number ends a hold": func(t *testing.T, p *program) {
		s, l := p.busy(t)
		l.queue("held")
		l.wantOnHold("held", "1", "")
		l = l.reconnect()
		l.about(protocol.Ack, "held", protocol.KeyHold, "1", protocol.KeyReady, "")

		l.succeed(s, "running")
		l.request("held")
		l.wantOnHold("held", "1", set)
		l = l.reconnect()
		l.about(protocol.Ack, "held", protocol.KeyHold, "1", protocol.KeyReady, set)
		s.wantNo("started", "held")

		l.command(protocol.Start, "held", protocol.KeyHold, "1")
		s.await("started", "held")
		wantFields(t, l.wantRunning("held"), protocol.KeyHold, "", protocol.KeyReady, "")
		l.ask(protocol.Start, "held", protocol.Ack, protocol.KeyHold, "1")
		s.order("held", "succeed")
		wantFields(t, l.result("held", protocol.Succeeded), protocol.KeyHold, "")
		l.ask(protocol.Start, "held", protocol.Result, protocol.KeyHold, "1")
		s.wantNoOtherStart(l)
	},

	"a newcomer goes on hold at once behind those that are": func(t *testing.T, p *program) {
		s, l := p.busy(t)
		l.queue("first")
		l.sendRaw(encode(protocol.Trigger, triggerOf("second")...) + encode(protocol.Query, protocol.KeyAttempt, "second"))
		wantFields(t, l.about(protocol.Ack, "second"), protocol.KeyHold, "1", protocol.KeyReady, "")
		l.succeed(s, "running")
		wantFields(t, l.expect(protocol.Ack, protocol.KeyReady, set), protocol.KeyAttempt, "first")
	},

	"an attempt that again finds no place gets the next number and keeps its turn": func(t *testing.T, p *program) {
		s, l := p.busy(t)
		l.queue("first")
		l.queue("second")
		l.command(protocol.Start, "first", protocol.KeyHold, "1")
		l.about(protocol.Ack, "first", protocol.KeyHold, "2")
		l.succeed(s, "running")
		wantFields(t, l.expect(protocol.Ack, protocol.KeyReady, set), protocol.KeyAttempt, "first", protocol.KeyHold, "2")
		wantFields(t, l.ask(protocol.Start, "first", protocol.Ack, protocol.KeyHold, "1"), protocol.KeyHold, "2", protocol.KeyStartedAgo, "")
		s.wantNo("started", "first")
		l.command(protocol.Start, "first", protocol.KeyHold, "2")
		s.await("started", "first")
	},

	"an unanswered request gives way after a second and is repeated": func(t *testing.T, p *program) {
		s, l := p.busy(t)
		l.queue("ownerless")
		l.queue("next")
		freed := time.Now()
		l.succeed(s, "running")
		l.request("ownerless")
		if waited := l.request("next").at.Sub(freed); waited < time.Second {
			t.Errorf("one place was asked for twice within %s", waited)
		}
		l.command(protocol.Start, "next", protocol.KeyHold, "1")
		s.await("started", "next")
		if waited := l.request("ownerless").at.Sub(freed); waited < 2*time.Second {
			t.Errorf("the request was repeated after %s", waited)
		}
		s.wantNo("started", "ownerless")
	},

	"a place that comes free while no gateway is connected is asked for on the next session": func(t *testing.T, p *program) {
		s, l := p.busy(t)
		l.queue("held")
		l.hangUp()
		l = l.gateway.accept()
		s.order("running", "succeed")
		l.admit().start(s, "held")
	},

	"a withdraw or a cancel ends a hold for good and passes its request on": func(t *testing.T, p *program) {
		s, l := p.busy(t)
		for _, id := range []string{"withdrawn", "cancelled", "next"} {
			l.queue(id)
		}
		l.succeed(s, "running")
		l.request("withdrawn")
		l.command(protocol.Query, "withdrawn", protocol.KeyWithdraw, set)
		l.refusal("withdrawn")
		wantFields(t, l.ask(protocol.Start, "withdrawn", protocol.Ack, protocol.KeyHold, "1"), protocol.KeyAccepted, "false")
		l.request("cancelled")
		l.command(protocol.Cancel, "cancelled")
		wantFields(t, l.result("cancelled", protocol.Cancelled), protocol.KeyStartedAgo, "", protocol.KeyHold, "")
		l.ask(protocol.Start, "cancelled", protocol.Result, protocol.KeyHold, "1")
		l.start(s, "next")
		l.succeed(s, "next")
		s.wantNoOtherStart(l)
	},

	"shutdown gives back an attempt whose start was asked for": func(t *testing.T, p *program) {
		s, l := p.busy(t)
		l.queue("held")
		l.succeed(s, "running")
		l.request("held")
		s.stop()
		l.refusal("held")
		wantFields(t, l.ask(protocol.Start, "held", protocol.Ack, protocol.KeyHold, "1"), protocol.KeyAccepted, "false")
		l.drain()
		l.farewell()
		s.wantCleanEnd()
		s.wantNo("started", "held")
	},

	"an attempt that must start at once does not overtake one on hold": func(t *testing.T, p *program) {
		s, l := p.busy(t)
		l.queue("held")
		l.succeed(s, "running")
		l.wantOverloaded("impatient", protocol.KeyAtOnce, set)
	},

	"START_JOB for an unknown attempt is answered as a query": func(t *testing.T, p *program) {
		s, l := p.connected(t)
		l.ask(protocol.Start, "a", protocol.Disown, protocol.KeyHold, "1")
		l.ask(protocol.Trigger, "a", protocol.Disown)
		s.wantNoOtherStart(l)
	},

	"nothing is put on hold for a gateway that knows of no holds": func(t *testing.T, p *program) {
		g := p.gateway(t, nil)
		s := p.start(t, []*gateway{g}, "concurrency", "1")
		l := g.accept().admit(protocol.CanHold)
		s.run(l, "running")
		l.trigger("queued")
		wantFields(t, l.about(protocol.Ack, "queued"), protocol.KeyHold, "", protocol.KeyAccepted, "")
		l.outlast(2 * protocol.MaxWait)
		l.succeed(s, "running")
		s.await("started", "queued")
	},

	"PING is answered on its session once all before it is taken in": func(t *testing.T, p *program) {
		_, one, two := p.connectedTwice(t)
		one.sendRaw(encode(protocol.Trigger, triggerOf("a")...) + encode(protocol.Ping))
		if pong := one.expect(protocol.Pong); len(pong.Payload) > 0 {
			t.Errorf("got %v", pong)
		}
		// It would be disowned if the trigger were still unread.
		two.command(protocol.Query, "a")
		two.about(protocol.Ack, "a")
		two.wantNo(protocol.Pong)
	},

	"PONG overtakes a backlog of reports": func(t *testing.T, p *program) {
		// Each report has 8 KiB, so together they are more than the sockets' buffers take.
		const reports = 2000
		s, l := p.busy(t)
		s.order("running", "fail", "text", "x", "times", "8192")
		l.result("running", protocol.Failed)
		frames := strings.Repeat(encode(protocol.Query, protocol.KeyAttempt, "running"), reports)
		l.reading.Lock()
		l.sendRaw(frames + encode(protocol.Ping) + encode(protocol.Trigger, triggerOf("after")...))
		s.await("started", "after")
		l.reading.Unlock()
		pong := l.expect(protocol.Pong)
		if before := l.frames.drop(func(f frame) bool { return f.Type == protocol.Result && f.at.Before(pong.at) }); before >= reports {
			t.Errorf("all %d reports came before it", before)
		}
	},

	"every session soon hears of a change of load": func(t *testing.T, p *program) {
		s, one, two := p.connectedTwice(t)
		wantSoonerThanATick(t, "telling another session of two changes", func(id string) {
			s.run(one, id)
			two.wantLoad("1")
			one.succeed(s, id)
			two.wantLoad("0")
		})
	},

	"a new session hears at once of each handler that runs": func(t *testing.T, p *program) {
		s, one, two := p.connectedTwice(t)
		s.run(one, "a")
		s.run(two, "b")
		one.wantRunning("a")
		two.wantRunning("b")
		// The executor cannot know whether the session that it has left is any good.
		one = one.reconnect()
		one.settle()
		for _, id := range []string{"a", "b"} {
			if one.frames.drop(running(id)) == 0 {
				t.Errorf("it did not say that %s runs", id)
			}
		}
	},

	"each cancel of a handler that ignores its stop is answered with its start": func(t *testing.T, p *program) {
		s, l := p.connected(t)
		s.run(l, "a", "param.stubborn", set)
		l.wantRunning("a")
		for range 3 {
			if answer := l.ask(protocol.Cancel, "a", protocol.Ack); !running("a")(answer) {
				t.Errorf("got %v", answer)
			}
		}
		s.wantStopped("a", "stopped")
		l.reconnect().wantRunning("a")
	},
}
