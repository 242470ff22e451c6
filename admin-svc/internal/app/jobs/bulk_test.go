package jobs

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/rpc"
)

const roundTrip = 20 * time.Millisecond

// distantScheduler has 200 jobs with one execution each, whose id is the job's. Each call takes a round trip.
type distantScheduler struct {
	lists atomic.Int64
	// busyUntil is when it stops refusing changes.
	busyUntil time.Time
}

func (s *distantScheduler) Jobs(context.Context, control.JobQuery) (page api.Page[api.Job], _ error) {
	time.Sleep(roundTrip)
	for i := range 200 {
		page.Items = append(page.Items, api.Job{Job: spec.Job{ID: fmt.Sprint("job", i)}})
	}
	return page, nil
}

func (s *distantScheduler) Executions(_ context.Context, query control.ExecutionQuery) (page api.Page[api.Execution], _ error) {
	time.Sleep(roundTrip)
	s.lists.Add(1)
	for _, id := range append(query.Jobs, "unselected") {
		page.Items = append(page.Items, api.Execution{ID: id, Job: id})
	}
	return page, nil
}

func (s *distantScheduler) Execution(context.Context, string) (api.ExecutionDetail, error) {
	time.Sleep(roundTrip)
	return api.ExecutionDetail{}, nil
}

func (s *distantScheduler) change() error {
	time.Sleep(roundTrip)
	if time.Now().Before(s.busyUntil) {
		return fault.Busy("test", "too many")
	}
	return nil
}

func (s *distantScheduler) Pause(context.Context, control.JobChange) (api.Job, error) {
	return api.Job{}, s.change()
}

func (s *distantScheduler) Cancel(context.Context, control.ExecutionChange) (api.ExecutionDetail, error) {
	return api.ExecutionDetail{}, s.change()
}

// RoundTrip answers a call in the caller's goroutine, since a connection would stop the fake clock.
func (s *distantScheduler) RoundTrip(request *http.Request) (*http.Response, error) {
	server, reply := rpc.NewServer("secret", slog.New(slog.DiscardHandler)), httptest.NewRecorder()
	control.ListJobs.Handle(server, s.Jobs)
	control.ListExecutions.Handle(server, s.Executions)
	control.GetExecution.Handle(server, s.Execution)
	control.PauseJob.Handle(server, s.Pause)
	control.CancelExecution.Handle(server, s.Cancel)
	server.ServeHTTP(reply, request)
	return reply.Result(), nil
}

// allRights knows every token, and lets its user do anything.
type allRights struct{ identity.UserFinder }

func (allRights) TokenUser(context.Context, string) (identity.User, error) {
	return identity.User{}, nil
}
func (a allRights) Rights(identity.User) (identity.Rights, error) { return a, nil }
func (allRights) Allows(identity.Permission, string) bool         { return true }

func (s *distantScheduler) wantBulk(t *testing.T, action BulkOperation, want api.BulkOutcome) {
	t.Helper()
	caller, err := identity.Logins{Users: allRights{}, Policy: allRights{}}.Authenticate(t.Context(), "hotaru_token")
	if err != nil {
		t.Fatal(err)
	}
	scheduler := control.SchedulerClient{
		RPC: rpc.NewClient([]string{"http://in-process"}, "secret", s),
		Now: func(context.Context) (time.Time, error) { return time.Now(), nil },
	}
	bulk := Bulk{Jobs: Service{Scheduler: scheduler}, Executions: Executions{Scheduler: scheduler}}
	done, err := bulk.Do(t.Context(), caller, action, api.BulkRequest{Selector: api.Selector{Executor: "billing"}}, "")
	if err != nil || len(done.Results) != 200 || slices.ContainsFunc(done.Results, func(r api.BulkResult) bool { return r.Outcome != want }) {
		t.Errorf("%s: want 200 times %s, got %+v: %v", action, want, done.Results, err)
	}
}

func TestABulkActionTakesAFewRoundTripsAndNotOneForEachJob(t *testing.T) {
	for action, trips := range map[BulkOperation]time.Duration{BulkPause: 2, BulkCancel: 4} {
		synctest.Test(t, func(t *testing.T) {
			scheduler, began := &distantScheduler{}, time.Now()
			scheduler.wantBulk(t, action, api.BulkDone)
			if took := time.Since(began) / roundTrip; took > trips || scheduler.lists.Load() > 1 {
				t.Errorf("%s took %d round trips, and listed executions %d times", action, took, scheduler.lists.Load())
			}
		})
	}
}

func TestABulkActionWaitsForABusySchedulerAndIsNotLeftInDoubtByOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		(&distantScheduler{busyUntil: time.Now().Add(3 * time.Second)}).wantBulk(t, BulkPause, api.BulkDone)
		(&distantScheduler{busyUntil: time.Now().Add(time.Hour)}).wantBulk(t, BulkPause, api.BulkRefused)
	})
}
