package gateway_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	gateway "github.com/hotaru/hotaru/gateway-svc"
	"github.com/hotaru/hotaru/shared/message"
	"github.com/hotaru/hotaru/shared/tracing"
)

func TestATriggerNamesItsSpanAndItsSecretsToOurClientsOnly(t *testing.T) {
	t.Parallel()
	n := start(t, func(_ *node, cfg *gateway.Config) { cfg.Traced = 1 })
	for c, want := range map[*client]payload{
		n.join(native("a")):  {"param.a,b": "c", "secret.a,b": "true", "traceparent": tracing.Ratio(1).Parent(attempt(1))},
		n.join(firefly("b")): {"param.a,b": "c"},
	} {
		command := trigger(c.session, 1)
		command.Work.Params, command.Work.Secrets = payload{"a,b": "c"}, []string{"a,b"}
		n.command(command)
		got := c.expect("TRIGGER_JOB")
		for _, key := range []string{"param.a,b", "secret.a,b", "traceparent"} {
			if got[key] != want[key] {
				t.Errorf("%s is %q, want %q", key, got[key], want[key])
			}
		}
	}
}

func TestMetricsShowSessionsRefusalsAndQueues(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		registry := prometheus.NewPedanticRegistry()
		n := start(t, withNoPort, func(_ *node, cfg *gateway.Config) { cfg.Metrics = registry })
		await := func(lines ...string) {
			t.Helper()
			n.await(strings.Join(lines, ", "), func() bool {
				shown := metricsOf(t, registry)
				return !slices.ContainsFunc(lines, func(line string) bool { return !strings.Contains(shown, "\nhotaru_gateway_"+line+"\n") })
			})
		}
		c := n.join(firefly("a"))
		n.expectRejected(with(firefly("b"), payload{"integrationKey": "guess"}), "AUTHENTICATION_FAILED")
		n.expectWorking(c, 1)
		expired := trigger(c.session, 2)
		expired.IssuedAt = expired.IssuedAt.Add(-time.Hour)
		n.busDown.Store(true)
		n.command(expired, trigger(message.Session{Gateway: c.session.Gateway, ID: "gone"}, 3))
		await("sessions 1", "shards_held 16", `refusals_total{code="AUTHENTICATION_FAILED"} 1`, "reports_total 1", "queued_reports 1", "unsent_bytes 0",
			`commands_total{outcome="sent"} 1`, `commands_total{outcome="expired"} 1`, `commands_total{outcome="unsent"} 1`)

		n.busDown.Store(false)
		n.locked(func() { n.keys = nil })
		await("sessions 0", "revoked_sessions_total 1", "queued_reports 0")
	})
}

func metricsOf(t *testing.T, registry prometheus.Gatherer) string {
	reply := httptest.NewRecorder()
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil))
	return reply.Body.String()
}
