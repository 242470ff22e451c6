// Package instant compares points in time, where the zero time stands for none.
package instant

import "time"

// Earliest returns the earlier of two times. It returns zero only if both are zero.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// Latest returns the later of two times. It returns zero only if both are zero.
func Latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
