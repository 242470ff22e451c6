package upgrade_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
)

// migrationSums has a line for each migration in the checkout: its SHA-256, and its service, dialect and name.
func migrationSums(t *testing.T) string {
	t.Helper()
	const middle = "/internal/adapters/sqlstore/"
	var sums strings.Builder
	for _, file := range harness.Must(filepath.Glob("../../*-svc" + middle + "*/*.sql"))(t) {
		text := bytes.ReplaceAll(harness.Must(os.ReadFile(file))(t), []byte("\r\n"), []byte("\n"))
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(text), strings.NewReplacer("../../", "", middle, " ").Replace(filepath.ToSlash(file)))
	}
	if sums.Len() == 0 {
		t.Fatal("the migrations have moved")
	}
	return sums.String()
}

func TestReleasedMigrationsNeverChange(t *testing.T) {
	eachRelease(t, func(t *testing.T, folder string) {
		present := migrationSums(t)
		for released := range strings.Lines(string(harness.Must(os.ReadFile(filepath.Join(folder, "migrations.txt")))(t))) {
			if _, name, _ := strings.Cut(strings.TrimSpace(released), "  "); !strings.Contains(present, strings.TrimSpace(released)) {
				t.Errorf("%s is changed or gone, and no database that has run it will run it again; put it back, and add a migration", name)
			}
		}
	})
}

func TestDataOfALaterReleaseIsRefused(t *testing.T) {
	t.Parallel()
	for _, schema := range schemas {
		t.Run(schema, func(t *testing.T) {
			t.Parallel()
			testserver.Databases(t, func(t *testing.T, store database.Config) {
				restore(t, "testdata/0.1.0", store)
				execute(t, store, schema, `INSERT INTO goose_db_version (version_id, is_applied) VALUES (99999, true)`)
				_, server, _ := harness.Launch(t, nil, store)
				code := server.Wait()
				harness.Result{Code: code, Stderr: server.Output()}.Expect(t, false, schema, "newer than this build", "version 99999", "run a later release")
			})
		})
	}
}

func TestNothingIsMigratedUnderASchedulerOfTheFirstRelease(t *testing.T) {
	t.Parallel()
	store := database.Config{URL: testserver.PostgresURL(t)}
	restore(t, "testdata/0.1.0", store)
	execute(t, store, "scheduler", `INSERT INTO nodes VALUES ('old-1', 0, 1e18, true, false, 0, 0)`)
	_, server, _ := harness.Launch(t, nil, store)
	code := server.Wait()
	harness.Result{Code: code, Stderr: server.Output()}.Expect(t, false, "old-1 of an earlier release is still running")
}
