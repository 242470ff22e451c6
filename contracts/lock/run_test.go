package lock_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hotaru/hotaru/contracts/lock"
)

var (
	errDown = errors.New("the store is down")
	minute  = lock.Spec{Name: "a", AtMost: time.Minute}
)

// scripted grants the lock after a delay, and renews as it is told.
type scripted struct {
	lock.Store
	delay    time.Duration
	renew    func(context.Context) error
	release  error
	released bool
}

func (s *scripted) Acquire(context.Context, lock.Spec, string) (lock.Lease, error) {
	time.Sleep(s.delay)
	return lock.Lease{}, nil
}

func (s *scripted) Renew(ctx context.Context, _ lock.Lease, _ time.Duration) error {
	return s.renew(ctx)
}

func (s *scripted) Release(context.Context, lock.Lease, time.Duration) error {
	s.released = true
	return s.release
}

func TestWorkIsStoppedBeforeItsLeaseEndsAndNotForAShortOutage(t *testing.T) {
	for name, c := range map[string]struct {
		renew func(since time.Duration) error
		want  time.Duration
	}{
		"the store is down":       {func(time.Duration) error { return errDown }, 54 * time.Second},
		"a call ignores its time": {func(time.Duration) error { time.Sleep(time.Hour); return nil }, 54 * time.Second},
		"another has the lock":    {func(time.Duration) error { return lock.ErrLost }, 20 * time.Second},
		"the store comes back": {func(since time.Duration) error {
			if since < 45*time.Second {
				return errDown
			}
			return nil
		}, time.Hour},
	} {
		synctest.Test(t, func(t *testing.T) {
			began, worked := time.Now(), time.Duration(0)
			err := lock.Run(t.Context(), &scripted{renew: func(context.Context) error { return c.renew(time.Since(began)) }}, minute,
				func(ctx context.Context, _ lock.Lease) error {
					select {
					case <-ctx.Done():
					case <-time.After(time.Hour):
					}
					worked = time.Since(began)
					return nil
				})
			if worked != c.want || errors.Is(err, lock.ErrLost) != (c.want < time.Hour) {
				t.Errorf("%s: it worked for %s: %v", name, worked, err)
			}
			time.Sleep(time.Hour) // For the call that hangs.
		})
	}
}

func TestTheLockOutlastsTheCallersContextUntilTheWorkReturns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		store := &scripted{renew: context.Context.Err, release: errDown}
		err := lock.Run(ctx, store, minute, func(ctx context.Context, _ lock.Lease) error {
			cancel()
			time.Sleep(time.Hour)
			return ctx.Err()
		})
		if !errors.Is(err, context.Canceled) || !errors.Is(err, lock.ErrNotReleased) || errors.Is(err, lock.ErrLost) {
			t.Errorf("got %v", err)
		}
	})
}

func TestALeaseThatRanOutOnItsWayStartsNoWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := &scripted{delay: time.Minute, renew: func(context.Context) error { return lock.ErrLost }}
		err := lock.Run(t.Context(), store, minute, func(context.Context, lock.Lease) error { panic("it ran") })
		if err == nil || errors.Is(err, lock.ErrHeld) || errors.Is(err, lock.ErrLost) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAPanicFreesTheLock(t *testing.T) {
	store := &scripted{}
	defer func() {
		if recover() == nil || !store.released {
			t.Errorf("the panic was swallowed, or the lock is kept: %+v", store)
		}
	}()
	_ = lock.Run(t.Context(), store, minute, func(context.Context, lock.Lease) error { panic("oops") })
}

func TestWorkThatFindsAnotherLockHeldHasNotBeenSkipped(t *testing.T) {
	err := lock.Run(t.Context(), &scripted{}, minute, func(context.Context, lock.Lease) error { return &lock.HeldError{} })
	if err == nil || errors.Is(err, lock.ErrHeld) {
		t.Errorf("got %v", err)
	}
}
