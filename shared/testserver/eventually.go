package testserver

import (
	"testing"
	"time"
)

const (
	pollInterval = 20 * time.Millisecond
	slowestPoll  = 250 * time.Millisecond
)

// pauseAfter grows with the time waited, so that a long wait costs little and ends at most a fifth late.
func pauseAfter(waited time.Duration) time.Duration {
	return min(max(waited/5, pollInterval), slowestPoll)
}

// Eventually calls check until it returns nil. If that takes longer than within,
// the test fails with the last error. Like t.Fatal, it must be called from the
// test's own goroutine.
func Eventually(t testing.TB, within time.Duration, check func() error) {
	t.Helper()
	began := time.Now()
	for {
		// Decided first, so that the verdict rests on a check begun after the
		// deadline, however long the machine stalled.
		last := time.Since(began) > within
		err := check()
		if err == nil {
			return
		}
		if last {
			t.Fatalf("still failing after %s: %v", within, err)
		}
		time.Sleep(pauseAfter(time.Since(began)))
	}
}
