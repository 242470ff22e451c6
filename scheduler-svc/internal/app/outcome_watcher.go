package app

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
	// outcomePoll is the pause between two reads of outcomes, while any call waits.
	outcomePoll = 10 * time.Millisecond
	// outcomeTimeout bounds one read, since every call on the node waits for it.
	outcomeTimeout = 5 * time.Second
)

// OutcomeReader reads the answers to many calls at once.
type OutcomeReader interface {
	// OutcomesByKey returns the answers so far to the requests with those keys, by key and shard.
	OutcomesByKey(ctx context.Context, keys []string) (map[string]map[int]shard.RequestResult, error)
}

// OutcomeWatcher gives the calls on a node the answers to their requests. The node's own lanes
// hand theirs over as they commit them. One poll finds the rest, however many calls wait.
type OutcomeWatcher struct {
	reader OutcomeReader
	added  loop.Signal

	mu sync.Mutex
	// waiters has several for a key if a call was repeated. count is their total.
	waiters map[string][]*outcomeWaiter
	count   int
}

// outcomeWaiter is one call. Its outcomes may be read once done is closed.
type outcomeWaiter struct {
	key      string
	missing  map[int]bool
	outcomes map[int]shard.RequestResult
	done     chan struct{}
}

// NewOutcomeWatcher returns a watcher that polls only while it is run.
func NewOutcomeWatcher(reader OutcomeReader) *OutcomeWatcher {
	return &OutcomeWatcher{reader: reader, added: loop.NewSignal(), waiters: map[string][]*outcomeWaiter{}}
}

// Run polls until ctx ends.
func (w *OutcomeWatcher) Run(ctx context.Context) {
	for w.added.Wait(ctx, time.Hour) {
		for w.waiting() > 0 && loop.Sleep(ctx, outcomePoll) {
			w.poll(ctx)
		}
	}
}

func (w *OutcomeWatcher) poll(ctx context.Context) {
	w.mu.Lock()
	keys := slices.Collect(maps.Keys(w.waiters))
	w.mu.Unlock()
	if len(keys) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, outcomeTimeout)
	defer cancel()
	found, err := w.reader.OutcomesByKey(ctx, keys)
	if err != nil {
		return // The requests are stored, so the next poll may still find their answers.
	}
	for _, outcomes := range found {
		for number, outcome := range outcomes {
			w.deliver(number, outcome)
		}
	}
}

// waiting returns how many calls wait.
func (w *OutcomeWatcher) waiting() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.count
}

// add returns a waiter for the answers of those shards, of which there is at least one. The caller must remove it.
func (w *OutcomeWatcher) add(key string, shards []int) *outcomeWaiter {
	waiter := &outcomeWaiter{key: key, missing: map[int]bool{}, outcomes: map[int]shard.RequestResult{}, done: make(chan struct{})}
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

func (w *OutcomeWatcher) remove(waiter *outcomeWaiter) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.count--
	w.waiters[waiter.key] = slices.DeleteFunc(w.waiters[waiter.key], func(other *outcomeWaiter) bool { return other == waiter })
	if len(w.waiters[waiter.key]) == 0 {
		delete(w.waiters, waiter.key)
	}
}

// deliver takes an answer that is committed. It never waits for a caller.
func (w *OutcomeWatcher) deliver(number int, outcome shard.RequestResult) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, waiter := range w.waiters[outcome.Key] {
		if !waiter.missing[number] {
			continue
		}
		delete(waiter.missing, number)
		waiter.outcomes[number] = outcome
		if len(waiter.missing) == 0 {
			close(waiter.done)
		}
	}
}
