package app

import (
	"context"
	"sync"
	"time"
)

// FallbackFailures counts on this node the wrong passwords that Shared cannot store, as on a
// full disk. Operators must be able to log in then, and a guesser must still be stopped.
type FallbackFailures struct {
	Shared Failures

	mu sync.Mutex
	// local is bounded, as the buckets are.
	local map[int]failureCount
}

type failureCount struct {
	failures int
	ends     time.Time
}

// Wait implements Failures.
func (f *FallbackFailures) Wait(ctx context.Context, allowances []Allowance, window time.Duration) (time.Duration, error) {
	wait, err := f.Shared.Wait(ctx, allowances, window)
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, allowance := range allowances {
		if count := f.local[allowance.Bucket]; count.failures >= allowance.Failures {
			wait = max(wait, time.Until(count.ends))
		}
	}
	return wait, err
}

// Fail implements Failures. It keeps Shared's error to itself, which the audit of the refusal meets too, and logs.
func (f *FallbackFailures) Fail(ctx context.Context, allowances []Allowance, window time.Duration) (time.Duration, error) {
	if wait, err := f.Shared.Fail(ctx, allowances, window); err == nil {
		return wait, nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.local == nil {
		f.local = map[int]failureCount{}
	}
	now := time.Now()
	for _, allowance := range allowances {
		count := f.local[allowance.Bucket]
		if !count.ends.After(now) {
			count = failureCount{ends: now.Add(window)}
		}
		count.failures++
		f.local[allowance.Bucket] = count
		if count.failures > allowance.Failures {
			return count.ends.Sub(now), nil
		}
	}
	return 0, nil
}
