// Package clocksync tells the time from the database's clock and a monotonic
// timer, and notices when the database's clock jumps.
package clocksync

import "time"

// Tolerance is the largest step of a clock that is taken for drift.
const Tolerance = 3 * time.Second

// Sample is one reading of the database's clock.
type Sample struct {
	Database time.Time
	// Asked and Answered are the monotonic timer before and after the reading.
	Asked, Answered time.Duration
	// Wall is the node's own wall clock at Answered.
	Wall time.Time
	// Confirmations counts the jumps that operators have accepted.
	Confirmations int64
}

// Estimate is one node's estimate of the database's clock. The zero value trusts its first sample.
type Estimate struct {
	// origin is the time at which the monotonic timer read zero.
	origin        time.Time
	confirmations int64
	// Offset is how far the database's clock was ahead of the node's wall clock,
	// when it was last trusted.
	Offset time.Duration
	// Jump is how far the database's clock has moved on its own. While it is not
	// zero, Now goes on as if it had not, and firing must be held.
	Jump time.Duration
}

// Now returns the time at a reading of the monotonic timer, in whole
// microseconds. Short of a jump it is not ahead of the database's clock.
func (e Estimate) Now(elapsed time.Duration) time.Time {
	return e.origin.Add(elapsed).Truncate(time.Microsecond)
}

// WithSample returns the estimate after a sample.
func (e Estimate) WithSample(sample Sample) Estimate {
	// At Answered the database's clock was within a round trip after its reading.
	low := sample.Database
	high := low.Add(sample.Answered - sample.Asked)
	if e.origin.IsZero() {
		return trust(sample, low)
	}
	expected := e.origin.Add(sample.Answered)
	actual := clamp(expected, low, high)
	near := func(t time.Time) bool { return t.Sub(clamp(t, low, high)).Abs() <= Tolerance }
	// If the wall clock jumped too, time really has passed, as when a laptop wakes.
	if near(expected) || near(sample.Wall.Add(e.Offset)) || near(sample.Wall) || sample.Confirmations != e.confirmations {
		if actual.Equal(high) {
			actual = low // The estimate was ahead, and any later time might still be.
		}
		return trust(sample, actual)
	}
	e.Jump = actual.Sub(expected)
	return e
}

// WithJump corrects the estimate of a node that trusted its first sample, and then learns that the other nodes
// hold firing because of a jump.
func (e Estimate) WithJump(jump time.Duration) Estimate {
	e.origin, e.Offset, e.Jump = e.origin.Add(-jump), e.Offset-jump, jump
	return e
}

func trust(sample Sample, now time.Time) Estimate {
	return Estimate{origin: now.Add(-sample.Answered), confirmations: sample.Confirmations, Offset: now.Sub(sample.Wall)}
}

func clamp(t, low, high time.Time) time.Time {
	switch {
	case t.Before(low):
		return low
	case t.After(high):
		return high
	default:
		return t
	}
}
