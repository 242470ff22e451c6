package harness

import (
	"bytes"
	"context"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Expect ends the test unless the command succeeded or failed as said, and printed all of the words.
func (r Result) Expect(t testing.TB, succeeds bool, words ...string) {
	t.Helper()
	if (r.Code == 0) != succeeds || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(r.Stdout+r.Stderr, word) }) {
		t.Fatalf("want success=%v and %q, got %+v", succeeds, words, r)
	}
}

// CLI runs the hotaru command against this installation.
func (h *Hotaru) CLI(args ...string) Result {
	h.t.Helper()
	return RunCLI(h.t, []string{"HOTARU_URL=" + h.API.URL, "HOTARU_TOKEN=" + h.API.Token}, "", args...)
}

// RunCLI runs the hotaru command to its end.
func RunCLI(t testing.TB, env []string, stdin string, args ...string) Result {
	t.Helper()
	program := PlainProgram(t, HotaruProgram)
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = environment(append([]string{"XDG_CONFIG_HOME=" + t.TempDir()}, env...))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
}
