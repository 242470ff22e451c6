package chaos

import (
	"errors"
	"fmt"
)

// Vitals is what a process holds.
type Vitals struct {
	// Heap is in KiB, as of the latest collection.
	Heap       int
	Goroutines int
	// Pooled counts its connections to the database, and Descriptors its other connections and its files.
	Pooled, Descriptors int
}

// Least returns the lower of each figure. Work in hand comes and goes, and a leak raises the floor.
func (v Vitals) Least(other Vitals) Vitals {
	return Vitals{min(v.Heap, other.Heap), min(v.Goroutines, other.Goroutines), min(v.Pooled, other.Pooled), min(v.Descriptors, other.Descriptors)}
}

// slack is what a process may gain without leaking. The database's pool of 10 fills on
// demand. Other pools vary by a few connections, each with up to two goroutines. The
// heap may also gain a quarter, since maps and buffers keep their largest size.
var slack = Vitals{Heap: 4 << 10, Goroutines: 16, Pooled: 10, Descriptors: 8}

// Level returns an error for each figure that has grown by more than its slack.
func Level(before, after Vitals) error {
	grown := func(what string, before, after, slack int) error {
		if after > before+slack {
			return fmt.Errorf("%s grew from %d to %d, which is more than %d", what, before, after, before+slack)
		}
		return nil
	}
	return errors.Join(
		grown("KiB of heap", before.Heap, after.Heap, slack.Heap+before.Heap/4),
		grown("goroutines", before.Goroutines, after.Goroutines, slack.Goroutines),
		grown("connections to the database", before.Pooled, after.Pooled, slack.Pooled),
		grown("other connections and files", before.Descriptors, after.Descriptors, slack.Descriptors),
	)
}
