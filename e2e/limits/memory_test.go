//go:build linux

package limits_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"testing"

	"github.com/prometheus/procfs"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/executor"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/database"
)

// memoryCap bounds all that the server maps for writing: its heap, stacks and SQLite's pages.
const memoryCap = 1024 * MiB

func launchCapped(t *testing.T, bytes int) (*harness.Hotaru, *harness.Process, string) {
	// Each thread has a stack, so the number of processors is fixed too.
	return harness.Launch(t, prlimit(t, fmt.Sprint("--data=", bytes), "--core=0"), database.Config{DataDir: t.TempDir()}, "GOMAXPROCS=2", "HOTARU_SHARDS=2")
}

func TestAServerThatNeedsMoreThanItsCapDies(t *testing.T) {
	t.Parallel()
	_, server, _ := launchCapped(t, 80*MiB)
	// Go's runtime mostly says that it is out of memory, but its collector can crash on a refused mapping instead.
	if code, output := server.Wait(), server.Output(); code == 0 || !regexp.MustCompile(`out of memory|cannot allocate memory|SIGSEGV|fatal error:|pthread_create failed`).MatchString(output) {
		t.Errorf("the server ended with %d, and not for want of memory: %.500s", code, output)
	}
}

// One server takes every case in turn, so whatever one leaves behind weighs on the next.
func TestPastEachLimitComesARefusalAndJobsGoOn(t *testing.T) {
	t.Parallel()
	h, server, url := launchCapped(t, memoryCap)
	h.LogIn(url)
	process := harness.Must(procfs.NewProc(server.PID()))(t)
	if limit := harness.Must(process.Limits())(t).DataSize; limit != memoryCap {
		t.Fatalf("the server's cap is %d", limit)
	}
	h.RunExecutor("billing", 1, h.Key, work)
	h.Apply(billingJob("ordinary"))

	for _, c := range []struct {
		name string
		run  func(*testing.T, *harness.Hotaru)
	}{
		{"frame", testFrame},
		{"registration", testRegistration},
		{"connections that have not registered", testStrangers},
		{"body", testBody},
		{"bodies at once", testBodiesAtOnce},
		{"lists in a body", testLists},
		{"parameters", testParameters},
		{"items", testItems},
		{"attempts", testAttempts},
		{"log", testLog},
		{"wrong passwords", testWrongPasswords},
		{"logins at once", testLoginsAtOnce},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.run(t, h.During(t))
			runOrdinaryJob(h.During(t))
			// Linux lets the mapping that crosses the cap through, if its addresses were reserved before.
			status := harness.Must(process.NewStatus())(t)
			t.Logf("%d MiB are mapped, and at most %d MiB have been resident", status.VmData/MiB, status.VmHWM/MiB)
			if status.VmData > memoryCap {
				t.Error("that is over the cap")
			}
		})
	}
}

func billingJob(id string) spec.Job { return spec.Job{ID: id, Executor: "billing", Handler: "work"} }

func runOrdinaryJob(h *harness.Hotaru) { h.AwaitState(h.Trigger("ordinary"), api.Succeeded) }

// work logs as many bytes as the parameter "log" says, and fails if it has "fail".
func work(_ context.Context, e *executor.Execution) error {
	length, _ := strconv.ParseInt(e.Params["log"], 10, 64) // None is 0.
	if _, err := io.CopyN(e.Output(), endless('x'), length); err != nil || e.Params["fail"] == "" {
		return err
	}
	return errors.New(e.Params["fail"])
}

// endless reads as one byte for ever.
type endless byte

func (e endless) Read(into []byte) (int, error) {
	into[0] = byte(e)
	for filled := 1; filled < len(into); filled *= 2 {
		copy(into[filled:], into[:filled])
	}
	return len(into), nil
}
