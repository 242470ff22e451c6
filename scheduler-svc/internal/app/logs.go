package app

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	chunksPerPage = 100
	// chunksPerWrite keeps a transaction short, since on SQLite a fire waits for it.
	chunksPerWrite = 50
	// logWriters leaves the database's other connections to everything else.
	logWriters = 2
)

// Logs keeps and reads what handlers log.
type Logs struct {
	store      LogStore
	executions ExecutionReader
	clock      *Clock
	writers    chan struct{}
}

// NewLogs returns the use cases of logs.
func NewLogs(store LogStore, executions ExecutionReader, clock *Clock) Logs {
	return Logs{store: store, executions: executions, clock: clock, writers: make(chan struct{}, logWriters)}
}

// Append stores chunks.
func (l Logs) Append(ctx context.Context, chunks []message.LogChunk) (struct{}, error) {
	// Retention would never reach an id from the future.
	ahead := ident.NewExecution(shard.SerialAt(l.clock.Now().Add(24*time.Hour)), 0)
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

// Read returns the next part of an execution's logs.
func (l Logs) Read(ctx context.Context, query control.LogQuery) (api.Logs, error) {
	found, err := findExecution(ctx, l.executions, query.Execution)
	if err != nil {
		return api.Logs{}, err
	}
	// This is judged first, so that a chunk which arrives meanwhile is not missed.
	logs := api.Logs{Chunks: []api.LogChunk{}, Next: query.After}
	if found.State.Finished() {
		last, err := l.store.LastChunks(ctx, found.ID)
		if err != nil {
			return api.Logs{}, fmt.Errorf("read where the logs end: %w", err)
		}
		logs.Complete = found.LogsComplete(last, l.clock.Now())
	}
	chunks, err := l.store.Logs(ctx, found.ID, query.After, chunksPerPage)
	if err != nil {
		return api.Logs{}, fmt.Errorf("read logs: %w", err)
	}
	if len(chunks) > 0 && !found.State.Finished() {
		// A chunk may be of an attempt that began after the execution was read.
		found, err = findExecution(ctx, l.executions, query.Execution)
		if err != nil {
			return api.Logs{}, err
		}
	}
	for _, chunk := range chunks {
		logs.Next = chunk.Position
		if item, attempt := found.Find(chunk.Nonce); attempt != nil {
			logs.Chunks = append(logs.Chunks, api.LogChunk{
				Attempt: ident.Attempt{Execution: found.ID, Nonce: chunk.Nonce}.String(), Item: item, Number: found.Items[item].Number(attempt), Text: chunk.Text,
			})
		}
	}
	logs.Complete = logs.Complete && len(chunks) < chunksPerPage
	return logs, nil
}
