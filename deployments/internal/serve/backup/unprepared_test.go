package backup_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/hotaru/hotaru/deployments/internal/serve/backup"
)

func TestABackupIsPreparedUntilThatHasSucceededOnce(t *testing.T) {
	saved := filepath.Join(t.TempDir(), "b")
	_, err := backup.Take(t.Context(), liveFolder(t, "one"), saved)
	must(t, err)
	must(t, os.Remove(filepath.Join(saved, "SHA256SUMS")))

	crash, calls := errors.New("crash"), 0
	for _, outcome := range []error{crash, nil, nil} {
		err := backup.PrepareIfBackup(saved, func() error {
			calls++
			_, err := open(t, filepath.Join(saved, "scheduler.db")).Exec(`PRAGMA journal_mode = WAL`)
			return errors.Join(err, outcome)
		})
		if !errors.Is(err, outcome) {
			t.Fatalf("got %v, want %v", err, outcome)
		}
	}
	if calls != 2 {
		t.Errorf("it was prepared %d times, want 2", calls)
	}
}

func TestOtherFoldersAreNotTakenForBackups(t *testing.T) {
	used, firstStart := liveFolder(t, "one"), t.TempDir()
	// A backup that was prepared in place keeps this file.
	must(t, os.WriteFile(filepath.Join(used, "SHA256SUMS"), nil, 0o600))
	must(t, os.WriteFile(filepath.Join(firstStart, "scheduler.db"), nil, 0o600))
	for name, folder := range map[string]string{"new": t.TempDir(), "used": used, "cut short at its first start": firstStart} {
		if err := backup.PrepareIfBackup(folder, func() error { return errors.New("it was prepared") }); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
