package database

import (
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/hotaru/hotaru/shared/domain/fault"
)

// These are faults, so that callers of the API are told the cause.
var (
	// ErrFull is wrapped by the error of a write that the database had no room for.
	ErrFull error = fault.New(fault.Unavailable, "database-disk-full", "the database's disk is full")
	// ErrUnwritable is wrapped by the error of any other write that the system refused. SQLite does not pass on why.
	ErrUnwritable error = fault.New(fault.Unavailable, "database-unwritable",
		"the database cannot write to its disk: a quota or a limit on the size of files is reached, or the disk is failing")
)

// postgresDiskFull is the SQLSTATE disk_full.
const postgresDiskFull = "53100"

// Explain adds ErrFull or ErrUnwritable to an error that means it. InTx and Exec do so themselves.
func Explain(err error) error {
	if server, ok := errors.AsType[*pgconn.PgError](err); ok && server.Code == postgresDiskFull {
		return fmt.Errorf("%w: %w", ErrFull, err)
	}
	if lite, ok := errors.AsType[*sqlite.Error](err); ok {
		switch lite.Code() {
		// The index of the log has a code of its own for being unable to grow.
		case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE:
			return fmt.Errorf("%w: %w", ErrFull, err)
		case sqlite3.SQLITE_IOERR_WRITE:
			return fmt.Errorf("%w: %w", ErrUnwritable, err)
		}
	}
	return err
}
