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
	DB     *database.DB
	latest atomic.Pointer[clockReading]
}

type clockReading struct{ database, host time.Time }

// Now returns a time that is not ahead of the database's.
func (c *Clock) Now(ctx context.Context) (time.Time, error) {
	if latest := c.latest.Load(); latest != nil && time.Since(latest.host) < clockMemory {
		return latest.database.Add(time.Since(latest.host)), nil
	}
	now, err := read(ctx, c.DB.Now)
	if err == nil {
		c.latest.Store(&clockReading{database: now, host: time.Now()})
	}
	return now, err
}
