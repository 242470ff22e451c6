package database

import (
	"context"
	"database/sql"
	"fmt"
)

// InTx runs work in a transaction on Write, and commits if it returns nil. If
// work fails or panics nothing is written, and its error is returned as it is,
// unless it is to wrap ErrFull or ErrUnwritable.
//
// An error from the commit itself leaves the outcome unknown: the server may
// have committed before the connection broke or ctx ended.
func (db *DB) InTx(ctx context.Context, work func(*sql.Tx) error) error {
	endTurn, err := db.awaitWriteTurn(ctx)
	if err != nil {
		return fmt.Errorf("begin transaction: %w", err)
	}
	defer endTurn()

	tx, err := db.Write.BeginTx(ctx, nil)
	if err != nil {
		return fmt.Errorf("begin transaction: %w", err)
	}
	// A rollback fails only if the transaction or its connection has ended.
	defer func() { _ = tx.Rollback() }()

	if err := work(tx); err != nil {
		return Explain(err)
	}
	if err := tx.Commit(); err != nil {
		return fmt.Errorf("commit transaction: %w", Explain(err))
	}
	return nil
}

// Exec runs one statement on Write. Its error is as that of InTx.
func (db *DB) Exec(ctx context.Context, statement string, args ...any) (sql.Result, error) {
	endTurn, err := db.awaitWriteTurn(ctx)
	if err != nil {
		return nil, err
	}
	defer endTurn()

	result, err := db.Write.ExecContext(ctx, statement, args...)
	return result, Explain(err)
}

// Querier is a *sql.DB, *sql.Conn or *sql.Tx.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Collect runs a query and returns what scan makes of each row: all of the rows
// or an error, never a part.
func Collect[T any](ctx context.Context, q Querier, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()

	var items []T
	for rows.Next() {
		item, err := scan(rows)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	if err := rows.Err(); err != nil {
		return nil, err
	}
	return items, nil
}
