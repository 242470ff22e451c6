// Package importing_test takes other schedulers' jobs through import, plan and apply.
package importing_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

func TestImport(t *testing.T) {
	h, _ := harness.Serve(t, database.Config{DataDir: t.TempDir()})
	for name, test := range map[string]func(*testing.T, *harness.Hotaru){
		"XXL-JOB's jobs arrive paused, and their addresses get mail": fromXXLJob,
		"every schema of XXL-JOB gives the same job":                 fromEachSchema,
		"a database that cannot be read is told apart":               fromTheWrongDatabase,
		"Firefly's jobs arrive under the ids that its starter uses":  fromFirefly,
		"a line of a crontab runs on the agent":                      fromCrontab,
		"a CronJob runs on the agent":                                fromKubernetes,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, h.During(t))
		})
	}
}

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// runImport runs the command with no Hotaru to reach, and expects its exit code.
func runImport(t *testing.T, code int, env []string, stdin string, args ...string) harness.Result {
	t.Helper()
	result := harness.RunCLI(t, append(env, "HOTARU_URL=none"), stdin, append([]string{"import"}, args...)...)
	if result.Code != code {
		t.Fatalf("want the exit code %d, got %+v", code, result)
	}
	return result
}

// adopt plans and applies an import of so many jobs, and returns them by id once it has seen that all are paused.
func adopt(t *testing.T, h *harness.Hotaru, source string, imported harness.Result, count int) []api.Job {
	t.Helper()
	file := write(t, imported.Stdout)
	h.CLI("plan", "-f", file).Expect(t, true, " to create, 0 to update, 0 unchanged")
	h.CLI("apply", "-f", file).Expect(t, true)
	h.CLI("plan", "-f", file, "--exit-code").Expect(t, true)
	var jobs []api.Job
	for _, job := range harness.Must(harness.All(t.Context(), h.API.Jobs(client.JobFilter{})))(t) {
		if job.Labels["imported-from"] != source {
			continue
		}
		jobs = append(jobs, job)
		if job.Status.Pause == nil {
			t.Errorf("%s is not paused", job.ID)
		}
	}
	if len(jobs) != count {
		t.Fatalf("want %d jobs, got %+v", count, jobs)
	}
	slices.SortFunc(jobs, func(a, b api.Job) int { return strings.Compare(a.ID, b.ID) })
	return jobs
}

// expectSlots checks a job's first two in 2040, which begins on a Sunday, in UTC.
func expectSlots(t *testing.T, h *harness.Hotaru, job api.Job, want string) {
	t.Helper()
	request := api.PreviewRequest{Schedule: job.Schedule, After: time.Date(2040, time.January, 1, 0, 0, 0, 0, time.UTC), Count: 2}
	var got []string
	for _, slot := range harness.Must(h.API.Preview(t.Context(), request))(t).Times {
		got = append(got, slot.UTC().Format("Mon 2 15:04"))
	}
	if strings.Join(got, ", ") != want {
		t.Errorf("%s fires at %q, want %s", job.ID, got, want)
	}
}

func startAgent(t *testing.T, h *harness.Hotaru, executor string, env ...string) {
	t.Helper()
	env = append(env, "HOTARU_GATEWAYS="+h.Gateways[0], "HOTARU_INTEGRATION_KEY="+h.Key)
	harness.Start(t, "agent", env, harness.Program(t, harness.HotaruProgram), "agent", "--allow-scripts", "-c", write(t, "executor: "+executor))
}
