package conformance_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/protocol"
)

// awkward has what JSON escapes, what UTF-16 splits, and what some take for the end of a line.
const awkward = "主要 🧾 \"x\" \\ / \n\r\t\x00\x1f\x7f \u0085\u2028 <&> é"

var attempts = duties{
	"a handler is told of its execution": func(t *testing.T, p *program) {
		const span = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
		s, l := p.connected(t)
		l.trigger("a", protocol.KeyExecution, "e1", protocol.KeyRetries, "2", protocol.KeyIdempotencyKey, "billing.daily@slot",
			protocol.KeyToken, "9007199254740993", protocol.KeyTraceParent, span, protocol.KeyScheduledAt, "2026-01-31T18:00:00.125Z",
			"param.tenant", "primary", "param.empty", "", "param.a.b", "c")
		wantFields(t, s.await("started", "e1"), "job", "billing.daily", "attempt", "3", "idempotencyKey", "billing.daily@slot",
			"fencingToken", "9007199254740993", "traceparent", span, "scheduledAt", "2026-01-31T18:00:00.125Z",
			"params", "3", "param.tenant", "primary", "param.a.b", "c", "item", "0", "items", "1", "itemParam", "", "checkpoint", "", "script", "")
		s.order("e1", "succeed")
		l.finish("a", protocol.Succeeded)
	},

	"a handler is told of its item and script": func(t *testing.T, p *program) {
		s, l := p.connected(t)
		fields := []string{"item", "3", "items", "10", "itemParam", "北京", "checkpoint", "row 7", "language", "sh", "script", "date\n", "jobVersion", "4"}
		wantFields(t, s.run(l, "a", fields...), fields...)
	},

	"the scheduled time is in the job's zone and has Hotaru's offset": func(t *testing.T, p *program) {
		s, l := p.connected(t)
		for _, c := range []struct{ zone, offset, want, halfAYearOn string }{
			{"America/New_York", "-18000", "2026-01-31T13:00:00-05:00", "-04:00"},
			{"+08:00", "28800", "2026-02-01T02:00:00+08:00", "+08:00"},
			{"Mars/Olympus", "3600", "2026-01-31T19:00:00+01:00", "+01:00"},   // The host lacks it.
			{"Asia/Shanghai", "32400", "2026-02-01T03:00:00+09:00", "+09:00"}, // The host disagrees.
		} {
			wantFields(t, s.run(l, c.zone, protocol.KeyZone, c.zone, protocol.KeyZoneOffset, c.offset), "scheduledAt", c.want, "halfAYearOn", c.halfAYearOn)
		}
	},

	"any text goes both ways whole": func(t *testing.T, p *program) {
		s, l := p.connected(t)
		wantFields(t, s.run(l, "a", "param.名", awkward), "param.名", awkward)
		s.order("a", "fail", "text", awkward)
		wantParts(t, l.finish("a", protocol.Failed).Get(protocol.KeyError), awkward)

		l.sendRaw(strings.Replace(encode(protocol.Trigger, triggerOf("b", "param.text", "@")...), "@", `\u8D26\ud83e\uddfe\/\b\f`, 1))
		wantFields(t, s.await("started", "b"), "param.text", "账🧾/\b\f")
	},

	"a trigger may be nearly as large as a frame": func(t *testing.T, p *program) {
		s, l := p.connected(t)
		large := strings.Repeat("账x", 60<<10)
		fields := []string{"param.a", large, "param.b", large, "param.c", large, "script", large, "language", "sh"}
		wantFields(t, s.run(l, "a", fields...), fields...)
	},

	"a trigger that cannot be run is refused": func(t *testing.T, p *program) {
		s, l := p.connected(t)
		l.trigger("unknown", protocol.KeyHandler, "other")
		wantParts(t, l.refusal("unknown").Get(protocol.KeyReason), "handler")
		l.wantStillRefused("unknown")
		l.trigger("timeless", protocol.KeyScheduledAt, "noon")
		l.refusal("timeless")
		s.wantNoOtherStart(l)
	},

	"a start is reported unasked and times count back from the frame": func(t *testing.T, p *program) {
		s, l := p.connected(t)
		triggered := time.Now()
		s.run(l, "a")
		started := time.Now()
		l.wantRunning("a")
		l.outlast(time.Second)
		ordered := time.Now()
		s.order("a", "succeed")
		ended := l.result("a", protocol.Succeeded).at
		l.outlast(time.Second)
		asked := time.Now()
		result := l.ask(protocol.Query, "a", protocol.Result)
		// A resend that was on its way may be a little older than the question.
		for key, between := range map[string][2]time.Time{protocol.KeyStartedAgo: {triggered, started}, protocol.KeyEndedAgo: {ordered, ended}} {
			if got, least, most := result.ago(key), asked.Sub(between[1])/2, result.at.Sub(between[0]); got < least || got > most {
				t.Errorf("%s is %s, want %s to %s", key, got, least, most)
			}
		}
	},

	"a repeated trigger never starts twice": func(t *testing.T, p *program) {
		s, one, two := p.connectedTwice(t)
		for range 20 {
			one.trigger("a")
			two.trigger("a")
		}
		s.await("started", "a")
		one.settle()
		two.settle()
		one = one.reconnect()
		if one.ask(protocol.Trigger, "a", protocol.Ack).Get(protocol.KeyStartedAgo) == "" {
			t.Error("the answer to a repeat does not say that it has started")
		}
		s.order("a", "succeed")
		one.result("a", protocol.Succeeded)
		wantFields(t, two.ask(protocol.Trigger, "a", protocol.Result), protocol.KeyStatus, protocol.Succeeded)
		two.command(protocol.Release, "a")
		two.settle()
		one = one.reconnect()
		one.trigger("a")
		one.about(protocol.Disown, "a")
		s.wantNoOtherStart(one)
	},

	"a burst on two sessions runs each attempt once": func(t *testing.T, p *program) {
		const count = 200
		// Without holds, each attempt starts by itself however slow the machine is.
		first, second := p.gateway(t, nil), p.gateway(t, nil)
		s := p.start(t, []*gateway{first, second}, "concurrency", "8")
		one, two := first.accept().admit(protocol.CanHold), second.accept().admit(protocol.CanHold)
		for n := range count {
			s.order(strconv.Itoa(n), "succeed")
			one.trigger(strconv.Itoa(n))
			two.trigger(strconv.Itoa(n))
		}
		one.settle()
		two.settle()
		for n := range count {
			s.await("started", strconv.Itoa(n))
			one.command(protocol.Query, strconv.Itoa(n))
			one.finish(strconv.Itoa(n), protocol.Succeeded)
		}
		s.wantNoOtherStart(one)
	},

	"an attempt that has run is acknowledged before it is disowned": func(t *testing.T, p *program) {
		s, l := p.connected(t)
		s.run(l, "a")
		l.succeed(s, "a")
		for _, kind := range commands {
			wantFields(t, l.ask(kind, "a", protocol.Ack), protocol.KeyAccepted, "")
			l.about(protocol.Disown, "a")
		}
		s.wantNoOtherStart(l)
	},

	"a disowned attempt never starts": func(t *testing.T, p *program) {
		s, l := p.connected(t)
		for _, overtaker := range []protocol.Type{protocol.Query, protocol.Cancel} {
			l.ask(overtaker, string(overtaker), protocol.Disown)
			l = l.reconnect()
			l.ask(protocol.Trigger, string(overtaker), protocol.Disown)
		}
		s.wantNoOtherStart(l)
	},

	"a handler outlives its session and its result comes on each new one until released": func(t *testing.T, p *program) {
		s, l := p.connected(t)
		s.run(l, "a")
		l.command(protocol.Release, "a") // It is too early to count.
		l.settle()
		l.hangUp()
		s.order("a", "succeed")
		for range 3 {
			l = l.reconnect()
			l.result("a", protocol.Succeeded)
		}
		l.command(protocol.Release, "a")
		l.settle()
		l.reconnect().wantNo(protocol.Result)
	},

	"a result moves to another gateway when its own hangs up": func(t *testing.T, p *program) {
		s, one, two := p.connectedTwice(t)
		s.run(one, "a")
		s.order("a", "succeed")
		one.result("a", protocol.Succeeded)
		one.hangUp()
		two.finish("a", protocol.Succeeded)
	},

	"a result is sent again after a while until released": func(t *testing.T, p *program) {
		_, l := p.connected(t)
		l.trigger("a", protocol.KeyHandler, "idle")
		first := l.result("a", protocol.Succeeded)
		again := l.finish("a", protocol.Succeeded)
		if waited := again.ago(protocol.KeyEndedAgo) - first.ago(protocol.KeyEndedAgo); waited < 4*time.Second || waited > 6*time.Second+slack {
			t.Errorf("it was sent again after %s", waited)
		}
		l.forget("a")
		l.outlast(7 * time.Second)
		l.wantNo(protocol.Result)
	},
}
