//go:build unix

package peers_test

import (
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/harness"
)

func TestOneHotaruRunsJobsOnGoSpringFireflyAndXXLJob(t *testing.T) {
	t.Parallel()
	h, _, centre := xxlServe(t)
	h.StartRecorder("go")
	h.StartSpringExample(harness.Boot4)
	firefly := h.StartFirefly(harness.FireflyConfig{})
	if !firefly.AwaitDeclared(t) {
		t.Fatalf("Firefly's client could not declare its job: %s", firefly.Output())
	}
	h.StartXXL(harness.XXLNewest, "xxl", centre)

	// One slot leads through all four, two of which have declared their own jobs.
	spring, declared := harness.Must(h.API.Job(t.Context(), harness.SpringJob))(t).Job, harness.Must(h.API.Job(t.Context(), harness.FireflyJob))(t).Job
	spring.Schedule, spring.Then.Success, declared.Then.Success = spec.Schedule{}, []string{declared.ID}, []string{"last"}
	h.Apply(spring, declared,
		spec.Job{ID: "first", Schedule: spec.Schedule{Every: "24h", Start: time.Now().Add(10 * time.Second).Format(time.RFC3339)}, Then: spec.Then{Success: []string{spring.ID}}},
		spec.Job{ID: "last", Executor: "xxl", Handler: "echo", Params: map[string]string{"executorParams": "the end of the chain"}},
	)

	ran := map[string]api.ExecutionDetail{}
	for _, job := range []string{"first", spring.ID, declared.ID, "last"} {
		var found []api.Execution
		harness.AwaitThat(t, job+" has an execution", func() bool {
			found = harness.Must(harness.All(t.Context(), h.API.Executions(client.ExecutionFilter{Job: job})))(t)
			return len(found) > 0
		})
		ran[job] = h.AwaitState(found[0].ID, api.Succeeded)
		if len(found) != 1 || len(ran[job].Attempts) != 1 || !ran[job].ScheduledAt.Equal(ran["first"].ScheduledAt) {
			t.Errorf("%s has %d executions, and the latest is %+v", job, len(found), ran[job])
		}
	}
	if starts := h.Starts("first"); len(starts) != 1 || strings.Count(firefly.Output(), "start "+declared.ID) != 1 {
		t.Errorf("Go started %+v, and Firefly's client says: %s", starts, firefly.Output())
	}
	xxlExpect(t, h.Logs(ran[spring.ID].ID), "made 25 bills")
	harness.AwaitThat(t, "XXL-JOB's log is fetched", func() bool { return strings.Contains(h.Logs(ran["last"].ID), "the end of the chain") })
}
