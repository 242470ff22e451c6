package single_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/database"
)

func TestEachSlotStartsOnceThoughTheServerIsKilledAgainAndAgain(t *testing.T) {
	harness.OnBothStores(t, func(t *testing.T, store database.Config) {
		h, server := harness.Serve(t, store)
		h.StartRecorder("a")
		h.StartRecorder("b")
		pulse := h.StartPulse(8, func(i int, job *spec.Job) {
			// Some handlers are running when the server dies, and end while it is down.
			if i%2 == 1 {
				job.Params, job.Overlap.Policy = map[string]string{"takes": "400ms"}, "allow"
			}
		})
		random := rand.New(rand.NewPCG(1, 2))
		for kill := range 6 {
			pulse.AwaitFiring()
			// The kills are aimed at the moments after a slot, from its commit to its result's.
			aim := time.Duration(random.Int64N(int64(2*time.Millisecond) << kill))
			time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second + aim)))
			server.Kill()
			server.Start()
		}
		h.AwaitReady()
		pulse.Audit()
	})
}

func TestSIGTERMStopsCleanlyAndARunningHandlerOutlivesTheRestart(t *testing.T) {
	harness.OnBothStores(t, func(t *testing.T, store database.Config) {
		h, server := harness.Serve(t, store, "HOTARU_LOG_FORMAT=json")
		h.StartRecorder("a")
		h.Apply(spec.Job{ID: "long"})
		gate := harness.NewGate(t)
		id := h.Trigger("long", "until", gate.Path)
		h.AwaitState(id, api.Running)

		server.Stop()
		for line := range strings.Lines(server.Output()) {
			if !json.Valid([]byte(line)) || strings.Contains(line, `"level":"ERROR"`) {
				t.Errorf("a clean run logged %s", line)
			}
		}
		gate.Open()
		harness.AwaitThat(t, "the handler returns", func() bool { return len(h.Ends("long")) > 0 })
		restarted := time.Now()
		server.Start()

		execution := h.AwaitState(id, api.Succeeded)
		if len(h.Starts("long")) != 1 || len(execution.Attempts) != 1 {
			t.Errorf("it ran more than once: %+v", execution)
		}
		if ended := h.Ends("long")[0].At; execution.EndedAt.Sub(ended).Abs() > max(time.Since(restarted)/2, 500*time.Millisecond) {
			t.Errorf("it ended at %s, but is recorded as ending at %s", ended, execution.EndedAt)
		}
	})
}

func TestAnExecutorThatDiesLosesItsAttemptAndAnotherRetriesIt(t *testing.T) {
	t.Parallel()
	h, _ := harness.Serve(t, database.Config{DataDir: t.TempDir()})
	doomed := h.StartRecorder("doomed")
	h.Apply(spec.Job{ID: "long", Retry: spec.Retry{Attempts: 2, Backoff: "10ms"}})
	gate := harness.NewGate(t)
	id := h.Trigger("long", "until", gate.Path)
	h.AwaitState(id, api.Running)

	doomed.Kill()
	gate.Open()
	h.StartRecorder("heir")
	attempts := h.AwaitState(id, api.Succeeded).Attempts
	if len(attempts) != 2 || attempts[0].State != "lost" || attempts[1].Instance != "heir" || attempts[1].Token <= attempts[0].Token {
		t.Errorf("got %+v", attempts)
	}
}

func TestABurstStartsEachJobOnceThoughTheServerDiesInIt(t *testing.T) {
	harness.OnBothStores(t, func(t *testing.T, store database.Config) {
		const count = 3000
		h, server := harness.Serve(t, store)
		h.StartRecorder("a")
		jobs := make([]spec.Job, count)
		for i := range jobs {
			jobs[i] = spec.Job{ID: fmt.Sprint("bill.", i), Schedule: spec.Schedule{At: time.Now().Add(time.Hour).Format(time.RFC3339)}}
		}
		// Saving them once shows how long it takes here.
		began := time.Now()
		h.Apply(jobs...)
		due := time.Now().Add(2*time.Since(began) + 5*time.Second).Truncate(time.Second)
		for i := range jobs {
			jobs[i].Schedule.At = due.Format(time.RFC3339)
		}
		h.Apply(jobs...)
		// A wait polls most often at its start, and the kill must come within the burst.
		time.Sleep(time.Until(due))
		harness.AwaitThat(t, "the burst has begun", func() bool { return len(h.Starts("")) > 0 })
		server.Kill()
		server.Start()
		harness.AwaitThat(t, "all have ended", func() bool { return len(h.Ends("")) >= count })
		harness.AwaitThat(t, "all have succeeded", func() bool {
			succeeded, _ := harness.All(t.Context(), h.API.Executions(client.ExecutionFilter{State: api.Succeeded}))
			return len(succeeded) == count
		})
		started := map[string]bool{}
		for _, start := range h.Starts("") {
			started[start.Job] = true
		}
		if starts := len(h.Starts("")); starts != count || len(started) != count {
			t.Errorf("%d jobs started %d times", len(started), starts)
		}
	})
}
