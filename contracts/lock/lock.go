// Package lock runs work on one of many replicas, with no scheduler: a replica that finds
// the lock held skips the work. Its stores are in packages of their own, and keep their locks
// as ShedLock does, so Go and Java programs can share one.
package lock

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// The limits of a Spec.
const (
	MinAtMost     = 100 * time.Millisecond
	MaxAtMost     = 366 * 24 * time.Hour
	MaxNameLength = 255
)

// Spec names a lock, and says for how long it is held.
type Spec struct {
	Name string
	// AtMost is how long the lock outlasts a holder that has died.
	AtMost time.Duration
	// AtLeast is how long it stays held after it was taken, however quick the work is. It cannot exceed AtMost.
	AtLeast time.Duration
	// NoRenewal ends the lock, and the work's context, within AtMost even if the holder lives.
	NoRenewal bool
	// Slot, if set, is the scheduled instant that the work is for. The lock is then
	// also refused if it has been taken for that slot or a later one.
	Slot time.Time
}

// Check returns an error that names what is wrong with the spec.
func (s Spec) Check() error {
	switch {
	case s.Name == "" || utf8.RuneCountInString(s.Name) > MaxNameLength:
		return fmt.Errorf("a lock's name must have 1 to %d characters", MaxNameLength)
	case !utf8.ValidString(s.Name) || strings.ContainsFunc(s.Name, unicode.IsControl) || strings.TrimSpace(s.Name) != s.Name:
		return fmt.Errorf("the lock's name %q must be printable text with no space at either end", s.Name)
	case s.AtMost < MinAtMost || s.AtMost > MaxAtMost:
		return fmt.Errorf("lock %q: at most %s is not between %s and 366 days", s.Name, s.AtMost, MinAtMost)
	case s.AtLeast < 0 || s.AtLeast > s.AtMost:
		return fmt.Errorf("lock %q: at least %s is not between 0 and at most, %s", s.Name, s.AtLeast, s.AtMost)
	default:
		return nil
	}
}

// Holder is who has a lock, or had it last. Its times are the store's.
type Holder struct {
	Name  string    `json:"name"`
	Owner string    `json:"owner"`
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
}

// Lease is one holding of a lock.
type Lease struct {
	Holder
	// Token is higher than that of any earlier lease of the lock. A resource that
	// refuses a lower token than it has seen is safe from a holder that was frozen.
	Token int64
}

// Store keeps locks, by its own clock. Each method is one atomic step.
type Store interface {
	// Acquire takes the lock for spec.AtMost, or returns a *HeldError. No owner is used twice.
	Acquire(ctx context.Context, spec Spec, owner string) (Lease, error)
	// Renew makes a lease last for length from now, or returns ErrLost if it has ended.
	Renew(ctx context.Context, lease Lease, length time.Duration) error
	// Release ends a lease, but not before atLeast after its start, or returns ErrLost if it has ended.
	Release(ctx context.Context, lease Lease, atLeast time.Duration) error
	// List returns the locks that the store remembers, held or not, up to MaxListed.
	List(ctx context.Context) ([]Holder, error)
	Now(ctx context.Context) (time.Time, error)
}

// MaxListed is how many locks a store lists before it gives ErrTooMany.
const MaxListed = 100_000

var (
	// ErrHeld matches a *HeldError.
	ErrHeld = errors.New("the lock is held")
	// ErrLost says that the lock ended, or may have, before the work did. Another may have run beside it.
	ErrLost = errors.New("the lock was lost")
	// ErrNotReleased says that the work is over, and the lock stays held until AtMost has passed.
	ErrNotReleased = errors.New("the lock could not be released")
	// ErrTooMany comes with a list that is cut.
	ErrTooMany = fmt.Errorf("there are more than %d locks", MaxListed)
)

// HeldError says that the work was skipped, since another has the lock or has had it for the slot.
type HeldError struct{ Holder }

func (e *HeldError) Error() string {
	if e.Owner == "" {
		return fmt.Sprintf("lock %q has been taken for this slot", e.Name)
	}
	return fmt.Sprintf("lock %q is held by %s until %s", e.Name, e.Owner, e.Until.UTC().Format(time.RFC3339))
}

// Is makes it match ErrHeld.
func (e *HeldError) Is(target error) bool { return target == ErrHeld }
