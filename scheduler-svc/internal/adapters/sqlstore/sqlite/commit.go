package sqlite

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/hotaru/hotaru/scheduler-svc/internal/adapters/sqlstore/dialect"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
)

// CommitWrites implements dialect.Dialect.
func (d *Dialect) CommitWrites(ctx context.Context, fence *dialect.Write, writes []*dialect.Write, within dialect.TimeBounds) error {
	now, err := d.db.Now(ctx)
	if err != nil {
		return err
	}
	if within.LatestSlot.After(now) {
		return engine.ErrEarly
	}
	return d.db.InTx(ctx, func(tx *sql.Tx) error {
		for _, w := range append([]*dialect.Write{fence}, writes...) {
			if err := rowByRow(ctx, tx, w); err != nil {
				return err
			}
		}
		if within.Deadline.IsZero() {
			return nil
		}
		// The clock is read again, since the one writing connection may have been long in coming.
		now, err := d.db.Now(ctx)
		if err == nil && now.After(within.Deadline) {
			return engine.ErrLate
		}
		return err
	})
}

func rowByRow(ctx context.Context, tx *sql.Tx, w *dialect.Write) error {
	// The driver starts a goroutine for each row if it can be cancelled. The transaction still can.
	ctx = context.WithoutCancel(ctx)
	statement, err := tx.PrepareContext(ctx, w.SQL(func(n int) string { return fmt.Sprint("?", n+1) }, "", "true"))
	if err != nil {
		return err
	}
	defer statement.Close()
	for rest := w.Values; len(rest) > 0; rest = rest[w.Width():] {
		result, err := statement.ExecContext(ctx, rest[:w.Width()]...)
		if err != nil {
			return fmt.Errorf("write %s: %w", w.Table, err)
		}
		count, err := result.RowsAffected()
		if err != nil {
			return err
		}
		if count == 0 && w.Unmatched != nil {
			return w.Unmatched
		}
	}
	return nil
}
