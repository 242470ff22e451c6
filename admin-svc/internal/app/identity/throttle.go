package identity

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"net/netip"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app/quota"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/text"
)

const (
	failureWindow = 5 * time.Minute
	// A guesser at one address is stopped long before the user is locked out at all others.
	failuresPerAddress = 10
	failuresPerUser    = 50
	// buckets bounds what is stored, whatever names are tried. Filling them all
	// would take far more passwords than can be hashed in a window.
	buckets = 1 << 16
	// maxPendingChecks is about what one processor hashes in the time that a login may wait for its turn.
	maxPendingChecks        = 200
	pendingChecksPerAddress = 50
)

// FailureLimit is how many wrong passwords a bucket may count in one window.
type FailureLimit struct {
	Bucket, Max int
}

// FailureCounter counts wrong passwords, for all nodes. A bucket's window opens with its first failure.
type FailureCounter interface {
	// LockedFor returns the time until all of the buckets have room, which is zero if they have.
	LockedFor(ctx context.Context, limits []FailureLimit, window time.Duration) (time.Duration, error)
	// CountFailure counts a failure in one bucket after another. At one that was already full
	// it stops, and returns the time until that has room.
	CountFailure(ctx context.Context, limits []FailureLimit, window time.Duration) (time.Duration, error)
}

// NewPendingChecks bounds the passwords that wait to be checked, so that a flood from
// one address, under however many names, leaves room for the others.
func NewPendingChecks() *quota.Quota[netip.Prefix] {
	return quota.New[netip.Prefix](maxPendingChecks, pendingChecksPerAddress)
}

// networkOf returns what counts as one address: an IPv4 address, or the /64 of an IPv6 address.
func networkOf(from netip.Addr) netip.Prefix {
	from = from.Unmap()
	network, _ := from.Prefix(min(from.BitLen(), 64))
	return network
}

// failureLimits returns the limits of a user at one address and at all addresses.
// The buckets depend on the security stamp, so a new password lifts a lockout.
func failureLimits(name, stamp string, network netip.Prefix) []FailureLimit {
	bucket := func(parts ...any) int { return int(crc32.ChecksumIEEE(fmt.Appendln(nil, parts...)) % buckets) }
	return []FailureLimit{
		{Bucket: buckets + bucket(name, stamp, network), Max: failuresPerAddress},
		{Bucket: bucket(name, stamp), Max: failuresPerUser},
	}
}

// verifyPassword reports whether password is that of user, who is the zero value if there is none of that name.
func (l Logins) verifyPassword(ctx context.Context, name string, user User, password string, from netip.Addr) (bool, error) {
	network := networkOf(from)
	switch err := l.PendingChecks.Take(network); {
	case errors.Is(err, quota.ErrShareTaken):
		return false, throttled(time.Second, text.New("login-address-busy", "too many logins from this address are waiting; try again"))
	case err != nil:
		return false, TooManyLogins()
	}
	defer l.PendingChecks.Release(network)
	limits := failureLimits(name, user.SecurityStamp, network)
	if err := throttleError(l.Failures.LockedFor(ctx, limits, failureWindow)); err != nil {
		return false, err
	}
	matches, err := l.Passwords.Matches(ctx, password, user.PasswordHash)
	if err != nil {
		return false, fmt.Errorf("check the password: %w", err)
	}
	// Guesses that were sent together have all passed the first check, so right or wrong they face a second.
	if matches && !user.Disabled {
		return true, throttleError(l.Failures.LockedFor(ctx, limits, failureWindow))
	}
	return false, throttleError(l.Failures.CountFailure(context.WithoutCancel(ctx), limits, failureWindow))
}

func throttleError(wait time.Duration, err error) error {
	if err != nil || wait <= 0 {
		return err
	}
	wait = (wait + time.Second - 1).Truncate(time.Second)
	return throttled(wait, text.New("login-locked", "too many wrong passwords; try again in %s", wait))
}

func throttled(wait time.Duration, message text.Message) error {
	refusal := fault.With(fault.Throttled, message)
	refusal.RetryAfter = wait
	return refusal
}

// TooManyLogins returns the fault for a password that cannot be checked now, because too many others wait.
func TooManyLogins() error {
	return fault.New(fault.Unavailable, "login-busy", "too many logins are waiting; try again")
}
