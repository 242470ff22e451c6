//go:build unix

// Package control_test tests what can be done with a job and its executions, in all three shapes.
package control_test

import (
	"strings"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

// inEachShape gives run an installation of each shape.
func inEachShape(t *testing.T, run func(*testing.T, *harness.Hotaru)) {
	harness.OnBothStores(t, func(t *testing.T, store database.Config) {
		h, _ := harness.Serve(t, store)
		run(t, h)
	})
	t.Run("cluster", func(t *testing.T) {
		t.Parallel()
		run(t, harness.StartCluster(t, harness.SharedBacking(t), 2).Hotaru)
	})
}

// split returns who ran each item last, such as "aaabbb".
func split(e api.ExecutionDetail) (instances string) {
	for _, item := range e.Items {
		instances += item.Instance
	}
	return instances
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func contains(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%.500q lacks %q", text, part)
	}
}

func executionsOf(t *testing.T, h *harness.Hotaru, job string) []api.Execution {
	t.Helper()
	return harness.Must(harness.All(t.Context(), h.API.Executions(client.ExecutionFilter{Job: job})))(t)
}

// followUp returns the execution that follows one, once it has succeeded.
func followUp(h *harness.Hotaru, id string) api.ExecutionDetail {
	parent := h.AwaitExecution(id, "its follow-up exists", func(e api.ExecutionDetail) bool {
		return len(e.FollowUps) > 0 && e.FollowUps[len(e.FollowUps)-1].Execution != ""
	})
	return h.AwaitState(parent.FollowUps[len(parent.FollowUps)-1].Execution, api.Succeeded)
}
