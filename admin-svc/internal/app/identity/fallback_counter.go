package identity

import (
	"context"
	"sync"
	"time"
)

// FallbackCounter counts on this node the wrong passwords that Shared cannot store, as on a
// full disk. Operators must be able to log in then, and a guesser must still be stopped.
type FallbackCounter struct {
	Shared FailureCounter

	mu sync.Mutex
	// local is bounded, as the buckets are.
	local map[int]failureCount
}

type failureCount struct {
	failures int
	ends     time.Time
}

// LockedFor implements FailureCounter.
func (f *FallbackCounter) LockedFor(ctx context.Context, limits []FailureLimit, window time.Duration) (time.Duration, error) {
	wait, err := f.Shared.LockedFor(ctx, limits, window)
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, limit := range limits {
		if count := f.local[limit.Bucket]; count.failures >= limit.Max {
			wait = max(wait, time.Until(count.ends))
		}
	}
	return wait, err
}

// CountFailure implements FailureCounter. It drops Shared's error: auditing the refusal meets the same error, and logs it.
func (f *FallbackCounter) CountFailure(ctx context.Context, limits []FailureLimit, window time.Duration) (time.Duration, error) {
	if wait, err := f.Shared.CountFailure(ctx, limits, window); err == nil {
		return wait, nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.local == nil {
		f.local = map[int]failureCount{}
	}
	now := time.Now()
	for _, limit := range limits {
		count := f.local[limit.Bucket]
		if !count.ends.After(now) {
			count = failureCount{ends: now.Add(window)}
		}
		count.failures++
		f.local[limit.Bucket] = count
		if count.failures > limit.Max {
			return count.ends.Sub(now), nil
		}
	}
	return 0, nil
}
