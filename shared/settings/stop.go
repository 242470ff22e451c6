package settings

import (
	"context"
	"log/slog"
	"time"
)

// stopLimit keeps the manual's promise that a server stops within 20 s. Each step of a stop has a
// timeout, but they add up, and closing a connection to a PostgreSQL that hangs takes 15 s alone.
const stopLimit = 19 * time.Second

// RunWithStopLimit returns what run does, or nil if that still runs stopLimit after ctx has ended.
// The caller must then exit, which is as safe as a crash: all that was promised is committed.
func RunWithStopLimit(ctx context.Context, log *slog.Logger, run func(context.Context) error) error {
	ended := make(chan error, 1)
	go func() { ended <- run(ctx) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-ended:
		return err
	case <-time.After(stopLimit):
		log.Warn("exiting before every connection has closed", "waited", stopLimit)
		return nil
	}
}
