package cli_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
)

func TestCompletionOffersCommandsFlagsValuesAndJobs(t *testing.T) {
	serve(t, routes{"GET /jobs": page(api.Job{Job: spec.Job{ID: "bill:daily"}}, api.Job{Job: spec.Job{ID: "ship"}})})
	for line, want := range map[string]string{
		"back":                    "backfill backup",
		"__":                      "",
		"jobs r":                  "resume rollback",
		"jobs --pau":              "--paused",
		"backfill a --mi":         "--missing",
		"executions --state s":    "skipped stopping succeeded",
		"executions --job=s":      "--job=ship",
		"why ":                    "bill:daily ship",
		"why --at 02:00 b":        "bill:daily",
		"why --json b":            "bill:daily",
		"why --at=02:00 b":        "bill:daily",
		"jobs show --pau":         "",
		"jobs --group=a --pau":    "--paused",
		"why ship ":               "",
		"--json jobs pause b":     "bill:daily",
		"apply -f ":               "",
		"export bill:daily s":     "ship",
		"completion ":             "bash fish zsh",
		"trigger ship --wait --h": "--help",
	} {
		o := run(append([]string{"__complete"}, strings.Split(line, " ")...)...).expect(t, 0)
		if got := strings.Join(strings.Fields(o.stdout), " "); got != want {
			t.Errorf("%q is completed with %q, want %q", line, got, want)
		}
	}
}

func TestTheBashScriptReplacesOnlyWhatFollowsAColon(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip(err)
	}
	script := run("completion", "bash").expect(t, 0).stdout + `
hotaru() { [[ $* == "__complete why bill:d" ]] && echo bill:daily; }
COMP_LINE="hotaru why bill:d" COMP_POINT=17 _hotaru hotaru
echo "${COMPREPLY[@]}"`
	if got, err := exec.CommandContext(t.Context(), "bash", "-c", script).CombinedOutput(); err != nil || string(got) != "daily\n" {
		t.Errorf("got %q, %v", got, err)
	}
}
