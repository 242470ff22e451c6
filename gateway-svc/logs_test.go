package gateway_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	gateway "github.com/hotaru/hotaru/gateway-svc"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/message"
	"github.com/hotaru/hotaru/shared/rpc"
)

// logStore is the scheduler's end of logs. Each call waits for the test's verdict.
type logStore struct {
	asked    chan []message.LogChunk
	verdicts chan error
}

func startWithLogs(t *testing.T) (*node, *client, logStore) {
	store := logStore{asked: make(chan []message.LogChunk, 10), verdicts: make(chan error, 1)}
	n := start(t, func(n *node, cfg *gateway.Config) {
		scheduler := rpc.NewServer("secret", cfg.Log)
		control.AppendLogs.Handle(scheduler, func(ctx context.Context, chunks []message.LogChunk) (struct{}, error) {
			store.asked <- chunks
			select {
			case err := <-store.verdicts:
				return struct{}{}, err
			case <-ctx.Done():
				return struct{}{}, nil
			}
		})
		cfg.Scheduler = n.serve(scheduler)
	})
	registration := native("a")
	registration["capabilities"] += ",HOTARU_LOG"
	return n, n.join(registration), store
}

func (s logStore) expect(t *testing.T, want ...message.LogChunk) {
	t.Helper()
	select {
	case got := <-s.asked:
		if !slices.Equal(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	case <-time.After(patience):
		t.Fatal("no logs reached the scheduler")
	}
}

func chunkKey(number string) string { return "chunk." + attempt(1).String() + "." + number }

func TestLogsAreAnsweredOnceStoredAndHoldUpNoResult(t *testing.T) {
	t.Parallel()
	n, c, store := startWithLogs(t)
	c.send("LOG", payload{chunkKey("1"): "账\x00\n", chunkKey("2"): "two", chunkKey("x"): "no number", "chunk.?.1": "no attempt"})
	store.expect(t, message.LogChunk{Attempt: attempt(1), Number: 1, Text: "账\ufffd\n"}, message.LogChunk{Attempt: attempt(1), Number: 2, Text: "two"})
	n.expectWorking(c, 2)
	store.verdicts <- nil
	if got := c.expect("LOGGED"); len(got) > 0 {
		t.Errorf("got %v", got)
	}

	c.send("LOG", payload{chunkKey("3"): "three"})
	store.verdicts <- fault.New(fault.Conflict, "test", "the disk is full")
	if got := c.expect("LOGGED"); !strings.Contains(got["errorMessage"], "the disk is full") {
		t.Errorf("got %v", got)
	}
}

func TestAChunkOverTheLimitIsCut(t *testing.T) {
	t.Parallel()
	_, c, store := startWithLogs(t)
	text := strings.Repeat("x", message.MaxChunkBytes+1)
	c.send("LOG", payload{chunkKey("1"): text})
	store.expect(t, message.LogChunk{Attempt: attempt(1), Number: 1, Text: message.CleanText(text, message.MaxChunkBytes)})
	store.verdicts <- nil
}

func TestLogsSentBeforeTheLastWereAnsweredEndTheSession(t *testing.T) {
	t.Parallel()
	_, c, store := startWithLogs(t)
	c.send("LOG", payload{chunkKey("1"): "one"})
	c.send("LOG", payload{chunkKey("2"): "two"})
	c.expectHangUp(patience)
	store.expect(t, message.LogChunk{Attempt: attempt(1), Number: 1, Text: "one"})
}
