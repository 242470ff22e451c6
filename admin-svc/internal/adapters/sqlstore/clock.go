package sqlstore

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/hotaru/hotaru/shared/database"
)

// clockReuse is how long one reading of the database's clock is used.
const clockReuse = time.Second

// Clock is the database's clock. Calls that follow each other closely cost no round trip.
type Clock struct {
	reads  *database.Batcher[struct{}, time.Time]
	latest atomic.Pointer[clockReading]
}

// Clock returns a clock whose concurrent callers share each reading.
func (s *Store) Clock() *Clock {
	readClock := func(ctx context.Context, _ []struct{}) (time.Time, error) { return read(ctx, s.db.Now) }
	return &Clock{reads: database.NewBatcher(readClock)}
}

type clockReading struct{ database, host time.Time }

// Now returns a time that is not ahead of the database's.
func (c *Clock) Now(ctx context.Context) (time.Time, error) {
	if latest := c.latest.Load(); latest != nil && time.Since(latest.host) < clockReuse {
		return latest.database.Add(time.Since(latest.host)), nil
	}
	now, err := c.reads.Do(ctx)
	if err == nil {
		c.latest.Store(&clockReading{database: now, host: time.Now()})
	}
	return now, err
}
