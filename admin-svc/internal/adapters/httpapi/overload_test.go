package httpapi

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/admin-svc/internal/app/jobs"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/rpc"
)

// stuckReader lets anyone read anything, and finds a job only once it is released.
type stuckReader struct {
	identity.UserFinder
	release chan struct{}
}

func (stuckReader) TokenUser(context.Context, string) (identity.User, error) {
	return identity.User{}, nil
}
func (s stuckReader) Rights(identity.User) (identity.Rights, error) { return s, nil }
func (stuckReader) Allows(identity.Permission, string) bool         { return true }

// RoundTrip stands in for the scheduler.
func (s *stuckReader) RoundTrip(*http.Request) (*http.Response, error) {
	<-s.release
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader("{}"))}, nil
}

func TestOneCallTooManyIsRefusedAtOnceAndToldWhenToComeBack(t *testing.T) {
	stuck := stuckReader{}
	scheduler := control.SchedulerClient{RPC: rpc.NewClient([]string{"http://in-process"}, "", &stuck)}
	handler, err := New(UseCases{Logins: identity.Logins{Users: stuck, Policy: stuck}, Jobs: jobs.Service{Scheduler: scheduler}},
		prometheus.NewRegistry(), slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		stuck.release = make(chan struct{})
		get := func(path string, wantStatus int, wantRetryAfter string) {
			request, reply := httptest.NewRequest(http.MethodGet, v1+path, nil), httptest.NewRecorder()
			request.Header.Set("Authorization", "Bearer hotaru_token")
			handler.ServeHTTP(reply, request)
			if reply.Code != wantStatus || reply.Header().Get("Retry-After") != wantRetryAfter {
				t.Errorf("%s: got %d, %v, %s", path, reply.Code, reply.Header(), reply.Body)
			}
		}
		var calls sync.WaitGroup
		for range maxCalls {
			calls.Go(func() { get("/jobs/bills", http.StatusOK, "") })
		}
		synctest.Wait()
		get("/jobs/bills", http.StatusServiceUnavailable, "1")
		get("/openapi.json", http.StatusOK, "")

		close(stuck.release)
		calls.Wait()
		get("/jobs/bills", http.StatusOK, "")
	})
}
