package govern_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/loop"
)

// The exit codes that docs/reference/cli.md promises.
const (
	ok = iota
	_
	invalid
	notFound
	conflict
	notAuthorised
	_
	executionFailed
	findings
)

// terminal is one person's shell, with the login that it has saved.
type terminal struct {
	t   *testing.T
	env []string
}

func openTerminal(t *testing.T, h *harness.Hotaru, env ...string) terminal {
	return terminal{t, append([]string{"HOTARU_URL=" + h.API.URL, "XDG_CONFIG_HOME=" + t.TempDir()}, env...)}
}

func logIn(t *testing.T, h *harness.Hotaru, user, password string) terminal {
	t.Helper()
	term := openTerminal(t, h)
	term.pipe(password, "login", "-u", user, "--password-stdin").expect(ok)
	return term
}

// onHost is a shell with a server's environment, and no login.
func onHost(t *testing.T, store database.Config) terminal {
	return terminal{t, []string{"HOTARU_DATA_DIR=" + store.DataDir, "HOTARU_DATABASE_URL=" + store.URL}}
}

// addUser returns the terminal of a new user.
func (term terminal) addUser(h *harness.Hotaru, name, role string) terminal {
	term.t.Helper()
	return logIn(term.t, h, name, term.run("users", "create", name, "--role", role).expect(ok).Stdout)
}

type outcome struct {
	harness.Result
	t    *testing.T
	args []string
}

func (term terminal) run(args ...string) outcome { return term.pipe("", args...) }

func (term terminal) pipe(stdin string, args ...string) outcome {
	return outcome{harness.RunCLI(term.t, term.env, stdin, args...), term.t, args}
}

// check wants the exit code, and each of the texts printed.
func (o outcome) check(code int, texts ...string) error {
	if o.Code != code || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(o.Stdout+o.Stderr, text) }) {
		return fmt.Errorf("hotaru %q: want exit code %d and %q, got %d:\n%s%s", o.args, code, texts, o.Code, o.Stdout, o.Stderr)
	}
	return nil
}

func (o outcome) expect(code int, texts ...string) outcome {
	o.t.Helper()
	if err := o.check(code, texts...); err != nil {
		o.t.Fatal(err)
	}
	return o
}

// read returns what a command prints with --json.
func read[T any](term terminal, args ...string) (value T) {
	term.t.Helper()
	o := term.run(append(slices.Clip(args), "--json")...).expect(ok)
	if err := json.Unmarshal([]byte(o.Stdout), &value); err != nil {
		term.t.Fatalf("hotaru %q: %v in %s", args, err, o.Stdout)
	}
	return value
}

// await is harness.Await at a pace that suits a check which starts a process.
func await(t *testing.T, check func() error) {
	t.Helper()
	harness.Await(t, func() error {
		err := check()
		if err != nil {
			loop.Sleep(t.Context(), 500*time.Millisecond)
		}
		return err
	})
}

// awaitSlots returns a job's slots from an instant on, once count of them have that outcome.
func (term terminal) awaitSlots(job string, from time.Time, count int, outcome string) (slots []api.Slot) {
	term.t.Helper()
	await(term.t, func() error {
		slots = read[[]api.Slot](term, "slots", job, "--from", stamp(from))
		if len(timesOf(slots, outcome)) < count {
			return fmt.Errorf("want %d slots that are %s: %+v", count, outcome, slots)
		}
		return nil
	})
	return slots
}

// timesOf returns the stamps of the slots with an outcome, or of all.
func timesOf(slots []api.Slot, outcome string) (stamps []string) {
	for _, slot := range slots {
		if outcome == "" || slot.Outcome == outcome {
			stamps = append(stamps, stamp(slot.At))
		}
	}
	return stamps
}

// started returns the scheduled times that a job's handlers were started for, by the executor's own record.
func started(h *harness.Hotaru, job string) (stamps []string) {
	for _, start := range h.Starts(job) {
		stamps = append(stamps, stamp(start.Slot))
	}
	return stamps
}

// history returns the audit log, oldest first, as lines of actor, action, subject and reason.
func (term terminal) history(filters ...string) (lines []string) {
	term.t.Helper()
	for _, e := range slices.Backward(read[[]api.AuditEntry](term, append([]string{"audit", "--limit=0"}, filters...)...)) {
		line := strings.TrimSpace(strings.Join([]string{e.Actor, e.Action, e.Subject, e.Reason}, " "))
		if e.Refusal != "" {
			line += " (refused)"
		}
		lines = append(lines, line)
	}
	return lines
}

// expectAudited wants the lines of history in that order, with any others between.
func (term terminal) expectAudited(want ...string) {
	term.t.Helper()
	await(term.t, func() error {
		all := term.history()
		rest := all
		for _, line := range want {
			at := slices.Index(rest, line)
			if at < 0 {
				return fmt.Errorf("%q is missing or out of order in the audit log:\n%s", line, strings.Join(all, "\n"))
			}
			rest = rest[at+1:]
		}
		return nil
	})
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

func equal[T comparable](t *testing.T, what string, got, want []T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("%s:\n got %v\nwant %v", what, got, want)
	}
}
