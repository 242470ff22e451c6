package command

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

// stuckStore takes requests, and fails to commit their results for as long as anyone waits for one.
type stuckStore struct {
	RequestSubmitter
	engine.LastStoreError
	cause     atomic.Pointer[error]
	submitted int
}

func (d *stuckStore) Submit(context.Context, []shard.Request, time.Time) error {
	d.submitted++
	return nil
}

func (d *stuckStore) ResultsByKey(context.Context, []string) (map[string]map[int]shard.RequestResult, error) {
	d.Record(*d.cause.Load())
	return nil, nil
}

// watch returns a watcher that runs until the test ends.
func watch(t *testing.T, reader engine.ResultReader) *engine.ResultWatcher {
	watcher := engine.NewResultWatcher(reader)
	go watcher.Run(t.Context())
	return watcher
}

func TestCallersAreToldWhyCommitsFailIfThatIsForThemToRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clock, err := engine.NewClock(t.Context(), hostTime{}, slog.New(slog.DiscardHandler))
		if err != nil {
			t.Fatal(err)
		}
		store := &stuckStore{}
		store.cause.Store(new(fmt.Errorf("on some host: %w", fault.New(fault.Unavailable, "test", "no room"))))
		requester := Requester{Submitter: store, Results: watch(t, store), Notify: func(int) {}, Clock: clock, Shards: 1, LastStoreError: &store.LastStoreError}
		wantRefusal := func(stat string, submitted int) {
			t.Helper()
			_, err := requester.send(t.Context(), control.Origin{Key: "key"}, shard.Request{})
			if !strings.HasSuffix(fmt.Sprint(err), stat) || store.submitted != submitted {
				t.Errorf("want %q after %d requests, got %v after %d", stat, submitted, err, store.submitted)
			}
		}
		wantRefusal("it will not be; scheduler: no room", 1)
		wantRefusal("no room", 1)

		store.cause.Store(new(errors.New("some host is down")))
		<-time.After(5 * time.Second)
		wantRefusal("it will not be", 2)
	})
}

// hostTime is a database whose clock is this host's.
type hostTime struct{ engine.TimeSource }

func (hostTime) Now(context.Context) (time.Time, int64, error) { return time.Now().Round(0), 0, nil }
func (hostTime) Jump(context.Context) (time.Duration, error)   { return 0, nil }
