//go:build unix

package cli_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/deployments/internal/cli"
)

const asCommand = "HOTARU_TEST_AS_COMMAND"

// TestMain lets the test program stand in for hotaru, since a limit on files holds for a whole process.
func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: room, Max: room}); err != nil {
			panic(err)
		}
		os.Exit(cli.Run(context.Background(), os.Args[1:], cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
	}
	m.Run()
}

// room is how large a file can grow in runCramped.
const room = 64 << 10

func runCramped(t *testing.T, stdout io.Writer, args ...string) outcome {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), asCommand+"=1"), stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return outcome{code: cmd.ProcessState.ExitCode(), stderr: stderr.String()}
}

// contents has the mode and the text of all that is below folder, by path.
func contents(t *testing.T, folder string) map[string]string {
	t.Helper()
	all := map[string]string{}
	must(t, filepath.Walk(folder, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			text, _ := os.ReadFile(path) // A folder has none.
			all[path] = info.Mode().String() + " " + string(text)
		}
		return err
	}))
	return all
}

func expectUnchanged(t *testing.T, folder string, before map[string]string) {
	t.Helper()
	if after := contents(t, folder); !maps.Equal(after, before) {
		t.Errorf("the folder has changed: %.40q", after)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAFullDiskLeavesNoPartOfAJobFileAndKeepsTheEarlierOne(t *testing.T) {
	serve(t, routes{"GET /jobs": page(api.Job{Job: spec.Job{ID: "a", Runbook: strings.Repeat("step\n", room/4)}}), "GET /calendars": page[spec.Calendar]()})
	var entries strings.Builder
	for i := range 180 {
		fmt.Fprintf(&entries, "MAILTO=%d%s@example.com\n@daily work\n", i, strings.Repeat("x", 230))
	}
	importing := []string{"import", "crontab", writeFile(t, "crontab", entries.String()), "--zone=UTC"}
	for _, args := range [][]string{{"export", "-o"}, {"export", "--json", "-o"}, slices.Concat(importing, []string{"-o"}),
		slices.Concat(importing, []string{"--mail-script"})} {
		earlier := writeFile(t, "jobs.yaml", jobLines(1))
		before := contents(t, filepath.Dir(earlier))
		runCramped(t, nil, append(args, earlier)...).expect(t, 1, "write "+earlier+": file too large")
		expectUnchanged(t, filepath.Dir(earlier), before)
	}
	for _, args := range [][]string{{"export"}, importing} {
		earlier := writeFile(t, "jobs.yaml", "# appended to\n")
		before := contents(t, filepath.Dir(earlier))
		redirected, err := os.OpenFile(earlier, os.O_WRONLY|os.O_APPEND, 0)
		must(t, err)
		runCramped(t, redirected, args...).expect(t, 1, "write the output", "file too large")
		must(t, redirected.Close())
		expectUnchanged(t, filepath.Dir(earlier), before)
	}
}

func TestAnOutputFileIsReplacedThroughItsLinkAndKeepsItsMode(t *testing.T) {
	serve(t, routes{"GET /jobs": page(api.Job{Job: spec.Job{ID: "a"}}), "GET /calendars": page[spec.Calendar]()})
	earlier := writeFile(t, "jobs.yaml", "old")
	folder := filepath.Dir(earlier)
	link, fresh := filepath.Join(folder, "link"), filepath.Join(folder, "new.yaml")
	must(t, errors.Join(os.Chmod(earlier, 0o640), os.Symlink(earlier, link)))
	run("export", "-o", link).expect(t, 0)
	run("export", "-o", fresh).expect(t, 0)
	if got, want := contents(t, folder), run("export").stdout; got[earlier] != "-rw-r----- "+want || got[fresh] != "-rw------- "+want || len(got) != 4 {
		t.Errorf("got %q", got)
	}
	run("export", "-o", "").expect(t, 2, "--output is empty")
}

func TestAFullDiskLeavesNoPartOfABackupOrARestore(t *testing.T) {
	serve(t, nil)
	root := t.TempDir()
	data, earlier := filepath.Join(root, "data"), filepath.Join(root, "earlier")
	t.Setenv("HOTARU_DATA_DIR", data)
	must(t, errors.Join(os.Mkdir(data, 0o700), os.WriteFile(filepath.Join(data, "lock"), nil, 0o600)))
	// The first store fits, and the second does not.
	for name, size := range map[string]int{"scheduler.db": 1, "admin.db": 2 * room} {
		db, err := sql.Open("sqlite", filepath.Join(data, name))
		must(t, err)
		_, err = db.Exec(`CREATE TABLE t AS SELECT randomblob($1) AS filling`, size)
		must(t, errors.Join(err, db.Close()))
	}
	run("backup", earlier).expect(t, 0)
	before := contents(t, root)
	runCramped(t, nil, "backup", filepath.Join(root, "later")).expect(t, 1, "admin.db", "disk")
	runCramped(t, nil, "restore", earlier).expect(t, 1, "admin.db", "disk")
	expectUnchanged(t, root, before)
}
