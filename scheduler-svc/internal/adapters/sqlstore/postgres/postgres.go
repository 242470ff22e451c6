// Package postgres is what the scheduler's store does only on PostgreSQL, and has that schema's migrations.
//
// A commit is one statement over arrays, so it costs one round trip, and a client that freezes holds no lock.
package postgres

import (
	"context"
	"fmt"
	"runtime"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hotaru/hotaru/scheduler-svc/internal/adapters/sqlstore/dialect"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/shared/database"
)

const notifyChannel = "hotaru_scheduler"

// Dialect implements dialect.Dialect.
type Dialect struct {
	db *database.DB
	// commits has a connection for each commit loop, so that no reader can starve them.
	commits *pgxpool.Pool
}

// Open returns the dialect of db, with a pool of its own for commits.
func Open(ctx context.Context, db *database.DB) (*Dialect, error) {
	// There are at least two commit loops, so that one decides while another commits.
	loops := int32(min(max(runtime.GOMAXPROCS(0), 2), 8))
	cfg := db.Pool.Config()
	cfg.MaxConns, cfg.MinConns = loops, loops
	database.SetOnConnect(&cfg.ConnConfig.Config, commitSettings)
	commits, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), cfg)
	if err != nil {
		return nil, fmt.Errorf("create the pool for commits: %w", err)
	}
	return &Dialect{db: db, commits: commits}, nil
}

// CommitLoops implements dialect.Dialect.
func (d *Dialect) CommitLoops() int { return int(d.commits.Config().MaxConns) }

// WithDB implements dialect.Dialect.
func (d *Dialect) WithDB(db *database.DB) dialect.Dialect {
	return &Dialect{db: db, commits: d.commits}
}

// OneOf implements dialect.Dialect.
func (*Dialect) OneOf(column string, values any, args *dialect.Args) string {
	return column + ` = ANY(` + args.Add(values) + `)`
}

// Close implements dialect.Dialect.
func (d *Dialect) Close() { d.commits.Close() }

// Contains implements dialect.Dialect.
func (*Dialect) Contains(text, part string) string { return "strpos(" + text + ", " + part + ") > 0" }

// Notify implements engine.Notifier. NOTIFY takes a global lock through its commit, so
// it is never part of another transaction.
func (d *Dialect) Notify(ctx context.Context, notification engine.Notification) error {
	_, err := d.db.Pool.Exec(ctx, `SELECT pg_notify($1, $2)`, notifyChannel, string(notification))
	return err
}

// Listen implements engine.Notifier.
func (d *Dialect) Listen(ctx context.Context, receive func(engine.Notification)) error {
	// Whatever was sent while nobody listened is gone.
	listening := func() { receive(engine.RequestsChanged) }
	return d.db.Listen(ctx, notifyChannel, listening, func(payload string) { receive(engine.Notification(payload)) })
}
