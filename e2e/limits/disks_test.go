//go:build linux

package limits_test

import (
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
)

// disk is a store that can be made to take no more.
type disk struct {
	store database.Config
	// The server needs launcher in order to see the data folder, which the test sees in view.
	launcher []string
	view     string
	// cause is what Hotaru is to say while it is full.
	cause      string
	fill, free func(server *harness.Process)
}

// limitedFiles needs no privilege. A restart lifts its limit.
func limitedFiles(t *testing.T) disk {
	limit := func(bytes string) func(*harness.Process) {
		return func(server *harness.Process) {
			argv := prlimit(t, "--pid", fmt.Sprint(server.PID()), "--fsize="+bytes+":")
			check(t, exec.CommandContext(t.Context(), argv[0], argv[1:]...).Run())
		}
	}
	folder := t.TempDir()
	// The server's output is a file too, and needs some room.
	return disk{store: database.Config{DataDir: folder}, view: folder, cause: "a quota or a limit on the size of files is reached", fill: limit("60001"), free: limit("unlimited")}
}

// ownMounts starts a program in namespaces in which any user may mount.
var ownMounts = []string{"unshare", "--user", "--map-root-user", "--mount"}

func canMount(t *testing.T) error {
	return exec.CommandContext(t.Context(), ownMounts[0], slices.Concat(ownMounts[1:], []string{"mount", "-t", "tmpfs", "tmpfs", t.TempDir()})...).Run()
}

// smallFileSystem really runs out of space. An idle process holds it, so that it outlasts the server.
func smallFileSystem(t *testing.T) disk {
	folder := t.TempDir()
	holder := harness.Start(t, "tmpfs", nil, slices.Concat(ownMounts, []string{"sh", "-c", `mount -t tmpfs -o size=32m,mode=700 tmpfs "$0" && echo ready && exec sleep 3600`, folder})...)
	harness.AwaitThat(t, "the file system is mounted", func() bool { return strings.Contains(holder.Output(), "ready") })
	view := fmt.Sprintf("/proc/%d/root%s", holder.PID(), folder)
	ballast := filepath.Join(view, "ballast")
	return disk{
		launcher: []string{"nsenter", "--target", fmt.Sprint(holder.PID()), "--user", "--mount", "--preserve-credentials"},
		store:    database.Config{DataDir: folder}, view: view, cause: "the database's disk is full",
		fill: func(*harness.Process) {
			file := harness.Must(os.Create(ballast))(t)
			defer file.Close()
			if _, err := io.CopyN(file, endless(0), 33*MiB); !errors.Is(err, syscall.ENOSPC) {
				t.Fatalf("filling the file system ended with %v", err)
			}
		},
		free: func(*harness.Process) { check(t, os.Remove(ballast)) },
	}
}

// tablesThatCannotGrow acts out PostgreSQL on a full disk: tables that need a new
// page give its error, while leases and requests fit in the pages that they have.
func tablesThatCannotGrow(t *testing.T) disk {
	url := testserver.PostgresURL(t)
	run := func(statements ...string) func(*harness.Process) {
		return func(*harness.Process) {
			db := harness.Must(sql.Open("pgx", url))(t)
			defer db.Close()
			// Each locks one table by itself, so none can deadlock with a commit.
			for _, statement := range statements {
				harness.Must(db.ExecContext(t.Context(), statement))(t)
			}
		}
	}
	const refuse = `CREATE OR REPLACE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN %s; END $$`
	fill := []string{fmt.Sprintf(refuse, "RAISE disk_full")}
	for _, table := range []string{"admin.integration_keys", "scheduler.unfinished", "scheduler.history"} {
		fill = append(fill, `CREATE TRIGGER refuse BEFORE INSERT ON `+table+` FOR EACH ROW EXECUTE FUNCTION refuse()`)
	}
	return disk{store: database.Config{URL: url}, cause: "the database's disk is full", fill: run(fill...), free: run(fmt.Sprintf(refuse, "RETURN NEW"))}
}
