package sqlstore

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/hotaru/hotaru/scheduler-svc/internal/app"
	"github.com/hotaru/hotaru/shared/database"
)

// hintBuffer is ample: a hint that finds it full is lost, as any hint may be.
const hintBuffer = 16

type sqlite struct {
	db    *database.DB
	hints chan app.Hint
}

func openSQLite(ctx context.Context, db *database.DB) (*sqlite, error) {
	// The folder is locked, so any node on record is dead and its leases need not run out.
	if _, err := db.Exec(ctx, `DELETE FROM nodes`); err != nil {
		return nil, fmt.Errorf("forget the last process: %w", err)
	}
	return &sqlite{db: db, hints: make(chan app.Hint, hintBuffer)}, nil
}

func (*sqlite) close() {}

func (*sqlite) contains(text, part string) string { return "instr(" + text + ", " + part + ") > 0" }

func (s *sqlite) commit(ctx context.Context, fence *write, writes []*write, within window) error {
	now, err := s.db.Now(ctx)
	if err != nil {
		return err
	}
	if within.latestSlot.After(now) {
		return app.ErrEarly
	}
	return s.db.InTx(ctx, func(tx *sql.Tx) error {
		for _, w := range append([]*write{fence}, writes...) {
			if err := rowByRow(ctx, tx, w); err != nil {
				return err
			}
		}
		if within.deadline.IsZero() {
			return nil
		}
		// The clock is read again, since the one writing connection may have been long in coming.
		now, err := s.db.Now(ctx)
		if err == nil && now.After(within.deadline) {
			return app.ErrLate
		}
		return err
	})
}

func rowByRow(ctx context.Context, tx *sql.Tx, w *write) error {
	// The driver starts a goroutine for each row if it can be cancelled. The transaction still can.
	ctx = context.WithoutCancel(ctx)
	statement, err := tx.PrepareContext(ctx, w.sql(func(n int) string { return fmt.Sprint("?", n+1) }, "", "true"))
	if err != nil {
		return err
	}
	defer statement.Close()
	for rest := w.values; len(rest) > 0; rest = rest[w.width():] {
		count, err := changed(statement.ExecContext(ctx, rest[:w.width()]...))
		if err != nil {
			return fmt.Errorf("write %s: %w", w.table, err)
		}
		if count == 0 && w.unmatched != nil {
			return w.unmatched
		}
	}
	return nil
}

// Hint implements app.Hints.
func (s *sqlite) Hint(_ context.Context, hint app.Hint) error {
	select {
	case s.hints <- hint:
	default:
	}
	return nil
}

// FollowHints implements app.Hints.
func (s *sqlite) FollowHints(ctx context.Context, notice func(app.Hint)) error {
	for {
		select {
		case hint := <-s.hints:
			notice(hint)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
