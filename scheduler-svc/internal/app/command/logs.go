package command

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/query"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	// chunksPerWrite keeps a transaction short, since on SQLite a fire waits for it.
	chunksPerWrite = 50
	// logWriters leaves the database's other connections to everything else.
	logWriters = 2
)

// LogWriter stores what handlers log.
type LogWriter interface {
	// AppendLogs stores what execution.LogEnd lets through.
	AppendLogs(ctx context.Context, chunks []message.LogChunk) error
}

// Logs takes handlers' logs from the gateways.
type Logs struct {
	store   LogWriter
	clock   *engine.Clock
	writers chan struct{}
}

// NewLogs returns Logs that use at most logWriters connections at once.
func NewLogs(store LogWriter, clock *engine.Clock) Logs {
	return Logs{store: store, clock: clock, writers: make(chan struct{}, logWriters)}
}

// Append stores chunks.
func (l Logs) Append(ctx context.Context, chunks []message.LogChunk) (struct{}, error) {
	// Retention would never reach an id from the future.
	ahead := query.FirstIDAt(l.clock.Now().Add(24 * time.Hour))
	chunks = slices.DeleteFunc(chunks, func(chunk message.LogChunk) bool { return chunk.Attempt.Execution > ahead })
	slices.SortStableFunc(chunks, func(a, b message.LogChunk) int { return a.Number - b.Number })
	for some := range slices.Chunk(chunks, chunksPerWrite) {
		select {
		case l.writers <- struct{}{}:
		case <-ctx.Done():
			return struct{}{}, ctx.Err()
		}
		err := l.store.AppendLogs(ctx, some)
		<-l.writers
		if err != nil {
			return struct{}{}, fmt.Errorf("store logs: %w", err)
		}
	}
	return struct{}{}, nil
}
