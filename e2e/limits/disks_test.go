//go:build linux

package limits_test

import (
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
)

// disk is a data folder that can be made to take no more.
type disk struct {
	// The server, if launcher starts it, finds the data in folder. The test finds it in view.
	launcher     []string
	folder, view string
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
	return disk{folder: folder, view: folder, cause: "a quota or a limit on the size of files is reached", fill: limit("60001"), free: limit("unlimited")}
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
		folder:   folder, view: view, cause: "the database's disk is full",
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
