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
	// confirmations and noted are what the store keeps about jumps.
	confirmations int64
	noted         time.Duration
	// doubted is set while it has jumped, and the nodes have no reason to follow it.
	doubted bool
	// vouched is the latest that it has read while it was not doubted.
	vouched time.Time
}

func (c *clock) now() time.Time { return c.epoch.Add(c.w.now + c.offset) }

// latest returns the latest slot that may have fired.
func (c *clock) latest() time.Time {
	if !c.doubted {
		c.vouched = later(c.vouched, c.now())
	}
	return later(c.vouched, c.epoch.Add(c.w.now))
}

func (c *clock) step(by time.Duration, doubted bool) {
	c.latest()
	c.offset, c.doubted = c.offset+by, doubted
}

// confirm is `hotaru clock confirm`.
func (c *clock) confirm() {
	c.w.note("clock confirmed", c.offset)
	c.confirmations, c.noted, c.doubted = c.confirmations+1, 0, false
}

// watch is how one program makes the time out.
type watch struct {
	w         *world
	startedAt time.Duration
	clocksync.Estimate
}

func (t *watch) now() time.Time { return t.Now(t.w.now - t.startedAt) }

// read takes a reading that was made up to a hop ago.
func (t *watch) read(wall time.Time, confirmations int64) {
	elapsed, trip := t.w.now-t.startedAt, t.w.hop()
	t.Estimate = t.WithSample(clocksync.Sample{Database: t.w.clock.now().Add(-trip / 2), Asked: elapsed - trip, Answered: elapsed, Wall: wall, Confirmations: confirmations})
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
