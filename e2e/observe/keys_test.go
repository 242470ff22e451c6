//go:build unix

package observe_test

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/executor"
	"github.com/hotaru/hotaru/e2e/harness"
)

func TestANewKeyAdmitsOnlyItsExecutorUntilItIsRevoked(t *testing.T) {
	const revocationLimit = 5 * time.Second
	idle := func(context.Context, *executor.Execution) error { return nil }
	for name, start := range shapes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := start(t)
			h.Key = harness.Must(h.API.CreateKey(t.Context(), api.KeyRequest{Name: "billing", Executors: []string{"billing"}}))(t).Secret
			offer(t, h, executor.Config{}, idle)

			other := executor.New(executor.Config{Name: "payroll", Gateways: h.Gateways, Key: h.Key, Log: slog.New(slog.DiscardHandler)})
			other.Handle("work", idle)
			ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
			defer cancel()
			if err := other.Run(ctx); err == nil || !strings.Contains(err.Error(), `not for the executor "payroll"`) {
				t.Errorf("another executor got %v", err)
			}
			h.AwaitRefused("payroll", `the integration key "billing" is not for`)

			if err := h.API.RevokeKey(t.Context(), "billing", "leaked"); err != nil {
				t.Fatal(err)
			}
			revoked := time.Now()
			awaitSamples(t, h, "hotaru_gateway_sessions 0", "hotaru_gateway_revoked_sessions_total 1")
			if took := time.Since(revoked); took > revocationLimit {
				t.Errorf("the session outlived its key by %s", took)
			}
		})
	}
}
