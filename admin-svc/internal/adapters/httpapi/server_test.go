package httpapi

import (
	"bytes"
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/hotaru/hotaru/contracts/api"
)

func TestTheCommittedOpenAPIDocumentIsCurrent(t *testing.T) {
	want, err := OpenAPI()
	if err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile("../../../../contracts/openapi.json")
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(got, want) {
		t.Error("contracts/openapi.json differs from the routes; run make generate")
	}
}

func TestARouteMustDeclareAPermission(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("the route was accepted")
		}
	}()
	newRoute("", operation{id: "open"}, func(context.Context, request, none) (none, error) { return none{}, nil })
}

func TestAPanicIsAProblemWhoseCauseIsOnlyLogged(t *testing.T) {
	var log bytes.Buffer
	// With no ports, the first use case that is called panics.
	handler, err := New(UseCases{}, prometheus.NewRegistry(), slog.New(slog.NewTextHandler(&log, nil)))
	if err != nil {
		t.Fatal(err)
	}
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, httptest.NewRequest(http.MethodPost, "/api/v1/login", strings.NewReader(`{"username": "u", "password": "hunter2"}`)))
	if reply.Code != http.StatusInternalServerError || reply.Header().Get("Content-Type") != api.ProblemContentType ||
		strings.Contains(reply.Body.String(), "nil pointer") {
		t.Errorf("reply: %d %s", reply.Code, reply.Body)
	}
	if !strings.Contains(log.String(), "nil pointer") || strings.Contains(log.String(), "hunter2") {
		t.Errorf("log: %s", &log)
	}
}

func TestRequestsAreCountedByRouteAndNeverByPath(t *testing.T) {
	registry := prometheus.NewRegistry()
	handler, err := New(UseCases{}, registry, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"/healthz", "/api/v1/jobs/invoice", "/api/v1/jobs/payroll", "/invoice"} {
		handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path, nil))
	}
	scrape := httptest.NewRecorder()
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(scrape, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for _, want := range []string{
		`hotaru_api_requests_total{route="alive",status="200"} 1`,
		`hotaru_api_requests_total{route="get-job",status="401"} 2`,
		`hotaru_api_requests_total{route="unknown",status="404"} 1`,
		`hotaru_api_request_duration_seconds_count{route="get-job"} 2`,
	} {
		if shown := scrape.Body.String(); !strings.Contains(shown, want) || strings.Contains(shown, "invoice") {
			t.Errorf("want %s, and no id, in:\n%s", want, shown)
		}
	}
}
