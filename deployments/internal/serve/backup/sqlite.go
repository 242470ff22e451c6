package backup

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/hotaru/hotaru/deployments/internal/atomicfile"

	_ "modernc.org/sqlite" // registers the driver "sqlite"
)

// pageBytes is SQLite's default, which the stores keep.
const pageBytes = 4096

func copyStores(ctx context.Context, from, to, mode string) (bytes int64, err error) {
	for _, name := range stores {
		size, err := copyStore(ctx, filepath.Join(from, name), filepath.Join(to, name), mode)
		if err != nil {
			return 0, fmt.Errorf("copy %s: %w", filepath.Join(from, name), cmp.Or(ctx.Err(), err))
		}
		bytes += size
	}
	return bytes, atomicfile.SyncFolder(to)
}

func copyStore(ctx context.Context, from, to, mode string) (int64, error) {
	// SQLite would read a relative path that starts with "file:" as a URI.
	to, err := filepath.Abs(to)
	if err != nil {
		return 0, err
	}
	// SQLite would take the end of a page that was cut off for zeros.
	if info, err := os.Stat(from); err != nil {
		return 0, err
	} else if mode == "ro" && info.Size()%pageBytes != 0 {
		return 0, fmt.Errorf("it %w: it ends within a page", ErrDamaged)
	}
	// The file is created here, since SQLite would let every user read one that it created.
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	if err := withDatabase(from, mode, func(db *sql.DB) error {
		_, err := db.ExecContext(ctx, `VACUUM INTO $1`, to)
		return err
	}); err != nil {
		return 0, err
	}
	if err := withDatabase(to, "ro", func(db *sql.DB) error { return verify(ctx, db) }); err != nil {
		return 0, err
	}
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), file.Sync()
}

func verify(ctx context.Context, db *sql.DB) error {
	var result string
	var tables int
	if err := cmp.Or(
		db.QueryRowContext(ctx, `PRAGMA quick_check(1)`).Scan(&result),
		db.QueryRowContext(ctx, `SELECT count(*) FROM sqlite_schema`).Scan(&tables),
	); err != nil {
		return err
	}
	if tables == 0 {
		return fmt.Errorf("it %w: it has no table", ErrDamaged)
	}
	if result != "ok" {
		return fmt.Errorf("it %w: %s", ErrDamaged, result)
	}
	return nil
}

// withDatabase opens an existing store for use. In the mode rw it leaves no journal beside a store that is not in use.
func withDatabase(path, mode string, use func(*sql.DB) error) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	uri := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: "_pragma=busy_timeout(10000)&mode=" + mode,
	}
	db, err := sql.Open("sqlite", uri.String())
	if err != nil {
		return err
	}
	return errors.Join(use(db), db.Close())
}
