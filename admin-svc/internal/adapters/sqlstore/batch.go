package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"time"

	"github.com/hotaru/hotaru/shared/database"
)

func wrapError(action string, cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", action, database.AsFault(cause))
}

// batch runs the statements of a transaction up to the first that fails.
type batch struct {
	tx  *sql.Tx
	err error
}

// exec returns how many rows were changed.
func (b *batch) exec(ctx context.Context, statement string, args ...any) (rows int64) {
	if b.err != nil {
		return 0
	}
	var result sql.Result
	result, b.err = b.tx.ExecContext(ctx, statement, args...)
	if b.err == nil {
		rows, b.err = result.RowsAffected()
	}
	return rows
}

func (b *batch) encode(value any) string {
	encoded, err := json.Marshal(value)
	if b.err == nil {
		b.err = err
	}
	return string(encoded)
}

// writeBatch commits what work does, unless one of its statements failed.
func (s *Store) writeBatch(ctx context.Context, action string, work func(ctx context.Context, b *batch, now time.Time)) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	// Not inside the transaction, where it would wait for a second connection.
	now, err := s.db.Now(ctx)
	if err != nil {
		return wrapError(action, err)
	}
	return wrapError(action, s.db.InBoundedTx(ctx, timeout, func(ctx context.Context, tx *sql.Tx) error {
		b := &batch{tx: tx}
		work(ctx, b, now)
		return b.err
	}))
}

// scanJSON reads a row whose one column is a JSON document.
func scanJSON[T any](rows *sql.Rows) (value T, err error) {
	var body []byte
	if err := rows.Scan(&body); err != nil {
		return value, err
	}
	err = json.Unmarshal(body, &value)
	return value, err
}

// scanValue reads a row of one column.
func scanValue[T any](rows *sql.Rows) (value T, err error) {
	err = rows.Scan(&value)
	return value, err
}
