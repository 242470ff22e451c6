package backup

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hotaru/hotaru/deployments/internal/atomicfile"
)

// unpreparedMarker outlasts a crash in PrepareIfBackup, since opening the store erases what showed it to be a backup.
const unpreparedMarker = "backup-unprepared"

// PrepareIfBackup calls prepare if dataDir, whose lock the caller holds, has stores that
// Take made and that no restore has prepared. It does so at each call until prepare succeeds.
func PrepareIfBackup(dataDir string, prepare func() error) error {
	marker := filepath.Join(dataDir, unpreparedMarker)
	if _, err := os.Lstat(marker); err != nil {
		isBackup, err := isUnopenedCopy(filepath.Join(dataDir, stores[0]))
		if err != nil || !isBackup {
			return err
		}
		if err := cmp.Or(os.WriteFile(marker, nil, 0o600), atomicfile.SyncFolder(dataDir)); err != nil {
			return err
		}
	}
	if err := prepare(); err != nil {
		return err
	}
	return cmp.Or(os.Remove(marker), atomicfile.SyncFolder(dataDir))
}

// isUnopenedCopy reads the journal mode from a store's header. Take writes stores with a rollback
// journal, and Hotaru turns each that it opens to WAL for good. Unlike a file beside the stores,
// this shows in the backups of every release, and when only the stores were copied back.
func isUnopenedCopy(path string) (bool, error) {
	const (
		magic = "SQLite format 3\x00"
		// The header's "file format write version", and its value outside WAL mode.
		versionOffset   = 18
		rollbackJournal = 1
	)
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer file.Close()
	var header [versionOffset + 1]byte
	_, err = io.ReadFull(file, header[:])
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return false, nil
	}
	return string(header[:len(magic)]) == magic && header[versionOffset] == rollbackJournal, err
}
