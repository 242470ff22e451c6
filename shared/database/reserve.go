package database

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
)

// Reserve returns a handle on the same schema with up to that many connections
// of its own, so that no load on db can keep it waiting for one. Close it before db.
//
// SQLite has one writer, which the two must share. There the writes of db queue
// among themselves, and a reserved handle waits only for the one that is under way.
func (db *DB) Reserve(connections int) (*DB, error) {
	reserved := *db
	reserved.reserved = true
	reserved.monitor = nil
	if db.Pool == nil {
		read, err := sqliteHandle(db.sqlitePath, readerOptions, connections)
		if err != nil {
			return nil, err
		}
		reserved.Read = read
		reserved.writeTurn = nil
		return &reserved, nil
	}

	cfg := db.Pool.Config()
	cfg.MaxConns = int32(connections)
	cfg.MinConns, cfg.MinIdleConns = 0, 0
	pool, err := pgxpool.NewWithConfig(context.Background(), cfg)
	if err != nil {
		return nil, fmt.Errorf("create a reserved connection pool: %w", err)
	}
	handle := stdlib.OpenDBFromPool(pool)
	reserved.Read, reserved.Write, reserved.Pool = handle, handle, pool
	return &reserved, nil
}

// awaitWriteTurn returns once the handle may ask for the writer. The caller must call end when it has written.
func (db *DB) awaitWriteTurn(ctx context.Context) (end func(), err error) {
	if db.writeTurn == nil {
		return func() {}, nil
	}
	select {
	case db.writeTurn <- struct{}{}:
		return func() { <-db.writeTurn }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
