package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/hotaru/hotaru/deployments/internal/atomicfile"
)

const unfinishedMarker = "restore-unfinished"

// ErrHalfRestored is returned for a data folder in which a restore was cut short.
var ErrHalfRestored = errors.New("holds a restore that was cut short; run `hotaru restore` on the backup again")

// Restore puts the stores of a backup into dataDir, whose lock the caller holds.
// They get there only after prepare has succeeded on a copy of them, so no crash
// leaves them unprepared. What was there is kept in the folder that it returns, if any.
func Restore(ctx context.Context, source, dataDir string, prepare func(folder string) error) (kept string, err error) {
	if err := Check(source); err != nil {
		return "", err
	}
	if err := checkSums(source); err != nil {
		return "", err
	}
	staging, err := os.MkdirTemp(dataDir, ".partial-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(staging)
	if _, err := copyStores(ctx, source, staging, "ro"); err != nil {
		return "", err
	}
	if err := prepare(staging); err != nil {
		return "", err
	}
	if len(filesOf(dataDir)) > 0 {
		kept, err = os.MkdirTemp(dataDir, "replaced-"+time.Now().UTC().Format("20060102T150405Z")+"-")
		if err != nil {
			return "", err
		}
	}
	return kept, swap(dataDir, staging, kept)
}

// swap takes several renames. The marker file outlasts a crash or a failure between them, after
// which a server would start on a mix of old and new, or create an empty store.
func swap(dataDir, staging, kept string) error {
	marker := filepath.Join(dataDir, unfinishedMarker)
	if err := cmp.Or(os.WriteFile(marker, nil, 0o600), atomicfile.SyncFolder(dataDir)); err != nil {
		return err
	}
	if kept != "" {
		if err := move(dataDir, kept); err != nil {
			return fmt.Errorf("move the former data to %s: %w", kept, err)
		}
	}
	if err := cmp.Or(move(staging, dataDir), checkStores(dataDir)); err != nil {
		return fmt.Errorf("move the restored data into place: %w", err)
	}
	return cmp.Or(os.Remove(marker), atomicfile.SyncFolder(dataDir))
}

// CheckFinished returns ErrHalfRestored for a folder in which a restore was cut short.
func CheckFinished(folder string) error {
	if _, err := os.Lstat(filepath.Join(folder, unfinishedMarker)); err == nil {
		return fmt.Errorf("%s %w", folder, ErrHalfRestored)
	}
	return nil
}

// filesOf includes the journals of the stores: one that stayed behind would be replayed into another store.
func filesOf(folder string) (names []string) {
	for _, store := range stores {
		for _, suffix := range []string{"", "-wal", "-shm", "-journal"} {
			if _, err := os.Lstat(filepath.Join(folder, store+suffix)); err == nil {
				names = append(names, store+suffix)
			}
		}
	}
	return names
}

func move(from, to string) error {
	for _, name := range filesOf(from) {
		if err := os.Rename(filepath.Join(from, name), filepath.Join(to, name)); err != nil {
			return err
		}
	}
	return errors.Join(atomicfile.SyncFolder(to), atomicfile.SyncFolder(from))
}
