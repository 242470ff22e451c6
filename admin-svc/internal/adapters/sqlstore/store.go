// Package sqlstore keeps the schema "admin", on PostgreSQL or SQLite.
package sqlstore

import (
	"context"
	"database/sql"
	"embed"
	"io/fs"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hotaru/hotaru/shared/database"
)

// timeout turns a database that hangs into an answer.
const timeout = 10 * time.Second

//go:embed migrations
var embedded embed.FS

// Store is the open schema.
type Store struct {
	db                        *database.DB
	usersByName, usersByToken sharedLookup
}

// Open brings the schema up to date.
func Open(ctx context.Context, cfg database.Config) (*Store, error) {
	migrations, err := fs.Sub(embedded, "migrations")
	if err != nil {
		return nil, err
	}
	db, err := database.Open(ctx, cfg, "admin", migrations)
	if err != nil {
		return nil, err
	}
	s := &Store{db: db}
	s.usersByName = newSharedLookup(s.readUser)
	s.usersByToken = newSharedLookup(s.readTokenUser)
	return s, nil
}

// DB is for the other adapters whose tables are in the schema.
func (s *Store) DB() *database.DB { return s.db }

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

// inTurn is write for work that must see all that went before it, on any node.
func (s *Store) inTurn(ctx context.Context, work func(context.Context, *sql.Tx) error) error {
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
