// Package database opens a service's own schema, on PostgreSQL or SQLite, and
// brings it up to date.
//
// Queries number their parameters ($1, $2) on both, so a store writes a query
// once wherever the two dialects agree.
//
// On PostgreSQL every connection goes to the primary. When another server takes
// its place, the connections to the former one are broken, even if it hangs.
package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"regexp"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

// Config says where the data is: in PostgreSQL if URL is set, else in SQLite
// files in DataDir.
type Config struct {
	// URL is a PostgreSQL connection string. It may hold a password, so it
	// must not be logged.
	URL     string
	DataDir string
	// Clock, if set, stands in for the host's under SQLite, as it must in a simulation.
	Clock func() time.Time
	// Log is told of a failover. Nil means the default logger.
	Log *slog.Logger
}

// Postgres returns the Config for a service that cannot run on SQLite.
func Postgres(url string) (Config, error) {
	if url == "" {
		return Config{}, errors.New("the database URL is empty")
	}
	return Config{URL: url}, nil
}

// DB is one schema, open and up to date.
type DB struct {
	// Read and Write are the same handle on PostgreSQL. On SQLite, Read refuses
	// changes and Write has a single connection: whoever uses Write while
	// holding one of its transactions or row sets waits for itself.
	Read, Write *sql.DB
	// Pool lies under Read and Write, for what only pgx can do. It is nil on
	// SQLite.
	Pool *pgxpool.Pool
	// hostClock is nil on PostgreSQL.
	hostClock func() time.Time
	// sqlitePath is the file, and writeTurn lets one write at a time ask for Write. Both are for SQLite only.
	sqlitePath string
	writeTurn  chan struct{}
	// reserved is set on a handle that Reserve has made.
	reserved bool
	// monitor is set only in the DB that Open returned for PostgreSQL.
	monitor *failoverMonitor
}

// schemaName admits what is safe as both an identifier and a file name.
var schemaName = regexp.MustCompile(`^[a-z][a-z0-9_]{0,62}$`)

// Open creates the schema if it is absent and applies the migrations that it
// lacks: goose SQL files, in the folders postgres and sqlite of migrations.
//
// Any number of nodes may open one PostgreSQL schema at once. A SQLite folder
// belongs to one process, and locking it is the caller's job.
//
// Open refuses with ErrReadOnly, ErrTransactionPooling, ErrNewerSchema, ErrFull
// or ErrUnwritable. No error shows the password.
func Open(ctx context.Context, cfg Config, schema string, migrations fs.FS) (db *DB, err error) {
	switch {
	case !schemaName.MatchString(schema):
		err = errors.New("a schema's name is lower-case letters, digits and underscores")
	case cfg.URL != "":
		db, err = openPostgres(ctx, cfg, schema, migrations)
	case cfg.DataDir != "":
		db, err = openSQLite(ctx, cfg, schema, migrations)
	default:
		err = errors.New("neither a database URL nor a data folder is set")
	}
	if err != nil {
		return nil, fmt.Errorf("open schema %q: %w", schema, Explain(err))
	}
	return db, nil
}

// Close closes every connection. It waits for those taken from Pool to be
// released.
func (db *DB) Close() error {
	if db.reserved && db.Pool == nil {
		return db.Read.Close() // The writer belongs to the handle that this was reserved from.
	}
	// The writer goes last, so that it folds SQLite's log into the main file.
	err := errors.Join(db.Read.Close(), db.Write.Close())
	if db.Pool != nil {
		db.Pool.Close()
	}
	if db.monitor != nil {
		db.monitor.close()
	}
	return err
}

// Now reads the clock that all nodes share: PostgreSQL's, or the host's for
// SQLite. The result is in UTC and whole microseconds, so it is unchanged by
// being stored.
func (db *DB) Now(ctx context.Context) (time.Time, error) {
	if db.Pool == nil {
		return db.hostClock().UTC().Truncate(time.Microsecond), nil
	}
	var now time.Time
	if err := db.Pool.QueryRow(ctx, `SELECT clock_timestamp()`).Scan(&now); err != nil {
		return time.Time{}, fmt.Errorf("read the database's clock: %w", err)
	}
	return now.UTC(), nil
}
