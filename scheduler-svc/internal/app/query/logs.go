package query

import (
	"context"
	"fmt"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/ident"
)

const chunksPerPage = 100

// StoredChunk is a piece of an attempt's log.
type StoredChunk struct {
	// Position counts the chunks of the whole execution, from 1.
	Position int
	Nonce    uint64
	Text     string
}

// LogReader reads what handlers have logged.
type LogReader interface {
	// Logs returns the chunks after a position. None ever appears before one that was returned.
	Logs(ctx context.Context, id ident.Execution, after, limit int) ([]StoredChunk, error)
	// LastChunks returns the number of each attempt's last chunk, by nonce.
	LastChunks(ctx context.Context, id ident.Execution) (map[uint64]int, error)
}

// Logs reads the logs of executions.
type Logs struct {
	Store      LogReader
	Executions ExecutionReader
	Clock      *engine.Clock
}

// Get returns the next part of an execution's logs.
func (l Logs) Get(ctx context.Context, query control.LogQuery) (api.Logs, error) {
	found, err := FindExecution(ctx, l.Executions, query.Execution)
	if err != nil {
		return api.Logs{}, err
	}
	// Complete is decided first, so that a chunk which arrives meanwhile is not missed.
	logs := api.Logs{Chunks: []api.LogChunk{}, Next: query.After}
	if found.State.Finished() {
		last, err := l.Store.LastChunks(ctx, found.ID)
		if err != nil {
			return api.Logs{}, fmt.Errorf("read where the logs end: %w", err)
		}
		logs.Complete = found.LogsComplete(last, l.Clock.Now())
	}
	chunks, err := l.Store.Logs(ctx, found.ID, query.After, chunksPerPage)
	if err != nil {
		return api.Logs{}, fmt.Errorf("read logs: %w", err)
	}
	if len(chunks) > 0 && !found.State.Finished() {
		// A chunk may be of an attempt that began after the execution was read.
		found, err = FindExecution(ctx, l.Executions, query.Execution)
		if err != nil {
			return api.Logs{}, err
		}
	}
	for _, chunk := range chunks {
		logs.Next = chunk.Position
		if item, attempt := found.Find(chunk.Nonce); attempt != nil {
			logs.Chunks = append(logs.Chunks, api.LogChunk{
				Attempt: ident.Attempt{Execution: found.ID, Nonce: chunk.Nonce}.String(),
				Item:    item, Number: found.Items[item].Number(attempt), Text: chunk.Text,
			})
		}
	}
	logs.Complete = logs.Complete && len(chunks) < chunksPerPage
	return logs, nil
}
