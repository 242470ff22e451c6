package command

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

// remoteOwner takes requests, and shows no outcome until it is told to answer them all.
type remoteOwner struct {
	RequestSubmitter
	submits, polls atomic.Int64
	answers        atomic.Bool
}

func (o *remoteOwner) Submit(context.Context, []shard.Request, time.Time) error {
	o.submits.Add(1)
	return nil
}

func (o *remoteOwner) ResultsByKey(_ context.Context, keys []string) (map[string]map[int]shard.RequestResult, error) {
	o.polls.Add(1)
	found := map[string]map[int]shard.RequestResult{}
	for _, key := range keys {
		if o.answers.Load() {
			found[key] = map[int]shard.RequestResult{0: {Key: key}}
		}
	}
	return found, nil
}

func TestWaitingCallsShareOnePollAndOneTooManyIsRefusedUnstored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clock, err := engine.NewClock(t.Context(), hostTime{}, slog.New(slog.DiscardHandler))
		if err != nil {
			t.Fatal(err)
		}
		owner := &remoteOwner{}
		requester := Requester{Submitter: owner, Results: watch(t, owner), Notify: func(int) {}, Clock: clock, Shards: 1, LastStoreError: &engine.LastStoreError{}}
		ask := func(key string) error {
			_, err := requester.send(t.Context(), control.Origin{Key: key}, shard.Request{})
			return err
		}
		var calls sync.WaitGroup
		for n := range maxWaitingCalls {
			calls.Go(func() {
				// Each key is used twice, as by a call that was repeated.
				if err := ask(fmt.Sprint("key", n/2)); err != nil {
					t.Error(err)
				}
			})
		}
		<-time.After(time.Second)
		if polls := owner.polls.Load(); polls > int64(time.Second/(10*time.Millisecond)) {
			t.Errorf("%d calls made %d polls in a second", maxWaitingCalls, polls)
		}
		if err := ask("one too many"); !fault.IsBusy(err) || owner.submits.Load() != maxWaitingCalls {
			t.Errorf("got %v, with %d requests stored", err, owner.submits.Load())
		}

		owner.answers.Store(true)
		calls.Wait()
		if err := ask("afterwards"); err != nil {
			t.Error(err)
		}
	})
}
