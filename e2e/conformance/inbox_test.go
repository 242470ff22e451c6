package conformance_test

import (
	"net/url"
	"slices"
	"sync"
	"testing"
	"time"
)

// patience is how long a case waits for what should take a moment. Only a failing one uses it up.
const patience = 90 * time.Second

// inbox keeps what has arrived until a case takes it, so that no case depends on an
// order that the protocol leaves open.
type inbox[T any] struct {
	mu    sync.Mutex
	items []T
	// closed says why nothing more will come.
	closed  error
	changed chan struct{}
}

func (b *inbox[T]) change(apply func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	apply()
	if b.changed != nil {
		close(b.changed)
		b.changed = nil
	}
}

func (b *inbox[T]) put(item T)      { b.change(func() { b.items = append(b.items, item) }) }
func (b *inbox[T]) close(why error) { b.change(func() { b.closed = why }) }

// drop removes the items that match, and returns how many there were.
func (b *inbox[T]) drop(matches func(T) bool) (count int) {
	b.change(func() {
		count = len(b.items)
		b.items = slices.DeleteFunc(b.items, matches)
		count -= len(b.items)
	})
	return count
}

// take waits for the oldest item that matches, and removes it.
func (b *inbox[T]) take(t *testing.T, what string, matches func(T) bool) T {
	t.Helper()
	for timeout := time.After(patience); ; {
		b.mu.Lock()
		if at := slices.IndexFunc(b.items, matches); at >= 0 {
			defer b.mu.Unlock()
			item := b.items[at]
			b.items = slices.Delete(b.items, at, at+1)
			return item
		}
		if b.changed == nil {
			b.changed = make(chan struct{})
		}
		closed, changed, others := b.closed, b.changed, slices.Clone(b.items[max(0, len(b.items)-8):])
		b.mu.Unlock()
		if closed != nil {
			t.Fatalf("waiting for %s: %v; the latest besides: %.200v", what, closed, others)
		}
		select {
		case <-changed:
		case <-timeout:
			t.Fatalf("gave up waiting for %s; the latest besides: %.200v", what, others)
		}
	}
}

// pairs turns keys and values in turn into a set. The last of a key counts.
func pairs(fields ...string) url.Values {
	values := url.Values{}
	for i := 0; i < len(fields); i += 2 {
		values.Set(fields[i], fields[i+1])
	}
	return values
}

// wantFields checks a frame or an event. An empty value stands for an absent key too.
func wantFields(t *testing.T, got interface{ Get(string) string }, fields ...string) {
	t.Helper()
	for key, want := range pairs(fields...) {
		if value := got.Get(key); value != want[0] {
			t.Errorf("%s is %.200q (%d bytes), want %.200q (%d bytes)", key, value, len(value), want[0], len(want[0]))
		}
	}
}
