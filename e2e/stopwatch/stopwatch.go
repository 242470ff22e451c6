// Package stopwatch is a worker's own account of when it started each job.
package stopwatch

import (
	"slices"
	"sync"
	"time"
)

// Watch notes starts, and does no other work until they are over.
type Watch struct {
	// Full is closed at the last start that was expected.
	Full chan struct{}

	mu     sync.Mutex
	starts []start
	want   int
}

type start struct {
	key     string
	due, at time.Time
}

// New returns a watch that expects that many starts.
func New(count int) *Watch {
	return &Watch{Full: make(chan struct{}), starts: make([]start, 0, count), want: count}
}

// Start notes that the job with that key starts now.
func (w *Watch) Start(key string, due time.Time) {
	now := time.Now()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.starts = append(w.starts, start{key, due, now})
	if len(w.starts) == w.want {
		close(w.Full)
	}
}

// Reading sums up a run. Its durations are lateness at the handler.
type Reading struct {
	Starts, Distinct   int
	Min, P50, P99, Max time.Duration
	// Durable is when the worker knew that every result was committed.
	Durable time.Time
	// PeakMemory is the worker's, in bytes. It reads that itself, since what its parent is told includes the parent's own.
	PeakMemory uint64
}

// Read returns the reading so far.
func (w *Watch) Read(durable time.Time) Reading {
	w.mu.Lock()
	defer w.mu.Unlock()
	keys, late := map[string]bool{}, make([]time.Duration, len(w.starts))
	for i, s := range w.starts {
		keys[s.key], late[i] = true, s.at.Sub(s.due)
	}
	slices.Sort(late)
	if len(late) == 0 {
		return Reading{}
	}
	return Reading{Starts: len(late), Distinct: len(keys), Min: late[0], P50: late[len(late)/2], P99: late[len(late)*99/100], Max: late[len(late)-1], Durable: durable}
}

// RiverJob is the job that River is given.
type RiverJob struct {
	Key string `json:"key"`
}

// Kind implements river.JobArgs.
func (RiverJob) Kind() string { return "work" }
