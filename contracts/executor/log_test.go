package executor_test

import (
	"context"
	"io"
	"maps"
	"strconv"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/executor"
	"github.com/hotaru/hotaru/contracts/protocol"
)

// transcript is the log of the attempt "a", as Hotaru would store it.
type transcript struct {
	text   strings.Builder
	chunks int
}

// take stores the next frame of logs, whose chunks must be the next in order.
func (s *transcript) take(l *link) {
	l.t.Helper()
	for key, text := range l.expect(protocol.Log).Under(protocol.ChunkPrefix) {
		s.chunks++
		if key != "a."+strconv.Itoa(s.chunks) {
			l.t.Fatalf("chunk %d has the key %s", s.chunks, key)
		}
		s.text.WriteString(text)
	}
	l.send(protocol.Logged)
}

// logOf runs a handler to its end, and returns its whole log.
func logOf(t *testing.T, write func(*executor.Execution)) *transcript {
	g := newGateway(t)
	serve(t, config(g), func(_ context.Context, e *executor.Execution) error {
		write(e)
		return nil
	})
	l := g.admit()
	l.trigger("a")
	chunks := int(l.finish("a", protocol.Succeeded).Int(protocol.KeyLogChunks))
	// A frame of logs may have been passed over above. A new session gets it again.
	l.hangUp()
	l = g.admit()
	log := &transcript{}
	for log.chunks < chunks {
		log.take(l)
	}
	return log
}

func writing(text string) func(*executor.Execution) {
	return func(e *executor.Execution) { _, _ = io.WriteString(e.Output(), text) }
}

func TestTheLoggerAndTheOutputShareOneLog(t *testing.T) {
	t.Parallel()
	got := logOf(t, func(e *executor.Execution) {
		e.Log().Debug("billed", "tenant", "主要")
		writing("done\n")(e)
	}).text.String()
	if !strings.HasSuffix(got, " level=DEBUG msg=billed tenant=主要\ndone\n") {
		t.Errorf("got %q", got)
	}
}

func TestALongLogIsChunkedBetweenCharacters(t *testing.T) {
	t.Parallel()
	want := strings.Repeat("账单🧾x", 30_000)
	if log := logOf(t, writing(want)); log.text.String() != want || log.chunks < 20 {
		t.Errorf("got %d bytes in %d chunks, which are not the %d that were written", log.text.Len(), log.chunks, len(want))
	}
}

func TestALogOverTheLimitIsSentJustFarEnoughToBeMarkedAsCut(t *testing.T) {
	t.Parallel()
	// A control character takes six bytes in a frame, and a byte that is not UTF-8 becomes three.
	for unit, size := range map[string]int{"x": 1, "\x01": 1, "\xff": 3} {
		got := logOf(t, writing(strings.Repeat(unit, 3*protocol.MaxLog))).text.Len()
		if got <= protocol.MaxLog || got > size*(protocol.MaxLog+4) {
			t.Errorf("of a flood of %q, %d bytes were sent", unit, got)
		}
	}
}

func TestALogIsLiveAndGoesOnAfterAWriteThatEndsInsideACharacter(t *testing.T) {
	t.Parallel()
	g, writes := newGateway(t), make(chan string)
	serve(t, config(g), func(_ context.Context, e *executor.Execution) error {
		for text := range writes {
			writing(text)(e)
		}
		return nil
	})
	l := g.admit()
	l.trigger("a")
	var log transcript
	writes <- "a" + "账"[:1]
	log.take(l)
	l.expect(protocol.Heartbeat)
	l.expect(protocol.Heartbeat) // The shipper has gone idle by now.
	writes <- "账"[1:] + "b"
	log.take(l)
	if got := log.text.String(); got != "a账b" {
		t.Errorf("got %q", got)
	}
	close(writes)
	wantFields(t, l.finish("a", protocol.Succeeded), protocol.KeyLogChunks, "2")
}

func TestLogsAreResentUntilStoredAndShutdownWaitsForThem(t *testing.T) {
	t.Parallel()
	g, work := newGateway(t), newGate()
	run := serve(t, config(g), func(ctx context.Context, e *executor.Execution) error {
		writing("last words")(e)
		return work.handle(ctx, e)
	})
	l := g.admit()
	l.trigger("a")
	want := map[string]string{"a.1": "last words"}
	wantLog := func() {
		t.Helper()
		if got := maps.Collect(l.expect(protocol.Log).Under(protocol.ChunkPrefix)); !maps.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
	wantLog()
	work.letOneThrough()
	l.finish("a", protocol.Succeeded)
	run.stop()
	l.expect(protocol.Drain)
	l.send(protocol.Drained)

	l.send(protocol.Logged, protocol.KeyError, "the database is down")
	wantLog()
	l.send(protocol.Logged)
	l.expect(protocol.Unregister)
	l.hangUp()
	run.wantCleanEnd(t)
}

func TestAFloodThatIsNotStoredDelaysNoResultOrHeartbeatAndItsLossIsMarked(t *testing.T) {
	t.Parallel()
	const floods = 40
	g, flood := newGateway(t), strings.Repeat("x", protocol.MaxLog)
	serve(t, config(g), func(_ context.Context, e *executor.Execution) error {
		writing(flood)(e)
		return nil
	})
	l := g.admit()
	for n := range floods {
		l.trigger(strconv.Itoa(n))
		l.finish(strconv.Itoa(n), protocol.Succeeded)
	}
	l.expect(protocol.Heartbeat)

	l.hangUp()
	l = g.admit()
	for size, last := 0, ""; last == ""; l.send(protocol.Logged) {
		frame := l.expect(protocol.Log)
		for _, text := range frame.Under(protocol.ChunkPrefix) {
			size += len(text)
		}
		last = frame.Get(protocol.ChunkPrefix + strconv.Itoa(floods-1) + ".1")
		if last != "" && !strings.Contains(last, "[1048576 bytes are missing here") || size > 32<<20 {
			t.Fatalf("%d bytes were kept, and the last log starts %.80q", size, last)
		}
	}
}
