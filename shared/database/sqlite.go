package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/pressly/goose/v3"
)

const (
	// synchronous(FULL) is what makes a commit survive a power cut in WAL mode.
	// On macOS that takes fullfsync too, since its fsync leaves data in the drive's cache.
	// An immediate transaction takes the write lock first, so it cannot fail
	// halfway for want of it. Foreign keys are checked, as in PostgreSQL.
	writerOptions = "_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)" +
		"&_pragma=fullfsync(1)&_pragma=foreign_keys(1)&_txlock=immediate"
	readerOptions = "_pragma=busy_timeout(10000)&_pragma=query_only(1)"

	sqliteReaders = 4
)

func openSQLite(ctx context.Context, cfg Config, schema string, migrations fs.FS) (*DB, error) {
	path, err := filepath.Abs(filepath.Join(cfg.DataDir, schema+".db"))
	if err != nil {
		return nil, err
	}
	if err := createPrivateFile(path); err != nil {
		return nil, err
	}
	write, err := sqliteHandle(path, writerOptions, 1)
	if err != nil {
		return nil, err
	}
	if err := migrate(ctx, write, goose.DialectSQLite3, migrations, "sqlite"); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), write.Close())
	}
	read, err := sqliteHandle(path, readerOptions, sqliteReaders)
	if err != nil {
		return nil, errors.Join(err, write.Close())
	}
	if cfg.Clock == nil {
		cfg.Clock = time.Now
	}
	return &DB{Read: read, Write: write, hostClock: cfg.Clock, sqlitePath: path, writeTurn: make(chan struct{}, 1)}, nil
}

// createPrivateFile gets there before SQLite, which would let every user read
// the file. The log and its index copy the mode. A file that exists is not
// opened: closing it would drop any POSIX lock that this process has on it.
func createPrivateFile(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

func sqliteHandle(path, options string, connections int) (*sql.DB, error) {
	// A URI escapes ?, # and % in the path. A Windows drive needs a slash first.
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options}
	db, err := sql.Open("sqlite", uri.String())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return db, nil
}
