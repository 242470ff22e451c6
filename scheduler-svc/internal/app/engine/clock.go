package engine

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/hotaru/hotaru/shared/domain/clocksync"
)

// TimeSource is the clock that all nodes share.
type TimeSource interface {
	// Now reads the clock, and how many of its jumps operators have confirmed.
	Now(ctx context.Context) (now time.Time, confirmations int64, err error)
	// StoreJump stores the jump for which firing is held, or zero. Jump reads it.
	StoreJump(ctx context.Context, jump time.Duration) error
	Jump(ctx context.Context) (time.Duration, error)
}

// Clock is the database's clock plus monotonic elapsed time.
type Clock struct {
	source  TimeSource
	log     *slog.Logger
	started time.Time
	// jumpStored is set while the source has a jump on record, which a node that starts during the jump needs.
	jumpStored bool
	current    atomic.Pointer[clocksync.Estimate]
}

// NewClock returns a clock that has read source once.
func NewClock(ctx context.Context, source TimeSource, log *slog.Logger) (*Clock, error) {
	c := &Clock{source: source, log: log, started: time.Now()}
	c.current.Store(&clocksync.Estimate{})
	if err := c.sync(ctx); err != nil {
		return nil, err
	}
	jump, err := source.Jump(ctx)
	if err != nil || jump == 0 {
		return c, err
	}
	c.log.Error("firing is held for a jump of the database's clock; see `hotaru clock confirm`", "jump", jump)
	c.current.Store(new(c.current.Load().WithJump(jump)))
	c.jumpStored = true
	return c, c.sync(ctx)
}

// Now returns the time in UTC.
func (c *Clock) Now() time.Time { return c.current.Load().Now(time.Since(c.started)) }

// DatabaseNow returns the time on the database's clock, which differs from Now during a jump. Leases and deadlines use it.
func (c *Clock) DatabaseNow() time.Time { return c.toDatabase(c.Now()) }

// toDatabase converts a time of Now to the database's clock. Zero stays zero.
func (c *Clock) toDatabase(t time.Time) time.Time {
	if t.IsZero() {
		return t
	}
	return t.Add(c.current.Load().Jump)
}

// Estimate returns how the database's clock relates to this host's.
func (c *Clock) Estimate() clocksync.Estimate { return *c.current.Load() }

// hasJumped reports whether the database's clock has jumped, so that nothing may fire.
func (c *Clock) hasJumped() bool { return c.current.Load().Jump != 0 }

// sync reads the database's clock. Only one goroutine may call it.
func (c *Clock) sync(ctx context.Context) error {
	requested := time.Since(c.started)
	now, confirmations, err := c.source.Now(ctx)
	if err != nil {
		return fmt.Errorf("read the database's clock: %w", err)
	}
	answered := time.Now()
	before := c.current.Load()
	after := before.WithSample(clocksync.Sample{
		Database: now, Asked: requested, Answered: answered.Sub(c.started), Wall: answered.Round(0), Confirmations: confirmations,
	})
	c.current.Store(&after)
	switch {
	case before.Jump == 0 && after.Jump != 0:
		c.log.Error("the database's clock jumped and this host's did not; "+
			"firing is held until they agree or an operator runs `hotaru clock confirm`", "jump", after.Jump)
	case before.Jump != 0 && after.Jump == 0:
		c.log.Info("the database's clock is trusted again; firing goes on")
	}
	if c.hasJumped() != c.jumpStored {
		if err := c.source.StoreJump(ctx, after.Jump); err != nil {
			return fmt.Errorf("record whether firing is held: %w", err)
		}
		c.jumpStored = c.hasJumped()
	}
	return nil
}
