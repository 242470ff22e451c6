//go:build unix

// Package observe_test checks metrics, alert rules, the dashboard and traces against the real programs.
package observe_test

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/hotaru/hotaru/contracts/executor"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
)

const root = "../.."

func TestMain(m *testing.M) { testserver.Main(m) }

func read(t *testing.T, path string) string {
	t.Helper()
	return string(harness.Must(os.ReadFile(filepath.Join(root, path)))(t))
}

// shapes starts an installation in each way that wires telemetry.
var shapes = map[string]func(t *testing.T, env ...string) *harness.Hotaru{
	"serve": func(t *testing.T, env ...string) *harness.Hotaru {
		h, _ := harness.Serve(t, database.Config{DataDir: t.TempDir()}, env...)
		return h
	},
	"cluster": func(t *testing.T, env ...string) *harness.Hotaru {
		return harness.StartCluster(t, harness.SharedBacking(t, env...), 1).Hotaru
	},
}

// offer runs the executor "billing" in this process, with handler as "work".
func offer(t *testing.T, h *harness.Hotaru, cfg executor.Config, handler executor.Handler) {
	t.Helper()
	cfg.Name, cfg.Instance, cfg.Gateways, cfg.Key, cfg.Log = "billing", "a", h.Gateways, h.Key, slog.New(slog.DiscardHandler)
	billing := executor.New(cfg)
	billing.Handle("work", handler)
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := billing.Run(ctx); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(func() { stop(); running.Wait() })
	h.AwaitInstance("a")
}
