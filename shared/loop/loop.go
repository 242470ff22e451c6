// Package loop is the plumbing of goroutines that work until a context ends.
package loop

import (
	"context"
	"log/slog"
	"time"
)

// Signal wakes one goroutine. Several calls of Notify before it waits wake it once.
type Signal chan struct{}

// NewSignal returns a signal with no notification pending.
func NewSignal() Signal { return make(Signal, 1) }

// Notify wakes the waiter, or makes its next Wait return at once. It never blocks.
func (s Signal) Notify() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Wait returns after d or a notification, and reports false if ctx has ended. A nil signal is never notified.
func (s Signal) Wait(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-s:
	case <-timer.C:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Sleep returns after d, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool { return Signal(nil).Wait(ctx, d) }

// FailureLog logs when something that is tried over and over starts and stops failing.
type FailureLog struct {
	Log *slog.Logger
	// Action completes "cannot …".
	Action  string
	failing bool
}

// Note takes the result of one try.
func (t *FailureLog) Note(ctx context.Context, err error) {
	switch {
	case ctx.Err() != nil:
		return
	case err != nil && !t.failing:
		t.Log.Warn("cannot "+t.Action+"; trying again", "error", err)
	case err == nil && t.failing:
		t.Log.Info("can " + t.Action + " again")
	}
	t.failing = err != nil
}

// Resubscribe calls subscribe again whenever it returns, until ctx ends, and logs its failures.
func Resubscribe(ctx context.Context, log *slog.Logger, action string, subscribe func(context.Context) error) {
	const retry = 500 * time.Millisecond
	failure := FailureLog{Log: log, Action: action}
	for {
		failure.Note(ctx, subscribe(ctx))
		if !Sleep(ctx, retry) {
			return
		}
	}
}
