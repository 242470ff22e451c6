//go:build linux

// Package limits_test takes the shipped program to the limits of docs/reference/limits.md and past them. The
// figures are written out here, not imported, so that a change to one fails a test.
package limits_test

import (
	"errors"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

const (
	KiB = 1 << 10
	MiB = 1 << 20
	// quick is less than any timeout of Hotaru's that could end a wait instead.
	quick = 8 * time.Second
)

// prlimit returns a launcher. The program comes with util-linux.
func prlimit(t *testing.T, flags ...string) []string {
	t.Helper()
	return append([]string{harness.Must(exec.LookPath("prlimit"))(t)}, flags...)
}

// wantRefusal makes a call, which must quickly end in a problem with that status and cause.
func wantRefusal(t *testing.T, status int, cause string, call func() error) {
	t.Helper()
	began := time.Now()
	err := call()
	if !isRefusal(err, status, cause) {
		t.Errorf("want %d %q, got %#.500v", status, cause, err)
	}
	if took := time.Since(began); took > quick {
		t.Errorf("the refusal %q took %s", cause, took)
	}
}

func isRefusal(err error, status int, cause string) bool {
	problem, ok := errors.AsType[*api.Problem](err)
	return ok && problem.Status == status && strings.Contains(problem.Detail, cause)
}

func errorOf[T any](_ T, err error) error { return err }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
