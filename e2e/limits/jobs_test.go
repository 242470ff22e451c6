//go:build linux

package limits_test

import (
	"fmt"
	"math"
	"net/http"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/harness"
)

func wantJobRefused(t *testing.T, h *harness.Hotaru, job spec.Job, cause string) {
	t.Helper()
	wantRefusal(t, http.StatusBadRequest, cause, func() error { return errorOf(h.API.Apply(t.Context(), api.NewApplyRequest(job))) })
}

func testParameters(t *testing.T, h *harness.Hotaru) {
	// Each has a name of four bytes.
	parameters := func(count, bytes int) spec.Job {
		job := billingJob("parameters")
		job.Params = map[string]string{}
		for i := range count {
			job.Params[fmt.Sprintf("%04d", i)] = strings.Repeat("x", (bytes+i)/count-4)
		}
		return job
	}
	h.Apply(parameters(1000, 32*KiB))
	wantJobRefused(t, h, parameters(1001, 32*KiB), "the most is 1000")
	wantJobRefused(t, h, parameters(1000, 32*KiB+1), "they take 32769 bytes; the most is 32768")
	h.AwaitState(h.Trigger("parameters"), api.Succeeded)

	// A trigger's count together with the job's.
	wantRefusal(t, http.StatusBadRequest, "the most is 1000", func() error {
		return errorOf(h.API.Trigger(t.Context(), "parameters", api.TriggerRequest{Params: map[string]string{"one": "more"}}, ""))
	})
}

func sharded(items, attempts int) spec.Job {
	job := billingJob("sharded")
	job.Dispatch, job.Retry = spec.Dispatch{Mode: "sharding", Items: items}, spec.Retry{Attempts: attempts}
	return job
}

func testItems(t *testing.T, h *harness.Hotaru) {
	h.Apply(sharded(1000, 1))
	for _, items := range []int{1001, math.MaxInt} {
		wantJobRefused(t, h, sharded(items, 1), fmt.Sprint("sharding needs 1 to 1000 items, not ", items))
	}
	if attempts := h.AwaitState(h.Trigger("sharded"), api.Succeeded).Attempts; len(attempts) != 1000 {
		t.Errorf("%d attempts have run", len(attempts))
	}
}

func testAttempts(t *testing.T, h *harness.Hotaru) {
	stubborn := func(attempts int) spec.Job {
		job := billingJob("stubborn")
		job.Retry = spec.Retry{Attempts: attempts, Backoff: "1ms", Factor: 1}
		return job
	}
	h.Apply(stubborn(100), sharded(1000, 10))
	for _, attempts := range []int{101, math.MaxInt} {
		wantJobRefused(t, h, stubborn(attempts), fmt.Sprint(attempts, " is not between 1 and 100"))
	}
	wantJobRefused(t, h, sharded(1000, 11), "more than 10000 in all")
	if attempts := h.AwaitState(h.Trigger("stubborn", "fail", "the ledger is closed"), api.Failed).Attempts; len(attempts) != 100 {
		t.Errorf("%d attempts have run", len(attempts))
	}
}
