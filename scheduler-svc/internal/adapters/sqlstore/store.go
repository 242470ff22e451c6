// Package sqlstore keeps the scheduler's data in SQL, and implements the ports of the packages under app.
//
// The statements here run on every database. What differs is behind dialect.Dialect, in a package for each
// database, which also has its migrations. A time is stored as Unix microseconds, with 0 for none.
//
// Write a statement as a constant wherever it can be one: statements_test.go then checks it, and the
// Go types of its parameters and columns, against each migrated schema.
package sqlstore

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/hotaru/hotaru/scheduler-svc/internal/adapters/sqlstore/dialect"
	"github.com/hotaru/hotaru/scheduler-svc/internal/adapters/sqlstore/postgres"
	"github.com/hotaru/hotaru/scheduler-svc/internal/adapters/sqlstore/sqlite"
	"github.com/hotaru/hotaru/shared/database"
)

//go:embed postgres/*.sql sqlite/*.sql
var migrations embed.FS

// Store is the scheduler's schema, on one connection pool.
type Store struct {
	dialect.Dialect
	db *database.DB
	batchers
	// reserved are the pools that Reserve has given out.
	reserved []*database.DB
	// Shards is the number that was stored at the first start.
	Shards int
	// prunedTo is how far the present pass over old history has got.
	prunedTo atomic.Int64
}

// Open opens the schema "scheduler". shards applies only if it is new. The
// caller must have a SQLite folder to itself.
func Open(ctx context.Context, cfg database.Config, shards int) (*Store, error) {
	db, err := database.Open(ctx, cfg, "scheduler", migrations)
	if err != nil {
		return nil, err
	}
	s := &Store{db: db}
	s.batchers = newBatchers(s)
	s.Shards, err = s.initShards(ctx, shards)
	if err != nil {
		_ = db.Close()
		return nil, fmt.Errorf("store the number of shards: %w", err)
	}
	if db.Pool == nil {
		s.Dialect, err = sqlite.Open(ctx, db)
	} else {
		s.Dialect, err = postgres.Open(ctx, db)
	}
	if err != nil {
		_ = db.Close()
		return nil, err
	}
	return s, nil
}

// Reserve returns the same store on that many connections of its own. It is closed with s, and not by itself.
func (s *Store) Reserve(connections int) (*Store, error) {
	db, err := s.db.Reserve(connections)
	if err != nil {
		return nil, err
	}
	s.reserved = append(s.reserved, db)
	reserved := &Store{Dialect: s.WithDB(db), db: db, Shards: s.Shards}
	reserved.batchers = newBatchers(reserved)
	return reserved, nil
}

// Close closes the database.
func (s *Store) Close() error {
	s.Dialect.Close()
	var err error
	for _, reserved := range s.reserved {
		err = errors.Join(err, reserved.Close())
	}
	return errors.Join(err, s.db.Close())
}

// initShards creates the shards, unless a node already has.
func (s *Store) initShards(ctx context.Context, wanted int) (shards int, err error) {
	err = s.db.InTx(ctx, func(tx *sql.Tx) error {
		first, err := rowsAffected(tx.ExecContext(ctx, `
			INSERT INTO settings (name, value)
			VALUES ('shards', $1), ('clock_confirmations', 0), ('clock_jump', 0),
				('rules_version', 0), ('restored_at', 0), ('firing_held', 0)
			ON CONFLICT DO NOTHING`, wanted))
		for number := 0; err == nil && first > 0 && number < wanted; number++ {
			_, err = tx.ExecContext(ctx, `INSERT INTO shards (shard) VALUES ($1)`, number)
		}
		if err != nil {
			return err
		}
		return tx.QueryRowContext(ctx, `SELECT value FROM settings WHERE name = 'shards'`).Scan(&shards)
	})
	return shards, err
}

func rowsAffected(result sql.Result, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func toAny[T any](values []T) []any {
	boxed := make([]any, len(values))
	for i, value := range values {
		boxed[i] = value
	}
	return boxed
}
