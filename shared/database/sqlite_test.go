package database_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/shared/database"
)

func TestSQLiteFilesArePrivateInAFolderOfAnyName(t *testing.T) {
	t.Chdir(t.TempDir())
	const dir = "数据 a?b=c#d%41&'/nested"
	open(t, database.Config{DataDir: dir}, "billing", createBills)

	for _, name := range []string{"billing.db", "billing.db-wal", "billing.db-shm"} {
		info, err := os.Stat(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		if info.Mode() != 0o600 {
			t.Errorf("%s has mode %v, want 0600", name, info.Mode())
		}
	}
}

func TestSQLiteIsDurable(t *testing.T) {
	const full = 2
	db := open(t, database.Config{DataDir: t.TempDir()}, "billing", createBills)
	wantValue(t, db.Write, "wal", `PRAGMA journal_mode`)
	wantValue(t, db.Write, full, `PRAGMA synchronous`)
	wantValue(t, db.Write, 1, `PRAGMA fullfsync`)
}

func TestSQLiteReadersCannotWrite(t *testing.T) {
	db := open(t, database.Config{DataDir: t.TempDir()}, "billing", createBills)
	if _, err := db.Read.ExecContext(t.Context(), insertBill); err == nil {
		t.Error("Read accepted an insert")
	}
}

func TestASQLiteTransactionHoldsOffWritersFromItsStartButNotReaders(t *testing.T) {
	cfg := database.Config{DataDir: t.TempDir()}
	db, other := open(t, cfg, "billing", createBills), open(t, cfg, "billing", createBills)
	exec(t, other.Write, `PRAGMA busy_timeout = 0`)

	err := db.InTx(t.Context(), func(*sql.Tx) error {
		wantValue(t, db.Read, 0, countBills)
		_, err := other.Write.ExecContext(t.Context(), insertBill)
		return err
	})
	if err == nil || !strings.Contains(err.Error(), "SQLITE_BUSY") {
		t.Errorf("the other writer got %v, want SQLITE_BUSY", err)
	}
}

func TestOpenNamesADamagedSQLiteFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "billing.db")
	if err := os.WriteFile(path, []byte(strings.Repeat("not a database", 100)), 0o600); err != nil {
		t.Fatal(err)
	}
	_ = refusal(t, database.Config{DataDir: dir}, path, createBills)
}
