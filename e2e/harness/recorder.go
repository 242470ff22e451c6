package harness

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/e2e/record"
)

// StartRecorder starts an instance of the executor "recorder" on the gateways, or
// on all of them, and returns once Hotaru lists it.
func (h *Hotaru) StartRecorder(instance string, gateways ...string) *Process {
	h.t.Helper()
	if len(gateways) == 0 {
		return h.StartRecorderWith(instance)
	}
	return h.StartExecutor(instance, []string{"HOTARU_GATEWAYS=" + strings.Join(gateways, ",")}, RecorderProgram, "-record", h.record.Path)
}

// StartRecorderWith is StartRecorder on all gateways, with more flags.
func (h *Hotaru) StartRecorderWith(instance string, flags ...string) *Process {
	h.t.Helper()
	return h.StartExecutor(instance, nil, RecorderProgram, append(flags, "-record", h.record.Path)...)
}

// StartExecutor starts a program that takes the flag -instance, and returns once Hotaru lists it.
func (h *Hotaru) StartExecutor(instance string, env []string, pkg string, flags ...string) *Process {
	h.t.Helper()
	env = append([]string{"HOTARU_INTEGRATION_KEY=" + h.Key, "HOTARU_GATEWAYS=" + strings.Join(h.Gateways, ",")}, env...)
	p := Start(h.t, instance, env, append([]string{Program(h.t, pkg), "-instance", instance}, flags...)...)
	h.AwaitInstance(instance)
	return p
}

// AwaitGone waits until an instance is no longer listed.
func (h *Hotaru) AwaitGone(id string) {
	h.t.Helper()
	AwaitThat(h.t, id+" is not listed", func() bool {
		return !slices.ContainsFunc(Must(All(h.t.Context(), h.API.Executors()))(h.t), func(executor api.Executor) bool {
			return slices.ContainsFunc(executor.Instances, func(i api.Instance) bool { return i.ID == id })
		})
	})
}

// AwaitInstance waits until an instance takes work.
func (h *Hotaru) AwaitInstance(id string) {
	h.t.Helper()
	h.awaitListed(id, "a session", func(sessions int) bool { return sessions > 0 })
}

// AwaitSessions waits until an instance takes work through just that many sessions.
func (h *Hotaru) AwaitSessions(id string, want int) {
	h.t.Helper()
	h.awaitListed(id, fmt.Sprint(want, " sessions"), func(sessions int) bool { return sessions == want })
}

func (h *Hotaru) awaitListed(id, want string, suits func(sessions int) bool) {
	h.t.Helper()
	Await(h.t, func() error {
		executors, err := All(h.t.Context(), h.API.Executors())
		for _, executor := range executors {
			if slices.ContainsFunc(executor.Instances, func(i api.Instance) bool { return i.ID == id && suits(len(i.Gateways)) && !i.Draining }) {
				return nil
			}
		}
		return errors.Join(err, fmt.Errorf("%s is not listed with %s in %+v", id, want, executors))
	})
}

// Starts returns the handlers that the recorders have started, for one job or for all.
func (h *Hotaru) Starts(job string) []record.Entry { return h.entries(job, false) }

// Ends returns the handlers that have returned, for one job or for all.
func (h *Hotaru) Ends(job string) []record.Entry { return h.entries(job, true) }

// RecordPath returns the file that the recorders write.
func (h *Hotaru) RecordPath() string { return h.record.Path }

// Record returns the starts and ends as they were written. The caller must not change them.
func (h *Hotaru) Record() []record.Entry {
	h.t.Helper()
	return Must(h.record.Entries())(h.t)
}

func (h *Hotaru) entries(job string, ended bool) (entries []record.Entry) {
	h.t.Helper()
	for _, e := range h.Record() {
		if e.Ended == ended && (job == "" || e.Job == job) {
			entries = append(entries, e)
		}
	}
	return entries
}

// AwaitFiring returns once each of the jobs has started a slot that is still ahead now.
func (h *Hotaru) AwaitFiring(jobs []string) {
	h.t.Helper()
	read, from, silent := len(h.Record()), time.Now(), slices.Clone(jobs)
	Await(h.t, func() error {
		for _, e := range h.Record()[read:] {
			read++
			if e.Slot.After(from) {
				silent = slices.DeleteFunc(silent, func(job string) bool { return job == e.Job })
			}
		}
		if len(silent) > 0 {
			return fmt.Errorf("%q have started no slot after %s", silent, from.Format(time.RFC3339Nano))
		}
		return nil
	})
}

// Gate holds the handlers that are given its path: the recorder's as the parameter "until", Firefly's as "await".
type Gate struct {
	Path string
	t    testing.TB
}

// NewGate returns a gate that is shut.
func NewGate(t testing.TB) Gate { return Gate{Path: filepath.Join(t.TempDir(), "open"), t: t} }

// Open lets them return.
func (g Gate) Open() {
	g.t.Helper()
	if err := os.WriteFile(g.Path, nil, 0o600); err != nil {
		g.t.Fatal(err)
	}
}
