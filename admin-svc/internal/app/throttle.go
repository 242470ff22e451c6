package app

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"net/netip"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app/quota"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

const (
	failureWindow = 5 * time.Minute
	// A guesser at one address is stopped long before the user is locked out at all others.
	failuresPerAddress = 10
	failuresPerUser    = 50
	// buckets bounds what is stored, whatever names are tried. Filling them all
	// would take far more passwords than can be hashed in a window.
	buckets = 1 << 16
	// maxGuesses is about what one processor hashes in the time that a login may wait for its turn.
	maxGuesses        = 200
	guessesPerAddress = 50
)

// Allowance is how many failures a bucket takes in one window.
type Allowance struct {
	Bucket, Failures int
}

// Failures counts wrong passwords, for all nodes. A bucket's window opens with its first failure.
type Failures interface {
	// Wait returns the time until all of the buckets have room, which is zero if they have.
	Wait(ctx context.Context, allowances []Allowance, window time.Duration) (time.Duration, error)
	// Fail counts a failure in one bucket after another. At one that was already full
	// it stops, and returns the time until that has room.
	Fail(ctx context.Context, allowances []Allowance, window time.Duration) (time.Duration, error)
}

// NewGuesses bounds the passwords that wait to be checked, so that a flood from
// one address, under however many names, leaves room for the others.
func NewGuesses() *quota.Quota[netip.Prefix] {
	return quota.New[netip.Prefix](maxGuesses, guessesPerAddress)
}

// networkOf gives one IPv6 host its whole /64.
func networkOf(from netip.Addr) netip.Prefix {
	from = from.Unmap()
	network, _ := from.Prefix(either(from.Is4(), 32, 64))
	return network
}

// allowances depend on the stamp, so a new password lifts a lockout.
func allowances(name, stamp string, network netip.Prefix) []Allowance {
	bucket := func(parts ...any) int { return int(crc32.ChecksumIEEE(fmt.Appendln(nil, parts...)) % buckets) }
	return []Allowance{
		{Bucket: buckets + bucket(name, stamp, network), Failures: failuresPerAddress},
		{Bucket: bucket(name, stamp), Failures: failuresPerUser},
	}
}

// guess reports whether password is that of user, who is the zero value if there is none of that name.
func (l Logins) guess(ctx context.Context, name string, user User, password string, from netip.Addr) (bool, error) {
	network := networkOf(from)
	switch err := l.Guesses.Take(network); {
	case errors.Is(err, quota.ErrShareTaken):
		return false, &fault.Error{Kind: fault.Throttled, Message: "too many logins from this address are waiting; try again", RetryAfter: time.Second}
	case err != nil:
		return false, fault.New(fault.Unavailable, "too many logins are waiting; try again")
	}
	defer l.Guesses.Release(network)
	allowed := allowances(name, user.Stamp, network)
	if err := throttled(l.Failures.Wait(ctx, allowed, failureWindow)); err != nil {
		return false, err
	}
	matches, err := l.Passwords.Matches(ctx, password, user.PasswordHash)
	if err != nil {
		return false, fmt.Errorf("check the password: %w", err)
	}
	// Guesses that were sent together have all passed the first check, so right or wrong they face a second.
	if matches && !user.Disabled {
		return true, throttled(l.Failures.Wait(ctx, allowed, failureWindow))
	}
	return false, throttled(l.Failures.Fail(context.WithoutCancel(ctx), allowed, failureWindow))
}

func throttled(wait time.Duration, err error) error {
	if err != nil || wait <= 0 {
		return err
	}
	wait = (wait + time.Second - 1).Truncate(time.Second)
	return &fault.Error{Kind: fault.Throttled, Message: fmt.Sprintf("too many wrong passwords; try again in %s", wait), RetryAfter: wait}
}
