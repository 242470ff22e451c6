package lock

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"
)

// callTimeout bounds each call to the store.
const callTimeout = 15 * time.Second

// Margin returns how long before a lease runs out its work is told to stop.
func (s Spec) Margin() time.Duration { return min(s.AtMost/10, 10*time.Second) }

// Run does work under the lock, and returns its error.
//
// If another has the lock, it returns a *HeldError. If the store fails, it returns that
// error. Either way the work has not run.
//
// The lock is renewed until work returns, even after ctx has ended. If that fails for too
// long, work's context is cancelled with the cause ErrLost, and the error matches ErrLost too.
func Run(ctx context.Context, store Store, spec Spec, work func(context.Context, Lease) error) (err error) {
	if err := spec.Check(); err != nil {
		return err
	}
	host, _ := os.Hostname() // The owner is unique without it.
	owner := fmt.Sprintf("%.150s:%d-%s", host, os.Getpid(), rand.Text())
	h := &heldLease{store: store, spec: spec, lease: Lease{Holder: Holder{Name: spec.Name, Owner: owner}}}
	if err := h.acquire(ctx); err != nil {
		return err
	}

	workCtx, cancelWork := context.WithCancelCause(ctx)
	defer cancelWork(nil)
	renewCtx, stopRenewing := context.WithCancel(context.WithoutCancel(ctx))
	var renewer sync.WaitGroup
	var lost error
	renewer.Go(func() {
		lost = h.renewUntilDone(renewCtx)
		if lost != nil {
			cancelWork(lost)
		}
	})
	// Deferred, so that a panic frees the lock too.
	defer func() {
		stopRenewing()
		renewer.Wait()
		releaseErr := h.release(ctx, spec.AtLeast)
		if lost == nil {
			lost = releaseErr
		}
		if lost != nil && !errors.Is(err, lost) {
			err = errors.Join(err, lost)
		}
	}()
	err = work(workCtx, h.lease)
	if errors.Is(err, ErrHeld) {
		// The error is about a nested lock, and must not look as if this one had been skipped.
		err = errors.New(err.Error())
	}
	return err
}

// heldLease is a lease as its holder sees it.
type heldLease struct {
	store Store
	spec  Spec
	lease Lease
	// safeUntil is on this host's monotonic clock. It counts from before the store was asked,
	// so it is earlier than the lease's end however slow the answer was.
	safeUntil time.Time
}

func (h *heldLease) safeFromNow() time.Time { return time.Now().Add(h.spec.AtMost - h.spec.Margin()) }

func (h *heldLease) acquire(ctx context.Context) error {
	callCtx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	h.safeUntil = h.safeFromNow()
	lease, err := h.store.Acquire(callCtx, h.spec, h.lease.Owner)
	switch {
	case errors.Is(err, ErrHeld):
		return err
	case err != nil:
		return fmt.Errorf("acquire lock %q: %w", h.spec.Name, err)
	}
	h.lease = lease
	if time.Until(h.safeUntil) < h.spec.AtMost/2 {
		// Connecting may have used up much of the time. A renewal shows how much is left.
		h.safeUntil = h.safeFromNow()
		err = h.store.Renew(callCtx, lease, h.spec.AtMost)
		if err == nil && time.Until(h.safeUntil) <= 0 {
			err = errors.New("the store is too slow")
		}
	}
	if err != nil {
		_ = h.release(ctx, 0) // It runs out by itself.
		// Not wrapped: ErrLost would say that the work has run.
		return fmt.Errorf("acquire lock %q: it ran out before the work could start: %v", h.spec.Name, err) //nolint:errorlint // See above.
	}
	return nil
}

// renewUntilDone renews the lease until ctx ends, and returns early only if the lease is lost.
func (h *heldLease) renewUntilDone(ctx context.Context) error {
	type renewal struct {
		safeUntil time.Time
		err       error
	}
	// Renewals run one at a time in another goroutine, so that one which hangs cannot delay the expiry.
	answers, cause := make(chan renewal, 1), errors.New("it was not renewed")
	expiry, due := time.NewTimer(time.Until(h.safeUntil)), time.NewTimer(h.spec.AtMost/3)
	defer expiry.Stop()
	defer due.Stop()
	if h.spec.NoRenewal {
		due.Stop()
	}
	for calling := false; ; {
		select {
		case <-ctx.Done():
			// A renewal that overtook the release would stretch AtLeast to AtMost.
			if calling {
				<-answers
			}
			return nil
		case <-expiry.C:
			return fmt.Errorf("%w: %q ran out: %w", ErrLost, h.spec.Name, cause)
		case <-due.C:
			calling = true
			go func() {
				callCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), min(callTimeout, h.spec.AtMost/3))
				defer cancel()
				safeUntil := h.safeFromNow()
				answers <- renewal{safeUntil, h.store.Renew(callCtx, h.lease, h.spec.AtMost)}
			}()
		case answer := <-answers:
			calling = false
			switch {
			case errors.Is(answer.err, ErrLost):
				return fmt.Errorf("%w: the store no longer has %q for this holder", ErrLost, h.spec.Name)
			case answer.err != nil:
				cause = answer.err
				due.Reset(min(h.spec.AtMost/20, time.Second))
			default:
				expiry.Reset(time.Until(answer.safeUntil))
				due.Reset(h.spec.AtMost / 3)
			}
		}
	}
}

func (h *heldLease) release(ctx context.Context, atLeast time.Duration) error {
	// After AtMost there is nothing left to release.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), min(callTimeout, max(h.spec.AtMost, time.Second)))
	defer cancel()
	switch err := h.store.Release(ctx, h.lease, atLeast); {
	case errors.Is(err, ErrLost):
		return fmt.Errorf("%w: %q had ended when the work did", ErrLost, h.spec.Name)
	case err != nil:
		return fmt.Errorf("%w: %q: %w", ErrNotReleased, h.spec.Name, err)
	default:
		return nil
	}
}
