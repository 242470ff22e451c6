package conformance_test

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/protocol"
)

var shutdown = duties{
	"SIGTERM finishes what runs and hands over or back the rest": func(t *testing.T, shared *program) {
		p := startProgram(t, shared.argv)
		s, l := p.connected(t, "concurrency", "2")
		s.run(l, "running")
		s.run(l, "resumable")
		l.queue("queued")

		p.Signal(syscall.SIGTERM)
		l.expect(protocol.Drain)
		l.refusal("queued")
		l.trigger("late")
		l.refusal("late")
		l.send(protocol.Drained)
		s.order("resumable", "checkpoint", "text", "one")
		l.checkpoint("resumable", 1)
		l.confirm("resumable", 1)
		s.wantStopped("resumable", "shutdown")
		l.finish("resumable", protocol.HandedOver)
		l.succeed(s, "running")
		l.farewell()
		// A JVM reports the signal that it was ended by, even after its shutdown hooks.
		if code := p.Wait(); code != 0 && code != 128+int(syscall.SIGTERM) {
			t.Errorf("it ended with status %d", code)
		}
		s.wantNo("started", "queued")
		s.wantNo("started", "late")
	},

	"shutdown waits for every gateway to send its last trigger": func(t *testing.T, p *program) {
		s, one, two := p.connectedTwice(t)
		s.stop()
		one.drain()
		two.expect(protocol.Drain)
		two.outlast(0)
		two.wantNo(protocol.Unregister)
		two.trigger("late")
		two.refusal("late")
		two.send(protocol.Drained)
		one.farewell()
		two.farewell()
		s.wantCleanEnd()
	},

	"shutdown stays and even comes back until a result is committed": func(t *testing.T, p *program) {
		s, l := p.busy(t)
		s.stop()
		l.drain()
		s.order("running", "succeed")
		l.result("running", protocol.Succeeded)
		l = l.reconnect()
		wantFields(t, l.registration, protocol.KeyDraining, set)
		l.drain()
		l.finish("running", protocol.Succeeded)
		l.farewell()
		s.wantCleanEnd()
	},

	"shutdown waits for logs to be stored": func(t *testing.T, p *program) {
		s, l := p.busy(t)
		s.order("running", "write", "text", "last words")
		l.succeed(s, "running")
		l.expect(protocol.Log)
		s.stop()
		l.drain()
		l.send(protocol.Logged, protocol.KeyError, "the database is down")
		l.expect(protocol.Log, "chunk.running.1", "last words")
		l.send(protocol.Logged)
		l.farewell()
		s.wantCleanEnd()
	},

	"shutdown lets a pinned item go on past its checkpoints": func(t *testing.T, p *program) {
		s, l := p.saving(t, protocol.KeyPinned, set)
		s.stop()
		l.drain()
		l.confirm("a", 1)
		s.await("saved", "a")
		l.succeed(s, "a")
		l.farewell()
		s.wantCleanEnd()
	},

	"the drain timeout hands over only what another instance can go on with": func(t *testing.T, p *program) {
		cases := map[string]struct {
			status, shutdown string
			fields           []string
		}{
			"plain":    {protocol.Failed, set, nil},
			"failover": {protocol.HandedOver, "", []string{protocol.KeyFailover, set}},
			"resumed":  {protocol.HandedOver, "", []string{protocol.KeyCheckpoint, "one"}},
			"pinned":   {protocol.Failed, set, []string{protocol.KeyFailover, set, protocol.KeyCheckpoint, "one", protocol.KeyPinned, set}},
			"hopeless": {protocol.Failed, "", []string{protocol.KeyFailover, set, "param.stubborn", set}},
		}
		s, l := p.connected(t, "drainMillis", "500")
		for id, c := range cases {
			s.run(l, id, c.fields...)
		}
		asked := time.Now()
		s.stop()
		l.drain()
		s.wantStopped("hopeless", "shutdown")
		if waited := time.Since(asked); waited < 500*time.Millisecond {
			t.Errorf("handlers were stopped after %s", waited)
		}
		s.order("hopeless", "failForGood", "text", "no account")
		for id, c := range cases {
			result := l.finish(id, c.status)
			wantParts(t, result.Get(protocol.KeyError), "shutting down")
			wantFields(t, result, protocol.KeyShutdown, c.shutdown)
		}
		l.farewell()
		s.wantCleanEnd()
	},

	"a handler that fails by itself during a shutdown is not said to be stopped by it": func(t *testing.T, p *program) {
		s, l := p.busy(t)
		s.stop()
		l.drain()
		s.order("running", "fail", "text", "no funds")
		wantFields(t, l.finish("running", protocol.Failed), protocol.KeyShutdown, "")
		l.farewell()
		s.wantCleanEnd()
	},

	"shutdown ends soon after the drain timeout though a write is stuck": func(t *testing.T, p *program) {
		s, l := p.connected(t, "drainMillis", "100")
		s.run(l, "stubborn", "param.stubborn", set)
		s.run(l, "wordy")
		s.order("wordy", "fail", "text", "x", "times", "8192")
		l.result("wordy", protocol.Failed)
		l.reading.Lock()
		defer l.reading.Unlock()
		l.sendRaw(strings.Repeat(encode(protocol.Query, protocol.KeyAttempt, "wordy"), 5000))
		s.stop()
		s.wantStopped("stubborn", "shutdown")
		stopped := time.Now()
		s.wantCleanEnd()
		// That is what Kubernetes' 30 s leave after the default drain timeout. The libraries need under 3 s.
		if took := time.Since(stopped); took > 5*time.Second {
			t.Errorf("it ended %s after the drain timeout", took)
		}
	},

	"shutdown ends though a handler ignores it and the gateway answers nothing": func(t *testing.T, p *program) {
		s, l := p.connected(t, "drainMillis", "100")
		s.run(l, "a", "param.stubborn", set)
		s.stop()
		s.wantStopped("a", "shutdown")
		l.expect(protocol.Unregister)
		s.wantCleanEnd()
		if l.frames.drop(like(protocol.Result)) > 0 {
			t.Error("it gave a result for a handler that still runs")
		}
	},

	"shutdown does not wait for a gateway that never answered": func(t *testing.T, p *program) {
		g := p.gateway(t, nil)
		s := p.start(t, []*gateway{g}, "drainMillis", "600000")
		l := g.accept()
		s.stop()
		s.wantCleanEnd()
		l.expect(closed)
	},
}
