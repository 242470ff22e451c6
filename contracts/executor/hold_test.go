package executor_test

import (
	"context"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/executor"
	"github.com/hotaru/hotaru/contracts/protocol"
)

// The rules of holds are in e2e/conformance, and those of the queue in queue_states_test.go.

func TestAnAttemptOnHoldBeginsOnlyWhenItIsTold(t *testing.T) {
	t.Parallel()
	g, work := newGateway(t), newGate()
	cfg := config(g)
	cfg.Concurrency = 1
	serve(t, cfg, work.handle)
	l := g.admit()
	wantFields(t, l.registration, protocol.KeyConcurrency, "1")
	l.trigger("running")
	work.wantNext(t, "running")
	l.trigger("held")
	wantFields(t, l.about(protocol.Ack, "held"), protocol.KeyHold, "1", protocol.KeyReady, "")

	work.letOneThrough()
	wantFields(t, l.about(protocol.Ack, "held"), protocol.KeyHold, "1", protocol.KeyReady, "true")
	l.command(protocol.Release, "running")
	l.send(protocol.Start, protocol.KeyAttempt, "held", protocol.KeyHold, "2")
	wantFields(t, l.about(protocol.Ack, "held"), protocol.KeyHold, "1", protocol.KeyStartedAgo, "")

	l.send(protocol.Start, protocol.KeyAttempt, "held", protocol.KeyHold, "1")
	work.wantNext(t, "held")
	work.letOneThrough()
	l.finish("held", protocol.Succeeded)
}

// A gateway that withdraws, cancels, repeats itself and hangs up at random, while timers and
// handlers run, must find that what the executor says of each attempt is what happened.
func TestHoldsKeepTheirPromisesWhateverCrossesThem(t *testing.T) {
	t.Parallel()
	const attempts = 300
	var mu sync.Mutex
	starts, forbidden := map[string]int{}, map[string]bool{}
	// forbid notes whether the executor has promised, as far as the gateway knows, not to begin an attempt.
	forbid := func(id string, promised bool) {
		mu.Lock()
		defer mu.Unlock()
		if promised && starts[id] > 0 {
			t.Errorf("%s is said not to have begun, and has", id)
		}
		forbidden[id] = promised
	}
	g := newGateway(t)
	cfg := config(g)
	cfg.Concurrency = 4
	run := serve(t, cfg, func(_ context.Context, e *executor.Execution) error {
		defer time.Sleep(rand.N(20 * time.Millisecond))
		mu.Lock()
		defer mu.Unlock()
		starts[e.ID]++
		if starts[e.ID] > 1 || forbidden[e.ID] {
			t.Errorf("%s began when it must not, as start number %d", e.ID, starts[e.ID])
		}
		return nil
	})
	l := g.admit()
	for n := range attempts {
		l.trigger(strconv.Itoa(n))
	}

	// answered has the number of the last START_JOB, since a report may have crossed it.
	answered, ended, reconnects := map[string]int64{}, map[string]bool{}, 0
	for len(ended) < attempts {
		f := l.until("word of an attempt", func(f *protocol.Frame) bool { return f.Get(protocol.KeyAttempt) != "" })
		id, hold := f.Get(protocol.KeyAttempt), f.Int(protocol.KeyHold)
		switch {
		case f.Type == protocol.Result || f.Type == protocol.Disown || f.Get(protocol.KeyAccepted) == "false":
			ended[id] = true
			forbid(id, f.Get(protocol.KeyStartedAgo) == "")
		case f.Is(protocol.KeyReady):
			forbid(id, false)
			answered[id] = hold
			l.send(protocol.Start, protocol.KeyAttempt, id, protocol.KeyHold, f.Get(protocol.KeyHold))
			l.cross(id, f.Get(protocol.KeyHold))
		case hold > answered[id]:
			forbid(id, true)
			l.send(protocol.Start, protocol.KeyAttempt, id, protocol.KeyHold, "0")
			answered[id] = hold // Its answer is not to be answered again.
		}
		if reconnects < 3 && len(ended) > 60*(reconnects+1) {
			reconnects++
			l.hangUp()
			l = g.admit()
			// What was lost with the connection is asked for, as Hotaru would.
			for n := range attempts {
				l.command(protocol.Query, strconv.Itoa(n))
			}
		}
		if len(ended) > attempts-30 {
			run.stop()
		}
	}
	for id := range ended {
		l.command(protocol.Release, id)
	}
	l.send(protocol.Drained)
	l.expect(protocol.Unregister)
	l.hangUp()
	run.wantCleanEnd(t)
}

// cross sends, by chance, a command that races with the START_JOB before it.
func (l *link) cross(id, hold string) {
	l.t.Helper()
	switch rand.N(8) {
	case 0:
		l.send(protocol.Query, protocol.KeyAttempt, id, protocol.KeyWithdraw, "true")
	case 1:
		l.command(protocol.Cancel, id)
	case 2:
		l.trigger(id)
	case 3:
		l.send(protocol.Start, protocol.KeyAttempt, id, protocol.KeyHold, hold)
	}
}

// BenchmarkBacklog times attempts that all arrive at once, with and without holds.
// A request for a start is answered after 20 ms. Give it a count, such as -benchtime 50000x.
func BenchmarkBacklog(b *testing.B) {
	for _, handlerTime := range []time.Duration{0, 10 * time.Millisecond} {
		for name, without := range map[string][]string{"holds": nil, "no-holds": {protocol.CanHold}} {
			b.Run(handlerTime.String()+"/"+name, func(b *testing.B) {
				g := newGateway(b)
				serve(b, config(g), func(context.Context, *executor.Execution) error {
					time.Sleep(handlerTime)
					return nil
				})
				l := g.admit(without...)
				b.ReportAllocs()
				b.ResetTimer()
				holds := l.workOff(b.N, 20*time.Millisecond)
				b.ReportMetric(float64(holds)/float64(b.N), "holds/op")
			})
		}
	}
}

// workOff triggers attempts and plays Hotaru until all have ended. It returns how many frames told of a hold.
func (l *link) workOff(attempts int, startDelay time.Duration) (holds int) {
	// write may be called from any goroutine. If it fails, so does the next read.
	write := func(out *protocol.Encoder) { _, _ = l.conn.Write(out.Bytes) }
	var triggers, releases protocol.Encoder
	for n := range attempts {
		triggers.Begin(protocol.Trigger).Int(protocol.KeyAttempt, int64(n)).
			Text(protocol.KeyHandler, "work").Text(protocol.KeyScheduledAt, "2026-01-31T18:00:00Z").End()
		releases.Begin(protocol.Release).Int(protocol.KeyAttempt, int64(n)).End()
	}
	go write(&triggers)
	ended := map[int64]bool{}
	l.until(strconv.Itoa(attempts)+" results", func(f *protocol.Frame) bool {
		if f.Get(protocol.KeyAccepted) == "false" {
			l.t.Fatalf("an attempt was refused: %s", f.Get(protocol.KeyReason))
		}
		if f.Get(protocol.KeyHold) != "" {
			holds++
		}
		if f.Is(protocol.KeyReady) {
			var start protocol.Encoder
			start.Begin(protocol.Start).Text(protocol.KeyAttempt, f.Get(protocol.KeyAttempt)).Text(protocol.KeyHold, f.Get(protocol.KeyHold)).End()
			time.AfterFunc(startDelay, func() { write(&start) })
		}
		if f.Type == protocol.Result {
			ended[f.Int(protocol.KeyAttempt)] = true
		}
		return len(ended) == attempts
	})
	write(&releases)
	l.settle()
	return holds
}
