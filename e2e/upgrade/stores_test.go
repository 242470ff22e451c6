package upgrade_test

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
)

var schemas = []string{"scheduler", "admin"}

// notPortable matches what only psql or the latest PostgreSQL reads, and comments, which describe the server.
var notPortable = regexp.MustCompile(`(?m)^(--.*|\\(un)?restrict .*|SET transaction_timeout .*|)\n`)

func storeName(store database.Config) string {
	if store.URL != "" {
		return "postgres"
	}
	return "sqlite"
}

// save copies a store, whose server has ended, into a release's folder.
func save(t *testing.T, store database.Config, folder string) {
	t.Helper()
	if store.URL != "" {
		dump := exec.CommandContext(t.Context(), testserver.PostgresTool(t, "pg_dump"), "--dbname", store.URL, "--schema=scheduler", "--schema=admin", "--inserts", "--no-owner", "--no-privileges")
		dump.Stderr = os.Stderr
		pack(t, filepath.Join(folder, "postgres.sql.gz"), notPortable.ReplaceAll(harness.Must(dump.Output())(t), nil))
		return
	}
	for _, schema := range schemas {
		file := filepath.Join(store.DataDir, schema+".db")
		execute(t, store, schema, `PRAGMA wal_checkpoint(TRUNCATE)`)
		pack(t, filepath.Join(folder, schema+".db.gz"), harness.Must(os.ReadFile(file))(t))
	}
}

// restore fills an empty store from a release's folder.
func restore(t *testing.T, folder string, store database.Config) {
	t.Helper()
	if store.URL != "" {
		execute(t, store, "public", string(unpack(t, filepath.Join(folder, "postgres.sql.gz"))))
		return
	}
	for _, schema := range schemas {
		check(t, os.WriteFile(filepath.Join(store.DataDir, schema+".db"), unpack(t, filepath.Join(folder, schema+".db.gz")), 0o600))
	}
}

// execute goes past Hotaru, so that nothing is migrated before the server starts. It counts the rows that were changed.
func execute(t *testing.T, store database.Config, schema, statements string) (rows int64) {
	t.Helper()
	driver, source := "sqlite", filepath.Join(store.DataDir, schema+".db")
	if store.URL != "" {
		driver, source = "pgx", store.URL+"&search_path="+schema
	}
	db := harness.Must(sql.Open(driver, source))(t)
	defer db.Close()
	return harness.Must(harness.Must(db.ExecContext(t.Context(), statements))(t).RowsAffected())(t)
}

func pack(t *testing.T, file string, data []byte) {
	t.Helper()
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	harness.Must(writer.Write(data))(t)
	check(t, writer.Close())
	write(t, file, packed.Bytes())
}

func unpack(t *testing.T, file string) []byte {
	t.Helper()
	packed := bytes.NewReader(harness.Must(os.ReadFile(file))(t))
	return harness.Must(io.ReadAll(harness.Must(gzip.NewReader(packed))(t)))(t)
}

func write(t *testing.T, file string, data []byte) {
	t.Helper()
	check(t, os.WriteFile(file, data, 0o600))
}
