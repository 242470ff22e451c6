//go:build unix

package control_test

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/e2e/record"
	"github.com/hotaru/hotaru/shared/database"
)

func TestRollingEveryExecutorUnderLoadFailsAndRepeatsNothing(t *testing.T) {
	inEachShape(t, func(t *testing.T, h *harness.Hotaru) {
		var old []*harness.Process
		for _, instance := range []string{"a", "b", "c"} {
			old = append(old, h.StartRecorder(instance))
		}
		pulse := h.StartPulse(30, func(i int, job *spec.Job) {
			if i%2 == 1 {
				job.Params, job.Overlap.Policy = map[string]string{"takes": "700ms"}, "allow"
			}
		})
		h.Apply(spec.Job{ID: "batch", Dispatch: spec.Dispatch{Mode: "sharding", Items: 6}, OnLost: "fail"},
			spec.Job{ID: "everywhere", Dispatch: spec.Dispatch{Mode: "broadcast"}, Schedule: spec.Schedule{Every: "200ms"}, Overlap: spec.Overlap{Policy: "allow"}})
		id := h.Trigger("batch", "steps", "1000000")
		h.AwaitExecution(id, "every item has a checkpoint", func(e api.ExecutionDetail) bool {
			return !slices.ContainsFunc(e.Items, func(item api.Item) bool { return item.Checkpoint == "" })
		})
		for i, process := range old {
			process.Stop()
			h.StartRecorder(fmt.Sprint("new-", i))
			pulse.AwaitFiring()
		}
		harness.Must(h.API.Pause(t.Context(), "everywhere", api.PauseRequest{}))(t)
		pulse.Audit()

		batch := h.AwaitExecution(id, "every item is running on a new instance", func(e api.ExecutionDetail) bool {
			return !slices.ContainsFunc(e.Items, func(item api.Item) bool { return item.State != api.Running || !strings.HasPrefix(item.Instance, "new") })
		})
		for _, attempt := range batch.Attempts {
			if attempt.State != "running" && attempt.Reason != "handed-over" {
				t.Errorf("got %+v", attempt)
			}
		}
		for _, end := range h.Ends("batch") {
			if !slices.ContainsFunc(h.Starts("batch"), func(next record.Entry) bool {
				return next.Item == end.Item && next.Attempt == end.Attempt+1 && next.Step == end.Step && next.At.After(end.At) && next.Token > end.Token
			}) {
				t.Errorf("no attempt went on from exactly where this one stopped: %+v", end)
			}
		}
		for _, e := range executionsOf(t, h, "everywhere") {
			h.AwaitState(e.ID, api.Succeeded)
		}
	})
}

func TestAFrozenInstanceWakesToFindItsAttemptStale(t *testing.T) {
	t.Parallel()
	h, _ := harness.Serve(t, database.Config{DataDir: t.TempDir()})
	frozen := h.StartRecorder("a")
	h.Apply(spec.Job{ID: "batch", Dispatch: spec.Dispatch{Mode: "sharding", Items: 1}})
	id := h.Trigger("batch", "steps", "1000000")
	h.AwaitExecution(id, "it has a checkpoint", func(e api.ExecutionDetail) bool { return e.Items[0].Checkpoint != "" })
	frozen.Signal(syscall.SIGSTOP)
	h.StartRecorder("b")
	h.AwaitExecution(id, "b has taken over", func(e api.ExecutionDetail) bool { return split(e) == "b" && e.State == api.Running })
	frozen.Signal(syscall.SIGCONT)

	after := h.AwaitExecution(id, "the old result is shown as stale", func(e api.ExecutionDetail) bool { return e.Attempts[0].Stale })
	equal(t, "state", after.State, api.Running)
	if end, heir := h.Ends("batch")[0], h.Starts("batch")[1]; end.Step > heir.Step+1 || end.Error == "" {
		t.Errorf("%+v went on, though %+v had taken over", end, heir)
	}
}
