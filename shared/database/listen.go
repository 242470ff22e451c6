package database

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// listenCheckInterval is how long a listening connection may be quiet before it is pinged.
const listenCheckInterval = 2 * time.Second

// Listen calls notify with the payload of each notification on a PostgreSQL channel. It calls listening as soon as
// no later notification can be missed. It has a connection of its own, and returns when ctx ends or that
// connection breaks or stops answering.
func (db *DB) Listen(ctx context.Context, channel string, listening func(), notify func(payload string)) error {
	cfg := db.Pool.Config()
	if err := cfg.BeforeConnect(ctx, cfg.ConnConfig); err != nil {
		return err
	}
	conn, err := pgx.ConnectConfig(ctx, cfg.ConnConfig)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()

	// A connection that only reads would never learn that it is dead. Listening again is harmless, so it is the ping too.
	listen := func() error {
		ctx, cancel := context.WithTimeout(ctx, cfg.PingTimeout)
		defer cancel()
		if _, err := conn.Exec(ctx, "LISTEN "+pgx.Identifier{channel}.Sanitize()); err != nil {
			return fmt.Errorf("listen on %s: %w", channel, err)
		}
		return nil
	}
	if err := listen(); err != nil {
		return err
	}
	listening()
	for {
		waitCtx, cancel := context.WithTimeout(ctx, listenCheckInterval)
		notification, err := conn.WaitForNotification(waitCtx)
		cancel()
		switch {
		case err == nil:
			notify(notification.Payload)
		case ctx.Err() != nil || !errors.Is(err, context.DeadlineExceeded):
			return err
		default:
			if err := listen(); err != nil {
				return err
			}
		}
	}
}
