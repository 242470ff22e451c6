package shard

import (
	"container/heap"
	"time"
)

// timer is when an entry of a timers heap is due.
type timer struct {
	at int64 // Unix microseconds.
	// order breaks ties, so that of the entries that are due together the oldest goes first.
	order int64
	// position is one more than the index in the heap, and zero outside it.
	position int
}

func (t *timer) heapTimer() *timer { return t }

type timed interface{ heapTimer() *timer }

// timers is a heap that has each entry at most once.
type timers[T timed] []T

// set moves the entry's timer to at. The zero time stops it.
func (h *timers[T]) set(entry T, at time.Time) {
	t := entry.heapTimer()
	// Rounding up keeps a timer from going off before its time.
	t.at = at.Add(time.Microsecond - 1).UnixMicro()
	switch {
	case at.IsZero() && t.position == 0:
	case at.IsZero():
		heap.Remove(h, t.position-1)
	case t.position == 0:
		heap.Push(h, entry)
	default:
		heap.Fix(h, t.position-1)
	}
}

// setNow makes the entry due at once.
func (h *timers[T]) setNow(entry T, now time.Time) { h.set(entry, now.Truncate(time.Microsecond)) }

func (h *timers[T]) next() time.Time {
	if len(*h) == 0 {
		return time.Time{}
	}
	return time.UnixMicro((*h)[0].heapTimer().at).UTC()
}

func (h *timers[T]) popDue(now time.Time) (entry T, ok bool) {
	if len(*h) == 0 || (*h)[0].heapTimer().at > now.UnixMicro() {
		return entry, false
	}
	return heap.Pop(h).(T), true
}

func (h *timers[T]) Len() int { return len(*h) }

func (h *timers[T]) Less(i, j int) bool {
	a, b := (*h)[i].heapTimer(), (*h)[j].heapTimer()
	return a.at < b.at || a.at == b.at && a.order < b.order
}

func (h *timers[T]) Swap(i, j int) {
	entries := *h
	entries[i], entries[j] = entries[j], entries[i]
	entries[i].heapTimer().position, entries[j].heapTimer().position = i+1, j+1
}

func (h *timers[T]) Push(entry any) {
	*h = append(*h, entry.(T))
	entry.(T).heapTimer().position = len(*h)
}

func (h *timers[T]) Pop() any {
	last := len(*h) - 1
	entry := (*h)[last]
	clear((*h)[last:])
	*h = (*h)[:last]
	entry.heapTimer().position = 0
	return entry
}
