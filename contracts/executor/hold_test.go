package executor_test

import (
	"context"
	"strconv"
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
