package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

// stuckDesk takes requests, and fails to commit their outcomes for as long as anyone waits for one.
type stuckDesk struct {
	Desk
	Setback
	cause     error
	submitted int
}

func (d *stuckDesk) Submit(context.Context, []shard.Request, time.Time) error {
	d.submitted++
	return nil
}

func (d *stuckDesk) OutcomesByKey(context.Context, []string) (map[string]map[int]shard.RequestResult, error) {
	d.note(d.cause)
	return nil, nil
}

// watch returns a watcher that runs until the test ends.
func watch(t *testing.T, reader OutcomeReader) *OutcomeWatcher {
	watcher := NewOutcomeWatcher(reader)
	go watcher.Run(t.Context())
	return watcher
}

func TestCallersAreToldWhyCommitsFailIfThatIsForThemToRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clock, err := NewClock(t.Context(), &skewedSource{}, slog.New(slog.DiscardHandler))
		if err != nil {
			t.Fatal(err)
		}
		desk := &stuckDesk{cause: fmt.Errorf("on some host: %w", fault.New(fault.Unavailable, "no room"))}
		requester := Requester{Desk: desk, Outcomes: watch(t, desk), Notify: func(int) {}, Clock: clock, Shards: 1, Setback: &desk.Setback}
		wantRefusal := func(ending string, submitted int) {
			t.Helper()
			_, err := requester.ask(t.Context(), control.Origin{Key: "key"}, shard.Request{})
			if !strings.HasSuffix(fmt.Sprint(err), ending) || desk.submitted != submitted {
				t.Errorf("want %q after %d requests, got %v after %d", ending, submitted, err, desk.submitted)
			}
		}
		wantRefusal("it will not be; scheduler: no room", 1)
		wantRefusal("no room", 1)

		desk.cause = errors.New("some host is down")
		<-time.After(setbackMemory)
		wantRefusal("it will not be", 2)
	})
}
