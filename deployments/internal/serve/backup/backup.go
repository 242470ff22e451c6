// Package backup copies the SQLite stores of a data folder out, and back in. A backup appears whole or
// not at all, and a restore that was cut short leaves a marker that stops a server from starting.
package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hotaru/hotaru/deployments/internal/atomicfile"
)

// stores are the files of a data folder, and of a backup.
var stores = []string{"scheduler.db", "admin.db"}

var (
	// ErrNoStores is returned for a folder that is neither a data folder nor a backup.
	ErrNoStores = errors.New("holds no data of Hotaru")
	// ErrExists is returned when a backup would replace something.
	ErrExists = errors.New("already exists")
)

// Check returns ErrNoStores unless folder has every store, and ErrHalfRestored if they may not belong together.
func Check(folder string) error { return cmp.Or(CheckFinished(folder), checkStores(folder)) }

func checkStores(folder string) error {
	for _, name := range stores {
		switch info, err := os.Stat(filepath.Join(folder, name)); {
		case errors.Is(err, fs.ErrPermission):
			return err
		case err != nil || info.Size() == 0:
			return fmt.Errorf("%s %w: it lacks %s", folder, ErrNoStores, name)
		}
	}
	return nil
}

// Take copies the stores of dataDir, which may be in use, into the new folder
// target, and returns their size. Each is copied as of one instant. The folder
// appears whole, checked and on disk, or not at all.
func Take(ctx context.Context, dataDir, target string) (bytes int64, err error) {
	if err := Check(dataDir); err != nil {
		return 0, err
	}
	target = filepath.Clean(target)
	if _, err := os.Lstat(target); err == nil {
		return 0, fmt.Errorf("%s %w", target, ErrExists)
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return 0, err
	}
	staging, err := os.MkdirTemp(filepath.Dir(target), ".partial-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(staging)
	bytes, err = copyStores(ctx, dataDir, staging, "rw")
	if err != nil {
		return 0, err
	}
	if err := writeSums(staging); err != nil {
		return 0, err
	}
	if err := os.Rename(staging, target); err != nil {
		return 0, err
	}
	return bytes, atomicfile.SyncFolder(filepath.Dir(target))
}
