package simulation_test

import (
	"time"

	"github.com/hotaru/hotaru/shared/domain/clocksync"
)

// clock is the database's.
type clock struct {
	w     *world
	epoch time.Time
	// offset is how far it is ahead of the true time.
	offset time.Duration
	// confirmations and storedJump are what the store keeps about jumps.
	confirmations int64
	storedJump    time.Duration
	// untrusted is set while it has jumped, and the nodes have no reason to follow it.
	untrusted bool
	// latestTrusted is the latest that it has read while it was trusted.
	latestTrusted time.Time
}

func (c *clock) now() time.Time { return c.epoch.Add(c.w.now + c.offset) }

// updateLatest brings latestTrusted up to date, and returns the latest slot that may have fired.
func (c *clock) updateLatest() time.Time {
	if !c.untrusted {
		c.latestTrusted = later(c.latestTrusted, c.now())
	}
	return later(c.latestTrusted, c.epoch.Add(c.w.now))
}

func (c *clock) step(by time.Duration, untrusted bool) {
	c.updateLatest()
	c.offset, c.untrusted = c.offset+by, untrusted
}

// confirm is `hotaru clock confirm`.
func (c *clock) confirm() {
	c.w.record("clock confirmed", c.offset)
	c.confirmations, c.storedJump, c.untrusted = c.confirmations+1, 0, false
}

// localClock is one program's estimate of the database's clock.
type localClock struct {
	w         *world
	startedAt time.Duration
	clocksync.Estimate
}

func (t *localClock) now() time.Time { return t.Now(t.w.now - t.startedAt) }

// read takes a reading that was made up to one latency ago.
func (t *localClock) read(wall time.Time, confirmations int64) {
	elapsed, trip := t.w.now-t.startedAt, t.w.latency()
	t.Estimate = t.WithSample(clocksync.Sample{
		Database: t.w.clock.now().Add(-trip / 2), Asked: elapsed - trip, Answered: elapsed, Wall: wall, Confirmations: confirmations,
	})
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
