package telemetry_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/hotaru/hotaru/scheduler-svc/internal/adapters/telemetry"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/diagnostics"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

const spread = time.Minute

var (
	slot = time.Date(2030, 1, 1, 2, 0, 0, 0, time.UTC)
	due  = slot.Add(spread)
)

func newMeter(gauges diagnostics.Gauges, traces *telemetry.Traces) (meter *telemetry.Meter, scrape func() string) {
	registry := prometheus.NewPedanticRegistry()
	return telemetry.NewMeter(registry, func(context.Context) diagnostics.Gauges { return gauges }, traces), func() string {
		reply := httptest.NewRecorder()
		promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/", nil))
		return reply.Body.String()
	}
}

func wantSamples(t *testing.T, shown string, samples ...string) {
	t.Helper()
	for _, sample := range samples {
		if !strings.Contains(shown, "\nhotaru_"+sample+"\n") {
			t.Fatalf("want %s in:\n%s", sample, shown)
		}
	}
}

// succeeded started 2 s after it was due, and ran for 3 s.
func succeeded() shard.ExecutionWrite {
	attempt := execution.Attempt{Nonce: 1, DispatchedAt: due, StartedAt: due.Add(2 * time.Second), EndedAt: due.Add(5 * time.Second), Outcome: execution.Succeeded}
	return shard.ExecutionWrite{Ended: true, Offset: spread, To: shard.History, Execution: &execution.Execution{
		ID: 1, Job: "daily", Cause: execution.Scheduled, ScheduledAt: slot, CreatedAt: due, EndedAt: attempt.EndedAt, State: execution.Succeeded,
		Items: []execution.Item{{Attempts: []execution.Attempt{attempt}}},
	}}
}

// burst fires that many slots, and ends as many executions.
func burst(size int) []shard.Changes {
	var changes shard.Changes
	for range size {
		changes.Journal = append(changes.Journal, shard.JournaledFire{Cursor: job.Cursor{Last: slot}, Offset: spread})
		changes.Executions = append(changes.Executions, succeeded())
	}
	return []shard.Changes{changes}
}

func TestDelaysLeaveOutTheSpreadAndAnOperatorsRetry(t *testing.T) {
	meter, scrape := newMeter(diagnostics.Gauges{}, nil)
	retried, skipped := succeeded(), succeeded()
	retried.ManualRetries = 1
	skipped.Fired, skipped.State, skipped.Reason, skipped.Items = true, execution.Skipped, execution.Paused, nil
	meter.Committed(append(burst(1), shard.Changes{Executions: []shard.ExecutionWrite{retried, skipped}}), due.Add(time.Second), 0)
	wantSamples(t, scrape(), "schedule_delay_seconds_count 2", "schedule_delay_seconds_sum 2", "start_delay_seconds_sum 2",
		`execution_duration_seconds_sum{state="succeeded"} 3`, `executions_total{reason="",state="succeeded"} 2`,
		`executions_total{reason="paused",state="skipped"} 1`, `executions_total{reason="lost",state="failed"} 0`)
}

func TestExecutorsCannotAddSeriesWithoutEnd(t *testing.T) {
	instances := map[string]int{}
	for i := range 2000 {
		instances[fmt.Sprint("executor-", i)] = 1
	}
	_, scrape := newMeter(diagnostics.Gauges{Instances: instances}, nil)
	wantSamples(t, scrape(), "executors 2000")
	if got := strings.Count(scrape(), "hotaru_executor_instances{"); got != 500 {
		t.Errorf("got %d series", got)
	}
}

func TestAnOutboxThatCannotBeReadIsNotShownAsEmpty(t *testing.T) {
	_, scrape := newMeter(diagnostics.Gauges{Outbox: map[string]diagnostics.Backlog{"commands": {}, "events": {Rows: 7, Age: time.Minute}}}, nil)
	wantSamples(t, scrape(), "database_up 1", `outbox_rows{topic="commands"} 0`, `outbox_rows{topic="events"} 7`, `outbox_age_seconds{topic="events"} 60`)
	_, scrape = newMeter(diagnostics.Gauges{HeldShards: 3}, nil)
	wantSamples(t, scrape(), "database_up 0", "shards_held 3")
	if strings.Contains(scrape(), "hotaru_outbox_rows{") {
		t.Error("the outbox is shown")
	}
}

func TestMeteringABurstAllocatesNothing(t *testing.T) {
	meter, changes := telemetry.NewMeter(nil, nil, nil), burst(100)
	if got := testing.AllocsPerRun(10, func() { meter.Committed(changes, due, 0) }); got > 0 {
		t.Errorf("got %v allocations", got)
	}
}

func BenchmarkFireAndEnd(b *testing.B) {
	meter, changes := telemetry.NewMeter(nil, nil, nil), burst(1)
	for b.Loop() {
		meter.Committed(changes, due, 0)
	}
}

func openTraces(t *testing.T, receive http.HandlerFunc) *telemetry.Traces {
	server := httptest.NewServer(receive)
	t.Cleanup(server.Close)
	traces, err := telemetry.OpenTraces(t.Context(), server.URL+"/v1/traces", 1, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(traces.Close)
	return traces
}

func TestAReceiverThatHangsHoldsUpNeitherCommitsNorTheStop(t *testing.T) {
	traces := openTraces(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	meter, scrape := newMeter(diagnostics.Gauges{}, traces)
	changes := burst(1000)
	for range 40 {
		meter.Committed(changes, due, 0)
	}
	if strings.Contains(scrape(), "hotaru_spans_dropped_total 0\n") {
		t.Error("the queue has no bound")
	}
	traces.Close()
	wantSamples(t, scrape(), "spans_dropped_total 80000")
}

func TestClosingSendsWhatIsLeft(t *testing.T) {
	bodies := make(chan []byte, 1)
	traces := openTraces(t, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- body
	})
	telemetry.NewMeter(nil, nil, traces).Committed(burst(1), due, 0)
	traces.Close()
	if len(bodies) == 0 || !strings.Contains(string(<-bodies), "daily") {
		t.Error("the spans were not sent")
	}
}
