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
			if _, err := tx.ExecContext(ctx, fmt.Sprintf(`SET LOCAL idle_in_transaction_session_timeout = %d`, limit.Milliseconds())); err != nil {
				return fmt.Errorf("limit the transaction: %w", err)
			}
		}
		return work(ctx, tx)
	})
}
