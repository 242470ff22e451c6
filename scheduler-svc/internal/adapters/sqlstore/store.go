// Package sqlstore keeps the scheduler's data in PostgreSQL or SQLite. Queries
// are shared; the two differ only in how they commit a batch, pass hints and find text.
package sqlstore

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hotaru/hotaru/scheduler-svc/internal/app"
	"github.com/hotaru/hotaru/shared/database"
)

//go:embed migrations
var migrations embed.FS

// dialect is what PostgreSQL and SQLite each do their own way.
type dialect interface {
	app.Hints
	// commit makes the writes in one transaction, the fence first, if the
	// database's clock is within the window.
	commit(ctx context.Context, fence *write, writes []*write, within window) error
	// contains returns the condition that one text has another in it, byte for byte.
	contains(text, part string) string
	// oneOf returns the condition that a column has one of the values, a slice of strings or of
	// integers. Its text does not depend on how many they are, so one prepared statement serves.
	oneOf(column string, values any, args *arguments) string
	requestQueries
	// on returns the dialect for other connections to the same database.
	on(db *database.DB) dialect
	close()
}

// Store implements app.Store.
type Store struct {
	dialect
	db *database.DB
	batchers
	// reserved are the connections that Reserve has given out.
	reserved []*database.DB
	// Shards is the number that was stored at the first start.
	Shards int
	// Lanes is how many commits the database can usefully take at once.
	Lanes int
	// prunedTo is how far the present pass over old history has got.
	prunedTo atomic.Int64
}

// Open opens the schema "scheduler". shards applies only if it is new. The
// caller must have a SQLite folder to itself.
func Open(ctx context.Context, cfg database.Config, shards int) (*Store, error) {
	folder, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return nil, err
	}
	db, err := database.Open(ctx, cfg, "scheduler", folder)
	if err != nil {
		return nil, err
	}
	s := &Store{db: db, Lanes: 1}
	s.batchers = newBatchers(s)
	s.Shards, err = s.fixShards(ctx, shards)
	if err != nil {
		_ = db.Close()
		return nil, fmt.Errorf("store the number of shards: %w", err)
	}
	if db.Pool == nil {
		s.dialect, err = openSQLite(ctx, db)
	} else {
		s.Lanes = postgresLanes()
		s.dialect, err = openPostgres(ctx, db, s.Lanes)
	}
	if err != nil {
		_ = db.Close()
		return nil, err
	}
	return s, nil
}

// Close closes the database.
func (s *Store) Close() error {
	s.close()
	var err error
	for _, reserved := range s.reserved {
		err = errors.Join(err, reserved.Close())
	}
	return errors.Join(err, s.db.Close())
}

// fixShards creates the shards, unless a node already has.
func (s *Store) fixShards(ctx context.Context, wanted int) (shards int, err error) {
	err = s.db.InTx(ctx, func(tx *sql.Tx) error {
		first, err := changed(tx.ExecContext(ctx,
			`INSERT INTO settings (name, value) VALUES ('shards', $1), ('clock_confirmations', 0), ('clock_jump', 0), ('rules_version', 0), ('restored_at', 0), ('firing_held', 0) ON CONFLICT DO NOTHING`, wanted))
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

// Now implements app.TimeSource.
func (s *Store) Now(ctx context.Context) (now time.Time, confirmations int64, err error) {
	err = s.db.Read.QueryRowContext(ctx, `SELECT value FROM settings WHERE name = 'clock_confirmations'`).Scan(&confirmations)
	if err == nil {
		now, err = s.db.Now(ctx)
	}
	return now, confirmations, err
}

// NoteJump implements app.TimeSource.
func (s *Store) NoteJump(ctx context.Context, jump time.Duration) error {
	_, err := s.db.Exec(ctx, `UPDATE settings SET value = $1 WHERE name = 'clock_jump'`, int64(jump))
	return err
}

// Jump implements app.TimeSource.
func (s *Store) Jump(ctx context.Context) (jump time.Duration, err error) {
	err = s.db.Read.QueryRowContext(ctx, `SELECT value FROM settings WHERE name = 'clock_jump'`).Scan(&jump)
	return jump, err
}

func changed(result sql.Result, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// arguments numbers the parameters of a query that is put together in parts.
type arguments []any

// add returns the placeholders of the values, with commas between.
func (a *arguments) add(values ...any) string {
	placeholders := make([]string, len(values))
	for i, value := range values {
		*a = append(*a, value)
		placeholders[i] = "$" + strconv.Itoa(len(*a))
	}
	return strings.Join(placeholders, ", ")
}

func anys[T any](values []T) []any {
	boxed := make([]any, len(values))
	for i, value := range values {
		boxed[i] = value
	}
	return boxed
}
