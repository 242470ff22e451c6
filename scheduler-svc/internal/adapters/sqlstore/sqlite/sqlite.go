// Package sqlite is what the scheduler's store does only on SQLite, and has that schema's migrations.
//
// One process has the database, and one connection writes it. So there is one commit loop, and notifications stay in memory.
package sqlite

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/hotaru/hotaru/scheduler-svc/internal/adapters/sqlstore/dialect"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/diagnostics"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/shared/database"
)

// notificationBuffer is ample. A notification that finds it full is lost, as any may be.
const notificationBuffer = 16

// Dialect implements dialect.Dialect.
type Dialect struct {
	db            *database.DB
	notifications chan engine.Notification
}

// Open returns the dialect of db. The caller must have the data folder to itself.
func Open(ctx context.Context, db *database.DB) (*Dialect, error) {
	// The folder is locked, so any node on record is dead and its leases need not run out.
	if _, err := db.Exec(ctx, `DELETE FROM nodes`); err != nil {
		return nil, fmt.Errorf("forget the last process: %w", err)
	}
	return &Dialect{db: db, notifications: make(chan engine.Notification, notificationBuffer)}, nil
}

// CommitLoops implements dialect.Dialect.
func (*Dialect) CommitLoops() int { return 1 }

// WithDB implements dialect.Dialect.
func (d *Dialect) WithDB(db *database.DB) dialect.Dialect {
	return &Dialect{db: db, notifications: d.notifications}
}

// VacuumBlockers implements diagnostics.VacuumStore. SQLite leaves no dead rows.
func (*Dialect) VacuumBlockers(context.Context) ([]diagnostics.VacuumBlocker, error) { return nil, nil }

// OneOf implements dialect.Dialect.
func (*Dialect) OneOf(column string, values any, args *dialect.Args) string {
	return column + ` IN (SELECT value FROM json_each(` + args.Add(jsonList(values)) + `))`
}

// jsonList encodes a slice of strings or of integers, which cannot fail.
func jsonList(values any) string {
	list, _ := json.Marshal(values)
	return string(list)
}

// Close implements dialect.Dialect.
func (*Dialect) Close() {}

// Contains implements dialect.Dialect.
func (*Dialect) Contains(text, part string) string { return "instr(" + text + ", " + part + ") > 0" }

// Notify implements engine.Notifier.
func (d *Dialect) Notify(_ context.Context, notification engine.Notification) error {
	select {
	case d.notifications <- notification:
	default:
	}
	return nil
}

// Listen implements engine.Notifier.
func (d *Dialect) Listen(ctx context.Context, receive func(engine.Notification)) error {
	for {
		select {
		case notification := <-d.notifications:
			receive(notification)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
