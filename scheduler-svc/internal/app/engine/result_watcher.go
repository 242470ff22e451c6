package engine

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/loop"
)

const (
	// resultPoll is the pause between two reads of results, while any call waits.
	resultPoll = 10 * time.Millisecond
	// resultTimeout bounds one read, since every call on the node waits for it.
	resultTimeout = 5 * time.Second
)

// ResultReader reads the results to many calls at once.
type ResultReader interface {
	// ResultsByKey returns the results so far to the requests with those keys, by key and shard.
	ResultsByKey(ctx context.Context, keys []string) (map[string]map[int]shard.RequestResult, error)
}

// ResultWatcher gives the calls on a node the results of their requests. The node's own commit loops deliver theirs as
// they commit them. One poll finds the rest, however many calls wait.
type ResultWatcher struct {
	reader ResultReader
	added  loop.Signal

	mu sync.Mutex
	// waiters has several for a key if a call was repeated. count is their total.
	waiters map[string][]*ResultWaiter
	count   int
}

// ResultWaiter is one call that waits. Its results may be read once done is closed.
type ResultWaiter struct {
	key     string
	missing map[int]bool
	results map[int]shard.RequestResult
	done    chan struct{}
}

// Wait returns the result of each shard once all are in, or nil if ctx ends first.
func (w *ResultWaiter) Wait(ctx context.Context) map[int]shard.RequestResult {
	select {
	case <-w.done:
		return w.results
	case <-ctx.Done():
		return nil
	}
}

// NewResultWatcher returns a watcher that polls only while it is run.
func NewResultWatcher(reader ResultReader) *ResultWatcher {
	return &ResultWatcher{reader: reader, added: loop.NewSignal(), waiters: map[string][]*ResultWaiter{}}
}

// Run polls until ctx ends.
func (w *ResultWatcher) Run(ctx context.Context) {
	for w.added.Wait(ctx, time.Hour) {
		for w.Waiting() > 0 && loop.Sleep(ctx, resultPoll) {
			w.poll(ctx)
		}
	}
}

func (w *ResultWatcher) poll(ctx context.Context) {
	w.mu.Lock()
	keys := slices.Collect(maps.Keys(w.waiters))
	w.mu.Unlock()
	if len(keys) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, resultTimeout)
	defer cancel()
	found, err := w.reader.ResultsByKey(ctx, keys)
	if err != nil {
		return // The requests are stored, so the next poll may still find their results.
	}
	for _, results := range found {
		for number, result := range results {
			w.deliver(number, result)
		}
	}
}

// Waiting returns how many calls wait.
func (w *ResultWatcher) Waiting() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.count
}

// Add returns a waiter for the results of those shards, of which there is at least one. The caller must remove it.
func (w *ResultWatcher) Add(key string, shards []int) *ResultWaiter {
	waiter := &ResultWaiter{key: key, missing: map[int]bool{}, results: map[int]shard.RequestResult{}, done: make(chan struct{})}
	for _, number := range shards {
		waiter.missing[number] = true
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.waiters[key] = append(w.waiters[key], waiter)
	w.count++
	w.added.Notify()
	return waiter
}

// Remove forgets a waiter.
func (w *ResultWatcher) Remove(waiter *ResultWaiter) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.count--
	w.waiters[waiter.key] = slices.DeleteFunc(w.waiters[waiter.key], func(other *ResultWaiter) bool { return other == waiter })
	if len(w.waiters[waiter.key]) == 0 {
		delete(w.waiters, waiter.key)
	}
}

// deliver takes a result that is committed. It never waits for a caller.
func (w *ResultWatcher) deliver(number int, result shard.RequestResult) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, waiter := range w.waiters[result.Key] {
		if !waiter.missing[number] {
			continue
		}
		delete(waiter.missing, number)
		waiter.results[number] = result
		if len(waiter.missing) == 0 {
			close(waiter.done)
		}
	}
}
