package backup_test

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/deployments/internal/serve/backup"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, path string) *sql.DB {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	must(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

// liveFolder returns stores that are still open, with their one row only in the log.
func liveFolder(t testing.TB, text string) string {
	t.Helper()
	folder := t.TempDir()
	for _, name := range []string{"scheduler.db", "admin.db"} {
		_, err := open(t, filepath.Join(folder, name)).Exec(`PRAGMA journal_mode = WAL; CREATE TABLE t (text); INSERT INTO t VALUES ('` + text + `')`)
		must(t, err)
	}
	return folder
}

func expectText(t *testing.T, folder, want string) {
	t.Helper()
	var got string
	if err := open(t, filepath.Join(folder, "scheduler.db")).QueryRow(`SELECT text FROM t`).Scan(&got); err != nil || got != want {
		t.Errorf("%s has %q, %v; want %q", folder, got, err, want)
	}
}

func expectFiles(t *testing.T, folder string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(folder)
	must(t, err)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
		if info, _ := entry.Info(); runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %s", entry.Name(), info.Mode())
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s holds %v, want %v", folder, got, want)
	}
}

func TestABackupIsPrivateAndHasWhatIsOnlyInTheLog(t *testing.T) {
	live, parent := liveFolder(t, "one"), t.TempDir()
	target := filepath.Join(parent, "it's #1")
	_, err := backup.Take(t.Context(), live, target)
	must(t, err)
	expectFiles(t, parent, "it's #1")
	expectFiles(t, target, "SHA256SUMS", "admin.db", "scheduler.db")
	expectText(t, target, "one")
	if _, err := backup.Take(t.Context(), live, target); !errors.Is(err, backup.ErrExists) {
		t.Errorf("a second backup to the same place: %v", err)
	}
}

func TestABackupThatFailsLeavesNothing(t *testing.T) {
	damaged, parent := t.TempDir(), t.TempDir()
	_, err := open(t, filepath.Join(damaged, "scheduler.db")).Exec(`CREATE TABLE t (text)`)
	must(t, err)
	if _, err := backup.Take(t.Context(), damaged, filepath.Join(parent, "b")); !errors.Is(err, backup.ErrNoStores) {
		t.Errorf("with one store missing: %v", err)
	}
	must(t, os.WriteFile(filepath.Join(damaged, "admin.db"), []byte("this is not a database"), 0o600))
	if _, err := backup.Take(t.Context(), damaged, filepath.Join(parent, "b")); err == nil {
		t.Error("a damaged store was copied")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := backup.Take(ctx, liveFolder(t, "one"), filepath.Join(parent, "b")); !errors.Is(err, context.Canceled) {
		t.Errorf("when interrupted: %v", err)
	}
	expectFiles(t, parent)
}

func TestARestoreKeepsWhatItReplacesAndChangesNothingUnlessPrepared(t *testing.T) {
	saved, crashed := filepath.Join(t.TempDir(), "b"), filepath.Join(t.TempDir(), "data")
	_, err := backup.Take(t.Context(), liveFolder(t, "old"), saved)
	must(t, err)
	must(t, os.CopyFS(crashed, os.DirFS(liveFolder(t, "new"))))

	empty, refusal := t.TempDir(), errors.New("refused")
	if _, err := backup.Restore(t.Context(), saved, empty, func(string) error { return refusal }); !errors.Is(err, refusal) {
		t.Errorf("got %v", err)
	}
	expectFiles(t, empty)

	kept, err := backup.Restore(t.Context(), saved, crashed, func(string) error { return nil })
	must(t, err)
	expectFiles(t, crashed, "admin.db", filepath.Base(kept), "scheduler.db")
	expectText(t, crashed, "old")
	expectText(t, kept, "new")
	expectFiles(t, saved, "SHA256SUMS", "admin.db", "scheduler.db")
}

func TestARestoreThatIsCutShortIsNotTakenForDataUntilItIsRepeated(t *testing.T) {
	saved, data := filepath.Join(t.TempDir(), "b"), filepath.Join(t.TempDir(), "data")
	_, err := backup.Take(t.Context(), liveFolder(t, "old"), saved)
	must(t, err)
	must(t, os.CopyFS(data, os.DirFS(liveFolder(t, "new"))))

	kept, err := backup.Restore(t.Context(), saved, data, func(staging string) error { return os.Remove(filepath.Join(staging, "admin.db")) })
	if err == nil || !errors.Is(backup.Check(data), backup.ErrHalfRestored) {
		t.Fatalf("with one store in place: %v, and then %v", err, backup.Check(data))
	}
	expectText(t, kept, "new")
	_, err = backup.Restore(t.Context(), saved, data, func(string) error { return nil })
	must(t, errors.Join(err, backup.Check(data)))
	expectText(t, data, "old")
}

// A store is overwritten at some place and cut off. With its sums, a backup is restored only if that
// changed nothing; without, only if it is sound. A refusal names the store, and leaves nothing behind.
func FuzzADamagedBackupIsRefused(f *testing.F) {
	saved := filepath.Join(f.TempDir(), "b")
	_, err := backup.Take(f.Context(), liveFolder(f, "old"), saved)
	must(f, err)
	whole, err := os.ReadFile(filepath.Join(saved, "scheduler.db"))
	must(f, err)
	for _, summed := range []bool{true, false} {
		f.Add(uint16(0), []byte{}, uint16(0), summed)
		f.Add(uint16(len(whole)-3), []byte("new"), uint16(0), summed)
		f.Add(uint16(100), []byte{0xff}, uint16(0), summed)
		for _, cut := range []int{2, 4096, len(whole) - 1} {
			f.Add(uint16(0), []byte{}, uint16(cut), summed)
		}
	}
	f.Fuzz(func(t *testing.T, at uint16, patch []byte, cut uint16, summed bool) {
		store := slices.Clone(whole)
		copy(store[int(at)%len(store):], patch)
		store = store[:len(store)-int(cut)%len(store)]
		source, data := t.TempDir(), t.TempDir()
		must(t, os.CopyFS(source, os.DirFS(saved)))
		must(t, os.WriteFile(filepath.Join(source, "scheduler.db"), store, 0o600))
		if !summed {
			must(t, os.Remove(filepath.Join(source, "SHA256SUMS")))
		}

		_, err := backup.Restore(t.Context(), source, data, func(string) error { return nil })
		switch intact := slices.Equal(store, whole); {
		case intact:
			must(t, err)
			expectText(t, data, "old")
		case err != nil:
			if !strings.Contains(err.Error(), filepath.Join(source, "scheduler.db")) {
				t.Errorf("the error does not name the store: %v", err)
			}
			expectFiles(t, data)
		case summed || len(store) < len(whole) && len(patch) == 0:
			t.Error("it was restored")
		default:
			var result string
			if err := open(t, filepath.Join(data, "scheduler.db")).QueryRow(`PRAGMA integrity_check`).Scan(&result); err != nil || result != "ok" {
				t.Errorf("it was restored as %q, %v", result, err)
			}
		}
	})
}
