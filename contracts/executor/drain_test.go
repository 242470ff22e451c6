package executor_test

import (
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/executor"
	"github.com/hotaru/hotaru/contracts/protocol"
)

func (r running) wantCleanEnd(t *testing.T) {
	t.Helper()
	if err := await(t, "Run to end", r.ended); err != nil {
		t.Error(err)
	}
}

func TestShutdownFinishesWhatRunsAndHandsBackTheRest(t *testing.T) {
	t.Parallel()
	g, work := newGateway(t), newGate()
	cfg := config(g)
	cfg.Concurrency = 1
	run := serve(t, cfg, work.handle)
	l := g.admit()
	l.trigger("running")
	work.wantNext(t, "running")
	l.trigger("queued")
	l.about(protocol.Ack, "queued")

	run.stop()
	l.expect(protocol.Drain)
	l.refusal("queued", "it is shutting down")
	l.trigger("late")
	l.refusal("late", "it is shutting down")
	l.send(protocol.Drained)
	work.letOneThrough()
	l.result("running", protocol.Succeeded)

	// It stays, and even comes back, until the result is committed.
	l.hangUp()
	l = g.admit()
	wantFields(t, l.registration, protocol.KeyDraining, "true")
	l.result("running", protocol.Succeeded)
	l.send(protocol.Drained)
	l.command(protocol.Release, "running")
	l.expect(protocol.Unregister)
	l.hangUp()
	run.wantCleanEnd(t)
	if len(work.started) > 0 {
		t.Errorf("%s started during the drain", <-work.started)
	}
}

func TestHandlersAreStoppedAfterTheDrainTimeout(t *testing.T) {
	t.Parallel()
	g, work := newGateway(t), newGate()
	cfg := config(g)
	cfg.DrainTimeout = time.Millisecond
	run := serve(t, cfg, work.handle)
	l := g.admit()
	l.trigger("a")
	work.wantNext(t, "a")
	run.stop()
	l.expect(protocol.Drain)
	l.send(protocol.Drained)
	wantFields(t, l.result("a", protocol.Failed), protocol.KeyError, executor.ErrShutdown.Error(), protocol.KeyShutdown, "true")
	l.command(protocol.Release, "a")
	l.expect(protocol.Unregister)
	l.hangUp()
	run.wantCleanEnd(t)
}

func TestShutdownDoesNotWaitForAGatewayThatNeverAnswered(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	run := serve(t, config(g), succeed)
	g.accept()
	run.stop()
	run.wantCleanEnd(t)
}
