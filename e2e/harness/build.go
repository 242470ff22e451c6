// Package harness runs Hotaru's real programs for black-box tests.
package harness

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// The programs, by package.
const (
	HotaruProgram    = "deployments/cmd/hotaru"
	SchedulerProgram = "scheduler-svc/cmd/scheduler-svc"
	GatewayProgram   = "gateway-svc/cmd/gateway-svc"
	AdminProgram     = "admin-svc/cmd/admin-svc"
	RecorderProgram  = "e2e/cmd/recorder"
)

// BuildFolder outlasts the tests, since go build does not link a program that is up to date.
const BuildFolder = "bin/test"

// RunVariable names the run that a test binary is part of. Without it, the binary is a run of its own.
const RunVariable = "HOTARU_TEST_RUN"

var thisRun = cmp.Or(os.Getenv(RunVariable), rand.Text())

// RaceFlags builds with the race detector, but leaves some libraries as fast as they are shipped. SQLite's
// engine keeps its memory outside Go's heap, where the detector sees no race, and Argon2 shares none.
// The Go driver above that engine is watched.
var RaceFlags = []string{
	"-race",
	"-trimpath", // so that every clone finds the same packages in Go's cache
	"-gcflags=modernc.org/sqlite/lib=-race=false",
	"-gcflags=modernc.org/libc/...=-race=false",
	"-gcflags=modernc.org/memory=-race=false",
	"-gcflags=golang.org/x/crypto/argon2=-race=false",
}

var workspace = sync.OnceValues(func() ([]byte, error) { return exec.Command("go", "env", "GOWORK").Output() })

// Root returns the folder of the checkout.
func Root(t testing.TB) string {
	t.Helper()
	return filepath.Dir(strings.TrimSpace(string(Must(workspace())(t))))
}

// Program builds a main package and returns the program's path. It has the race detector if the test has.
func Program(t testing.TB, pkg string) string {
	t.Helper()
	if info, _ := debug.ReadBuildInfo(); !slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return PlainProgram(t, pkg)
	}
	return goBuild(t, "race", pkg, nil, RaceFlags...)
}

// PlainProgram is Program as it is shipped, without the race detector. That suits a
// short command, and a test of speed or memory.
func PlainProgram(t testing.TB, pkg string) string {
	t.Helper()
	return goBuild(t, "plain", pkg, []string{"CGO_ENABLED=0"}, "-trimpath")
}

func goBuild(t testing.TB, kind, pkg string, env []string, flags ...string) string {
	t.Helper()
	if testing.Short() {
		t.Skip("builds and runs the real programs, and -short is set")
	}
	program := filepath.Join(Root(t), BuildFolder, kind, pkg, path.Base(pkg))
	cmd := exec.Command("go", slices.Concat([]string{"build", "-ldflags=-s -w", "-o", program}, flags, []string{"./" + pkg})...)
	cmd.Dir, cmd.Env = Root(t), append(os.Environ(), env...)
	buildOnce(t, program, cmd)
	return program
}

// buildOnce runs a command, unless some test of this run has done so already.
// Commands that name the same turn never overlap, even in different test binaries.
func buildOnce(t testing.TB, turn string, cmd *exec.Cmd) {
	t.Helper()
	notes := filepath.Join(Root(t), BuildFolder, "notes")
	if err := os.MkdirAll(notes, 0o755); err != nil {
		t.Fatal(err)
	}
	note := func(about string) string {
		return filepath.Join(notes, fmt.Sprintf("%.8x", sha256.Sum256([]byte(about))))
	}
	lastRun := note(cmd.Dir + " " + cmd.String())
	done := func() bool {
		run, _ := os.ReadFile(lastRun) // With no note, it has never been run.
		return string(run) == thisRun
	}
	if done() {
		return
	}
	lock := flock.New(note(turn))
	if err := lock.Lock(); err != nil {
		t.Fatal(err)
	}
	defer lock.Close()
	if done() {
		return
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s in %s: %v\n%s", cmd, cmd.Dir, err, tail(string(output)))
	}
	if err := os.WriteFile(lastRun, []byte(thisRun), 0o644); err != nil {
		t.Fatal(err)
	}
}
