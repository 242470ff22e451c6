// Package sqlstore keeps the schema "admin": users, keys, alerts and this service's part of the audit log.
//
// Its SQL runs on both PostgreSQL and SQLite. The migrations, and the statements that differ, are in
// the packages postgres and sqlite. A change is committed together with its audit entry.
package sqlstore

import (
	"context"
	"database/sql"
	"embed"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hotaru/hotaru/admin-svc/internal/adapters/sqlstore/postgres"
	"github.com/hotaru/hotaru/admin-svc/internal/adapters/sqlstore/sqlite"
	"github.com/hotaru/hotaru/shared/database"
)

// timeout bounds each query and transaction, so that a database that hangs gives an error.
const timeout = 10 * time.Second

//go:embed postgres/*.sql sqlite/*.sql
var migrations embed.FS

// Store is the open schema.
type Store struct {
	dialect                   dialect
	db                        *database.DB
	usersByName, usersByToken sharedLookup
}

// dialect has the statements that differ between the databases. Each takes all its
// rows as one JSON value, since thousands of jobs can fail at once.
type dialect struct{ saveTracked, deleteTracked string }

// Open brings the schema up to date.
func Open(ctx context.Context, cfg database.Config) (*Store, error) {
	db, err := database.Open(ctx, cfg, "admin", migrations)
	if err != nil {
		return nil, err
	}
	s := &Store{db: db, dialect: dialect{sqlite.SaveTracked, sqlite.DeleteTracked}}
	if db.Pool != nil {
		s.dialect = dialect{postgres.SaveTracked, postgres.DeleteTracked}
	}
	s.usersByName = newSharedLookup(s.readUser)
	s.usersByToken = newSharedLookup(s.readTokenUser)
	return s, nil
}

// Close closes every connection.
func (s *Store) Close() error { return s.db.Close() }

// Ready returns nil if the schema can be read.
func (s *Store) Ready(ctx context.Context) error {
	_, err := s.SigningKey(ctx)
	return err
}

func read[T any](ctx context.Context, query func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	found, err := query(ctx)
	return found, database.AsFault(err)
}

func (s *Store) write(ctx context.Context, work func(context.Context, *sql.Tx) error) error {
	return database.AsFault(s.db.InBoundedTx(ctx, timeout, work))
}

// writeSerialized is write under a lock that all nodes share, so that work sees every earlier change.
func (s *Store) writeSerialized(ctx context.Context, work func(context.Context, *sql.Tx) error) error {
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `UPDATE installation SET id = id`); err != nil {
			return err
		}
		return work(ctx, tx)
	})
}

// comparableName turns a name that PostgreSQL would refuse even to compare into one that nothing has.
func comparableName(name string) string {
	if !utf8.ValidString(name) || strings.ContainsRune(name, 0) {
		return ""
	}
	return name
}
