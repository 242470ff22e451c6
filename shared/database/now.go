package database

import (
	"context"
	"database/sql"
	"time"
)

// NowIn is Now for work in a transaction. It needs no second connection, which a full pool would never give.
func (db *DB) NowIn(ctx context.Context, tx *sql.Tx) (now time.Time, err error) {
	if db.Pool == nil {
		return db.Now(ctx)
	}
	err = tx.QueryRowContext(ctx, `SELECT clock_timestamp()`).Scan(&now)
	return now.UTC(), err
}
