package httpapi

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/hotaru/hotaru/admin-svc/internal/app"
	"github.com/hotaru/hotaru/admin-svc/internal/app/usecases"
	"github.com/hotaru/hotaru/contracts/api"
)

// stuckReader lets anyone read anything, and finds a job only once it is released.
type stuckReader struct {
	app.UserFinder
	app.JobReader
	release chan struct{}
}

func (stuckReader) TokenUser(context.Context, string) (app.User, error) { return app.User{}, nil }
func (s stuckReader) Rights(app.User) (app.Rights, error)               { return s, nil }
func (stuckReader) Allows(app.Permission, string) bool                  { return true }

func (s stuckReader) Job(context.Context, string) (api.Job, error) {
	<-s.release
	return api.Job{}, nil
}

func TestOneCallTooManyIsRefusedAtOnceAndToldWhenToComeBack(t *testing.T) {
	stuck := stuckReader{}
	handler, err := New(usecases.All{Logins: app.Logins{Users: stuck, Policy: stuck}, Jobs: app.Jobs{Reader: &stuck}},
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
