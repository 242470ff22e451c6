package database

import (
	"context"
	"sync"
	"time"
)

const (
	// batchLimit is how many items a batch takes, unless one call brings more.
	batchLimit = 500
	// maxBatchWait is how long a batch may hold up the next. Without it, one connection that hangs would stop every caller.
	maxBatchWait = 250 * time.Millisecond
)

// Batcher lets concurrent callers share one round trip. A lone call runs at once.
// Calls that come while a batch runs gather into the next, so the number of
// statements follows the database's speed and not the number of callers.
//
// A batch begins after all of its calls were made, so it sees whatever was
// committed before any of them.
type Batcher[Item, Result any] struct {
	run func(context.Context, []Item) (Result, error)

	mu      sync.Mutex
	queue   []*batch[Item, Result]
	running bool
}

type batch[Item, Result any] struct {
	items []Item
	// ctx ends when no caller waits any more.
	ctx     context.Context
	cancel  context.CancelFunc
	callers int

	done   chan struct{}
	result Result
	err    error
}

// NewBatcher returns a batcher that calls run with the items of each batch. An item may be there twice.
func NewBatcher[Item, Result any](run func(context.Context, []Item) (Result, error)) *Batcher[Item, Result] {
	return &Batcher[Item, Result]{run: run}
}

// Do puts the items in one batch and returns its result, which the batch's callers
// share and must not change. If ctx ends first, the items may still be run.
func (b *Batcher[Item, Result]) Do(ctx context.Context, items ...Item) (result Result, err error) {
	if err := ctx.Err(); err != nil {
		return result, err
	}
	joined := b.join(items)
	defer b.leave(joined)
	select {
	case <-joined.done:
		return joined.result, joined.err
	case <-ctx.Done():
		return result, ctx.Err()
	}
}

func (b *Batcher[Item, Result]) join(items []Item) *batch[Item, Result] {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.queue) == 0 || !b.queue[len(b.queue)-1].hasRoomFor(len(items)) {
		ctx, cancel := context.WithCancel(context.Background())
		b.queue = append(b.queue, &batch[Item, Result]{ctx: ctx, cancel: cancel, done: make(chan struct{})})
	}
	last := b.queue[len(b.queue)-1]
	last.items = append(last.items, items...)
	last.callers++
	if !b.running {
		b.running = true
		go b.runQueue()
	}
	return last
}

func (b *batch[Item, Result]) hasRoomFor(items int) bool {
	return b.callers > 0 && len(b.items)+items <= batchLimit
}

func (b *Batcher[Item, Result]) leave(left *batch[Item, Result]) {
	b.mu.Lock()
	defer b.mu.Unlock()
	left.callers--
	if left.callers == 0 {
		left.cancel()
	}
}

// runQueue returns when the queue is empty.
func (b *Batcher[Item, Result]) runQueue() {
	for next := b.take(); next != nil; next = b.take() {
		go func() {
			defer close(next.done)
			next.result, next.err = b.run(next.ctx, next.items)
		}()
		select {
		case <-next.done:
		case <-time.After(maxBatchWait):
		}
	}
}

func (b *Batcher[Item, Result]) take() *batch[Item, Result] {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.queue) == 0 {
		b.queue, b.running = nil, false
		return nil
	}
	next := b.queue[0]
	b.queue = b.queue[1:]
	return next
}
