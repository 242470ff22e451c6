package database

import (
	"context"
	"database/sql"
	"fmt"
	"time"
)

// InBoundedTx is InTx within a time limit. PostgreSQL is told of it too, so that a
// node which freezes in work does not keep its locks from the others.
func (db *DB) InBoundedTx(ctx context.Context, limit time.Duration, work func(context.Context, *sql.Tx) error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return db.InTx(ctx, func(tx *sql.Tx) error {
		if db.Pool != nil {
			statement := fmt.Sprintf(`SET LOCAL idle_in_transaction_session_timeout = %d`, limit.Milliseconds())
			if _, err := tx.ExecContext(ctx, statement); err != nil {
				return fmt.Errorf("limit the transaction: %w", err)
			}
		}
		return work(ctx, tx)
	})
}

// CommitBy reports whether the database's clock has yet to pass deadline. It must be the last statement
// of an InBoundedTx that commits: PostgreSQL then ends the transaction if its client freezes until too late.
func (db *DB) CommitBy(ctx context.Context, tx *sql.Tx, deadline time.Time) (inTime bool, err error) {
	if db.Pool == nil {
		now, err := db.Now(ctx)
		return !now.After(deadline), err
	}
	err = tx.QueryRowContext(ctx, `
		SELECT CASE WHEN millis_left < 1 THEN false ELSE set_config(name, least(millis_left, setting::bigint)::text, true) <> '' END
		FROM pg_settings, floor(extract(epoch FROM $1::timestamptz - clock_timestamp()) * 1000) AS millis_left
		WHERE name = 'idle_in_transaction_session_timeout'`, deadline).Scan(&inTime)
	return inTime, err
}
