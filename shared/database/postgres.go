package database

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"hash/fnv"
	"io/fs"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

const (
	lockPollInterval = 25 * time.Millisecond
	// lockTimeout keeps a frozen node from stalling others' start in silence.
	lockTimeout = 5 * time.Minute
)

func openPostgres(ctx context.Context, given Config, schema string, migrations fs.FS) (*DB, error) {
	cfg, err := poolConfig(given.URL)
	if err != nil {
		return nil, err
	}
	delete(cfg.ConnConfig.RuntimeParams, "search_path") // A pooler would refuse it, and it is set below.
	log := cmp.Or(given.Log, slog.Default())
	monitor, err := startFailoverMonitor(ctx, cfg.ConnConfig.Config.Copy(), log)
	if err != nil {
		return nil, err
	}
	// Any pool that is made from a copy of this configuration follows the primary too.
	cfg.BeforeConnect = monitor.router.beforeConnect

	if err := checkServer(ctx, cfg, log); err != nil {
		monitor.close()
		return nil, err
	}
	SetOnConnect(&cfg.ConnConfig.Config, map[string]string{"search_path": pgx.Identifier{schema}.Sanitize(), "client_encoding": "UTF8"})
	commitDurably(&cfg.ConnConfig.Config)

	if err := migratePostgres(ctx, cfg, schema, migrations); err != nil {
		monitor.close()
		return nil, err
	}
	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), cfg)
	if err != nil {
		monitor.close()
		return nil, fmt.Errorf("create connection pool: %w", err)
	}
	handle := stdlib.OpenDBFromPool(pool)
	return &DB{Read: handle, Write: handle, Pool: pool, monitor: monitor}, nil
}

// migratePostgres does all its work on one connection, which holds the schema's
// lock for as long as it lives: no statement can run without the lock, and a
// crash releases it. goose's own locker would leave out the creation of the
// schema and of the version table, and the version check.
func migratePostgres(ctx context.Context, cfg *pgxpool.Config, schema string, migrations fs.FS) error {
	connConfig := cfg.ConnConfig.Copy()
	if err := cfg.BeforeConnect(ctx, connConfig); err != nil {
		return err
	}
	db := stdlib.OpenDB(*connConfig, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		if err := lockSchema(ctx, conn, schema); err != nil {
			_ = conn.Close(ctx)
			return fmt.Errorf("wait for another node to finish migrating: %w", err)
		}
		return nil
	}))
	defer db.Close()
	db.SetMaxOpenConns(1)

	if err := db.PingContext(ctx); err != nil {
		return err
	}
	if err := createSchema(ctx, db, schema); err != nil {
		return fmt.Errorf("create the schema: %w", err)
	}
	var current sql.NullString
	if err := db.QueryRowContext(ctx, `SELECT current_schema()`).Scan(&current); err != nil {
		return fmt.Errorf("read the connection's schema: %w", err)
	}
	if current.String != schema {
		return fmt.Errorf("the connection is in the schema %q; "+
			"the user needs USAGE and CREATE on Hotaru's, and a pooler must be in session mode", current.String)
	}
	return migrate(ctx, db, goose.DialectPostgres, migrations, "postgres")
}

// lockSchema polls, because a statement blocked on the lock would hold a
// snapshot, and so deadlock with a CREATE INDEX CONCURRENTLY by the holder.
func lockSchema(ctx context.Context, conn *pgx.Conn, schema string) error {
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	for {
		var locked bool
		err := conn.QueryRow(ctx, `SELECT pg_try_advisory_lock($1)`, lockKey(schema)).Scan(&locked)
		if err != nil || locked {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(lockPollInterval):
		}
	}
}

// lockKey must be the same in every release, or two of them would migrate at once.
func lockKey(schema string) int64 {
	hash := fnv.New64a()
	hash.Write([]byte("hotaru migrations " + schema))
	return int64(hash.Sum64())
}

// createSchema looks first, because IF NOT EXISTS demands the right to create
// schemas even of a role that has been given one.
func createSchema(ctx context.Context, db *sql.DB, schema string) error {
	var exists bool
	err := db.QueryRowContext(ctx, `SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = $1)`, schema).Scan(&exists)
	if err != nil || exists {
		return err
	}
	_, err = db.ExecContext(ctx, `CREATE SCHEMA `+pgx.Identifier{schema}.Sanitize())
	return err
}
