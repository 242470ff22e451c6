package sqlstore

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/hotaru/hotaru/shared/database"
)

// clockMemory is how long one reading of the database's clock is used.
const clockMemory = time.Second

// Clock is the database's clock. Calls that follow each other closely cost no round trip.
type Clock struct {
	reads  *database.Batcher[struct{}, time.Time]
	latest atomic.Pointer[clockReading]
}

// NewClock returns a clock whose concurrent callers share each reading.
func NewClock(db *database.DB) *Clock {
	return &Clock{reads: database.NewBatcher(func(ctx context.Context, _ []struct{}) (time.Time, error) { return read(ctx, db.Now) })}
}

type clockReading struct{ database, host time.Time }

// Now returns a time that is not ahead of the database's.
func (c *Clock) Now(ctx context.Context) (time.Time, error) {
	if latest := c.latest.Load(); latest != nil && time.Since(latest.host) < clockMemory {
		return latest.database.Add(time.Since(latest.host)), nil
	}
	now, err := c.reads.Do(ctx)
	if err == nil {
		c.latest.Store(&clockReading{database: now, host: time.Now()})
	}
	return now, err
}
