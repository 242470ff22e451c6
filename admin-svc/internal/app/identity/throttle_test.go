package identity

import (
	"context"
	"net/netip"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hotaru/hotaru/shared/domain/fault"
)

// stalled is a hasher that never gets to a password, and a count of failures that has none.
type stalled struct {
	PasswordHasher
	FailureCounter
}

func (stalled) Matches(ctx context.Context, _, _ string) (bool, error) {
	<-ctx.Done()
	return false, ctx.Err()
}

func (stalled) LockedFor(context.Context, []FailureLimit, time.Duration) (time.Duration, error) {
	return 0, nil
}

func TestAFloodOfLoginsIsRefusedAtOnceAndOneAddressLeavesRoomForOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		logins := Logins{Passwords: stalled{}, Failures: stalled{}, PendingChecks: NewPendingChecks()}
		ctx, hangUp := context.WithCancel(t.Context())
		// try returns nil if the login waits for its turn.
		try := func(ctx context.Context, network, host int) error {
			ended := make(chan error, 1)
			go func() {
				_, err := logins.verifyPassword(ctx, "ada", User{}, "guess", netip.AddrFrom16([16]byte{0: 0xfd, 7: byte(network), 15: byte(host)}))
				ended <- err
			}()
			synctest.Wait()
			if len(ended) == 0 {
				return nil
			}
			return <-ended
		}
		for network := range 4 {
			for host := range 50 {
				if err := try(ctx, network, host); err != nil {
					t.Fatalf("login %d of network %d: %v", host, network, err)
				}
			}
			if err := try(ctx, network, 50); !fault.Is(err, fault.Throttled) {
				t.Errorf("one too many of network %d: %v", network, err)
			}
		}
		if err := try(ctx, 4, 0); !fault.Is(err, fault.Unavailable) {
			t.Errorf("one too many in all: %v", err)
		}
		hangUp()
		synctest.Wait()
		if err := try(t.Context(), 0, 0); err != nil {
			t.Errorf("after the flood: %v", err)
		}
	})
}

// fullDisk has a user whose password is "right", and can count no failure.
type fullDisk struct{ stalled }

func (fullDisk) Matches(_ context.Context, password, _ string) (bool, error) {
	return password == "right", nil
}

func (fullDisk) CountFailure(context.Context, []FailureLimit, time.Duration) (time.Duration, error) {
	return 0, fault.New(fault.Unavailable, "test", "full")
}

func TestWrongPasswordsThatCannotBeStoredAreStillCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		logins := Logins{Passwords: fullDisk{}, Failures: &FallbackCounter{Shared: fullDisk{}}, PendingChecks: NewPendingChecks()}
		try := func(password string, host int, throttled bool) {
			t.Helper()
			right, err := logins.verifyPassword(t.Context(), "ada", User{}, password, netip.AddrFrom4([4]byte{127, 0, 0, byte(host)}))
			if fault.Is(err, fault.Throttled) != throttled || !throttled && (err != nil || right != (password == "right")) {
				t.Fatalf("%s from host %d: %v, %v", password, host, right, err)
			}
		}
		for range 2 {
			for host := range 5 {
				try("right", host, false)
				for range 10 {
					try("wrong", host, false)
				}
				try("right", host, true)
			}
			try("right", 5, true)
			<-time.After(failureWindow)
		}
	})
}
