//go:build unix

package locks_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/hotaru/hotaru/contracts/lock"
	"github.com/hotaru/hotaru/contracts/lock/cronlock"
	"github.com/hotaru/hotaru/e2e/harness"
)

func TestContendersTakeTurnsWithRisingTokens(t *testing.T) {
	onEachStore(t, func(t *testing.T, s server) {
		var inside, lastToken, runs atomic.Int64
		var contenders sync.WaitGroup
		for range 8 {
			contenders.Go(func() {
				for runs.Load() < 40 && !t.Failed() {
					err := lock.Run(t.Context(), s, lock.Spec{Name: "$优惠券 '*' {a}", AtMost: long}, func(ctx context.Context, lease lock.Lease) error {
						defer inside.Add(-1)
						runs.Add(1)
						if inside.Add(1) != 1 || lastToken.Swap(lease.Token) >= lease.Token {
							t.Errorf("another holds it too, or the token %d has not risen", lease.Token)
						}
						_, err := s.Now(ctx)
						return err
					})
					if err != nil && !errors.Is(err, lock.ErrHeld) {
						t.Error(err)
					}
				}
			})
		}
		contenders.Wait()
	})
}

func TestAReleasedLockIsFreeAtOnceAndNamesAreApart(t *testing.T) {
	onEachStore(t, func(t *testing.T, s server) {
		other := s.take(t, lock.Spec{Name: "other", AtMost: long})
		for range 20 {
			s.release(t, s.take(t, lock.Spec{Name: "a", AtMost: long}))
		}
		held := s.expectHeld(t, lock.Spec{Name: "other"})
		listed := harness.Must(s.List(t.Context()))(t)
		if held.Owner != other.Owner || !held.Since.Equal(other.Since) || !slices.ContainsFunc(listed, func(h lock.Holder) bool { return h.Name == "other" && h.Owner == other.Owner }) {
			t.Errorf("%+v is held by %+v, and listed in %+v", other, held, listed)
		}
	})
}

func TestAnExpiredHolderCanNeitherRenewNorRelease(t *testing.T) {
	onEachStore(t, func(t *testing.T, s server) {
		expired := s.take(t, lock.Spec{Name: "a", AtMost: lock.MinAtMost})
		s.awaitClock(t, harness.Must(s.Now(t.Context()))(t).Add(2*lock.MinAtMost))
		if err := s.Renew(t.Context(), expired, long); !errors.Is(err, lock.ErrLost) {
			t.Fatalf("renewing it gave %v", err)
		}
		successor := s.take(t, lock.Spec{Name: "a", AtMost: long})
		if renewed, released := s.Renew(t.Context(), expired, time.Millisecond), s.Release(t.Context(), expired, 0); !errors.Is(renewed, lock.ErrLost) || !errors.Is(released, lock.ErrLost) {
			t.Errorf("got %v and %v", renewed, released)
		}
		if held := s.expectHeld(t, lock.Spec{Name: "a"}); held.Owner != successor.Owner || successor.Token <= expired.Token {
			t.Errorf("after %+v came %+v, and it is held by %+v", expired, successor, held)
		}
	})
}

func TestALockIsRenewedWhileItsWorkRunsAndHeldAtLeastAfter(t *testing.T) {
	onEachStore(t, func(t *testing.T, s server) {
		var first lock.Lease
		err := lock.Run(t.Context(), s, lock.Spec{Name: "slow", AtMost: 6 * time.Second}, func(ctx context.Context, lease lock.Lease) error {
			if err := lock.Run(ctx, s, lock.Spec{Name: "quick", AtMost: long, AtLeast: 3 * time.Second}, func(_ context.Context, lease lock.Lease) error {
				first = lease
				return nil
			}); err != nil {
				return err
			}
			s.takeWhenFree(t, "quick")
			if held := harness.Must(s.Now(ctx))(t).Sub(first.Since); held < 3*time.Second {
				t.Errorf("it was held for only %s", held)
			}
			s.awaitClock(t, lease.Until.Add(time.Second))
			s.expectHeld(t, lock.Spec{Name: "slow"})
			return context.Cause(ctx)
		})
		if err != nil {
			t.Fatal(err)
		}
		s.take(t, lock.Spec{Name: "slow", AtMost: long})
	})
}

func TestASlotIsTakenOnceHoweverLateAHostComes(t *testing.T) {
	onEachStore(t, func(t *testing.T, s server) {
		slot := time.Now().Truncate(time.Second)
		s.release(t, s.take(t, lock.Spec{Name: "a", AtMost: long, Slot: slot}))
		s.expectHeld(t, lock.Spec{Name: "a", Slot: slot})
		// A run by hand, for no slot, neither is refused nor makes the store forget.
		s.release(t, s.take(t, lock.Spec{Name: "a", AtMost: long}))
		s.expectHeld(t, lock.Spec{Name: "a", Slot: slot})
		s.expectHeld(t, lock.Spec{Name: "a", Slot: slot.Add(-time.Second)})
		s.take(t, lock.Spec{Name: "a", AtMost: long, Slot: slot.Add(time.Second)})
	})
}

// skewed is a host whose clock is off, as the store sees it: each slot comes that much early or late.
type skewed struct {
	lock.Store
	ahead time.Duration
	ran   chan<- time.Time
}

func (s skewed) Acquire(ctx context.Context, spec lock.Spec, owner string) (lock.Lease, error) {
	spec.Slot = spec.Slot.Add(s.ahead)
	lease, err := s.Store.Acquire(ctx, spec, owner)
	if err == nil {
		s.ran <- spec.Slot
	}
	return lease, err
}

func TestAShortCronJobRunsOnceForEachSlotOnHostsWhoseClocksDiffer(t *testing.T) {
	onEachStore(t, func(t *testing.T, s server) {
		ran := make(chan time.Time, 1000)
		var runs atomic.Int64
		start := func(ahead time.Duration) *cron.Cron {
			c := cron.New(cron.WithSeconds(), cronlock.WithChain(cronlock.Config{Store: skewed{s, ahead, ran}, App: "shop", OnError: func(_ string, err error) { t.Error(err) }}))
			harness.Must(c.AddJob("* * * * * *", counter{&runs}))(t)
			c.Start()
			return c
		}
		// The slow hosts come to each slot when its run is long over.
		hosts := []*cron.Cron{start(0), start(0), start(-2 * time.Second), start(-3 * time.Second)}
		harness.AwaitThat(t, "six have run", func() bool { return runs.Load() >= 6 })
		for _, c := range hosts {
			<-c.Stop().Done()
		}
		close(ran)
		seen := map[int64]bool{}
		for slot := range ran {
			if seen[slot.UnixNano()] || slot.Nanosecond() != 0 {
				t.Errorf("%s ran twice, or is no slot", slot)
			}
			seen[slot.UnixNano()] = true
		}
		if int64(len(seen)) != runs.Load() {
			t.Errorf("%d runs for %d slots", runs.Load(), len(seen))
		}
	})
}

type counter struct{ runs *atomic.Int64 }

func (c counter) Run() { c.runs.Add(1) }
