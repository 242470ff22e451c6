package app

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/hotaru/hotaru/shared/domain/clocksync"
)

// Clock is the database's clock plus monotonic elapsed time.
type Clock struct {
	source  TimeSource
	log     *slog.Logger
	started time.Time
	// noted is set while the source has a jump on record, for nodes that start during it.
	noted   bool
	current atomic.Pointer[clocksync.Estimate]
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
	c.noted = true
	return c, c.sync(ctx)
}

// Now returns the time in UTC.
func (c *Clock) Now() time.Time { return c.current.Load().Now(time.Since(c.started)) }

// databaseNow returns the time on the database's clock even during a jump. Leases run by it.
func (c *Clock) databaseNow() time.Time { return c.Now().Add(c.current.Load().Jump) }

// held reports whether the database's clock has jumped, so that nothing may fire.
func (c *Clock) held() bool { return c.current.Load().Jump != 0 }

// sync reads the database's clock. Only one goroutine may call it.
func (c *Clock) sync(ctx context.Context) error {
	asked := time.Since(c.started)
	now, confirmations, err := c.source.Now(ctx)
	if err != nil {
		return fmt.Errorf("read the database's clock: %w", err)
	}
	answered := time.Now()
	before := c.current.Load()
	after := before.WithSample(clocksync.Sample{
		Database: now, Asked: asked, Answered: answered.Sub(c.started), Wall: answered.Round(0), Confirmations: confirmations,
	})
	c.current.Store(&after)
	switch {
	case before.Jump == 0 && after.Jump != 0:
		c.log.Error("the database's clock jumped and this host's did not; firing is held until they agree or an operator runs `hotaru clock confirm`",
			"jump", after.Jump)
	case before.Jump != 0 && after.Jump == 0:
		c.log.Info("the database's clock is trusted again; firing goes on")
	}
	if c.held() != c.noted {
		if err := c.source.NoteJump(ctx, after.Jump); err != nil {
			return fmt.Errorf("record whether firing is held: %w", err)
		}
		c.noted = c.held()
	}
	return nil
}
