package scheduler

import (
	"context"
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/hotaru/hotaru/scheduler-svc/internal/adapters/telemetry"
	"github.com/hotaru/hotaru/shared/settings"
)

// Telemetry is where a node shows what it does. The zero value shows nothing.
type Telemetry struct {
	Metrics prometheus.Registerer
	traces  *telemetry.Traces
}

// OpenTelemetry returns telemetry that also traces, if the settings say so. Close it once the node has stopped.
func OpenTelemetry(ctx context.Context, metrics prometheus.Registerer, tracing settings.Tracing, log *slog.Logger) (Telemetry, error) {
	t := Telemetry{Metrics: metrics}
	url, ratio, err := tracing.Traces()
	if ratio > 0 {
		t.traces, err = telemetry.OpenTraces(ctx, url, ratio, log)
	}
	return t, err
}

// Close sends the spans that are left, if that can be done quickly.
func (t Telemetry) Close() {
	if t.traces != nil {
		t.traces.Close()
	}
}
