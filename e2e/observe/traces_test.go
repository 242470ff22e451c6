//go:build unix

package observe_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/contracts/executor"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/harness"
)

// receiver takes spans over OTLP/HTTP.
type receiver struct {
	url   string
	mu    sync.Mutex
	spans []*tracepb.Span
}

func newReceiver(t *testing.T) *receiver {
	r, mux := &receiver{}, http.NewServeMux()
	mux.HandleFunc("POST /v1/traces", func(_ http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return // Its sender was killed.
		}
		var data tracepb.TracesData // It is encoded as an export request is.
		if err := proto.Unmarshal(body, &data); err != nil {
			t.Error(err)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, resource := range data.ResourceSpans {
			for _, scope := range resource.ScopeSpans {
				r.spans = append(r.spans, scope.Spans...)
			}
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

// tree returns the spans under parent as text, in the order of their starts. A ! marks an error.
func (r *receiver) tree(parent *tracepb.Span) string {
	children := slices.DeleteFunc(slices.Clone(r.spans), func(s *tracepb.Span) bool {
		return !bytes.Equal(s.ParentSpanId, parent.GetSpanId()) || parent != nil && !bytes.Equal(s.TraceId, parent.TraceId)
	})
	slices.SortFunc(children, func(a, b *tracepb.Span) int { return int(a.StartTimeUnixNano - b.StartTimeUnixNano) })
	var parts []string
	for _, child := range children {
		part := child.Name
		if child.Status.GetCode() == tracepb.Status_STATUS_CODE_ERROR {
			part += "!"
		}
		if below := r.tree(child); below != "" {
			part += "(" + below + ")"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, " ")
}

func (r *receiver) await(t *testing.T, want string) {
	t.Helper()
	harness.Await(t, func() error {
		r.mu.Lock()
		defer r.mu.Unlock()
		if got := r.tree(nil); got != want {
			return fmt.Errorf("the traces are %q, want %q", got, want)
		}
		return nil
	})
}

func TestAHandlersSpanIsUnderItsAttemptsAndSecretsStayOut(t *testing.T) {
	const secret = "hunter2"
	for name, start := range shapes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			spans := newReceiver(t)
			h := start(t, "HOTARU_OTLP_ENDPOINT="+spans.url)
			exporter := harness.Must(otlptracehttp.New(t.Context(), otlptracehttp.WithEndpointURL(spans.url+"/v1/traces")))(t)
			tracer := sdktrace.NewTracerProvider(sdktrace.WithSyncer(exporter)).Tracer("billing")
			offer(t, h, executor.Config{
				// As docs/guides/observability.md has it.
				Wrap: func(ctx context.Context, e *executor.Execution, handler executor.Handler) error {
					ctx = propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": e.TraceParent})
					ctx, span := tracer.Start(ctx, e.Job)
					defer span.End()
					return handler(ctx, e)
				},
			}, func(ctx context.Context, e *executor.Execution) error {
				_, span := tracer.Start(ctx, "query")
				defer span.End()
				e.Log().Info("paying", "with", e.Params["token"])
				if e.Attempt < 3 || e.Params["token"] != secret {
					return errors.New("refused " + e.Params["token"])
				}
				return nil
			})
			h.Apply(spec.Job{
				ID: "daily", Executor: "billing", Handler: "work", Params: map[string]string{"token": secret}, SecretParams: []string{"token"},
				Schedule: spec.Schedule{At: time.Now().Add(3 * time.Second).Format(time.RFC3339)}, Retry: spec.Retry{Attempts: 2, Backoff: "10ms"},
			})
			const failed = "attempt!(daily(query)) attempt!(daily(query))"
			spans.await(t, "daily!("+failed+")")
			h.AwaitIntegrations("tracing ok")

			id := harness.Must(harness.All(t.Context(), h.API.Executions(client.ExecutionFilter{})))(t)[0].ID
			h.CLI("retry", id).Expect(t, true)
			ended := h.AwaitState(id, api.Succeeded)
			spans.await(t, "daily!("+failed+" retry(attempt(daily(query))))")

			spans.mu.Lock()
			defer spans.mu.Unlock()
			if shown := fmt.Sprint(ended, h.Logs(id), spans.spans); strings.Contains(shown, secret) ||
				!strings.Contains(shown, "refused "+spec.Masked) || !strings.Contains(shown, "with="+spec.Masked) {
				t.Errorf("the secret should be masked in %s", shown)
			}
		})
	}
}

func TestAHandlerIsToldOfNoSpanUnlessTracingIsOn(t *testing.T) {
	h := shapes["serve"](t)
	offer(t, h, executor.Config{}, func(_ context.Context, e *executor.Execution) error {
		if e.TraceParent != "" {
			return errors.New(e.TraceParent)
		}
		return nil
	})
	h.Apply(spec.Job{ID: "manual", Executor: "billing", Handler: "work"})
	h.AwaitState(h.Trigger("manual"), api.Succeeded)
}
