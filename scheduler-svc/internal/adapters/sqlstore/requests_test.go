package sqlstore

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

// shardsWithRequests asks for one request of each shard.
func (f *fixture) shardsWithRequests(now time.Time) (numbers []int) {
	for _, request := range must(f.Requests(f.ctx, []int{0, 1, 2, 3}, now, 1)) {
		numbers = append(numbers, request.Shard)
	}
	return numbers
}

func TestConcurrentCallsAndTheirRepeatsAreEachStoredOnce(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		var want []shard.Request
		var calls sync.WaitGroup
		for n := range 100 {
			request := newRequest(2, fmt.Sprint("key", n), n)
			want = append(want, request)
			for range 3 {
				calls.Go(func() {
					if err := f.Submit(f.ctx, []shard.Request{request}, at(200+n)); err != nil {
						t.Error(err)
					}
				})
			}
		}
		calls.Wait()
		equal(t, "requests", f.waiting(2, at(199), 1000), want)
		equal(t, "each has its own deadline", f.waiting(2, at(249), 1000), want[50:])

		first, second := shard.RequestResult{Key: "key1", Execution: 1}, shard.RequestResult{Key: "key2", Execution: 2}
		f.write(shard.Changes{Lease: f.acquire("a", 2), Results: []shard.RequestResult{first, second, {Key: "key3"}}})
		equal(t, "outcomes", must(f.ResultsByKey(f.ctx, []string{"key0", "key1", "key2"})),
			map[string]map[int]shard.RequestResult{"key1": {2: first}, "key2": {2: second}})
	})
}

func TestRequestsWaitOldestFirstUntilTheirDeadline(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		older, newer, other := newRequest(1, "z", 1), newRequest(1, "a", 2), newRequest(3, "z", 1)
		f.ok(f.Submit(f.ctx, []shard.Request{newer}, at(30)))
		f.ok(f.Submit(f.ctx, []shard.Request{older, other}, at(20)))
		f.ok(f.Submit(f.ctx, nil, at(20)))

		equal(t, "shards", f.shardsWithRequests(at(3)), []int{1, 3})
		equal(t, "requests", f.waiting(1, at(3), 10), []shard.Request{older, newer})
		equal(t, "up to a limit", f.waiting(1, at(3), 1), []shard.Request{older})
		equal(t, "shards after a deadline", f.shardsWithRequests(at(20)), []int{1})
		equal(t, "requests after a deadline", f.waiting(1, at(20), 10), []shard.Request{newer})
	})
}

func TestRepeatedKeyOnlyMovesTheDeadline(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		first := newRequest(1, "key", 1)
		f.ok(f.Submit(f.ctx, []shard.Request{first}, at(20)))
		f.ok(f.Submit(f.ctx, []shard.Request{newRequest(1, "key", 30)}, at(50)))
		f.ok(f.Submit(f.ctx, []shard.Request{first}, at(30)))
		first.Deadline = at(50)
		equal(t, "requests", must(f.Requests(f.ctx, []int{1}, at(40), 10)), []shard.Request{first})
	})
}

func TestRequestIsAnsweredOnce(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		requests := []shard.Request{newRequest(0, "key", 1), newRequest(1, "key", 1)}
		f.ok(f.Submit(f.ctx, requests, at(20)))
		equal(t, "before an answer", f.results("key"), nil)

		lease := f.acquire("a", 0)
		want := map[int]shard.RequestResult{0: {Key: "key", Saved: []job.SaveOutcome{job.Created}, Execution: 1 << 62}}
		f.write(shard.Changes{Lease: lease, Results: []shard.RequestResult{want[0]}})
		equal(t, "after one answer", f.results("key"), want)

		want[1] = shard.RequestResult{Key: "key", Fault: fault.New(fault.Conflict, "test", "no")}
		f.write(shard.Changes{Lease: f.acquire("a", 1), Results: []shard.RequestResult{want[1]}})
		f.ok(f.Submit(f.ctx, requests, at(50)))
		equal(t, "shards with requests", f.shardsWithRequests(at(2)), nil)
		equal(t, "requests", must(f.Requests(f.ctx, []int{0}, at(2), 10)), nil)
		if err := f.Commit(f.ctx, []shard.Changes{{Lease: lease, Results: []shard.RequestResult{{Key: "key"}}}}); !errors.Is(err, engine.ErrStale) {
			t.Errorf("a second answer got %v", err)
		}
		equal(t, "outcomes", f.results("key"), want)
	})
}

func TestAFollowUpIsCommittedAsARequestToTheShardOfItsJob(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		want := shard.Request{
			Shard: ident.JobShard("report", testShards), Key: "follow-up", Kind: shard.FollowUp, Actor: "job:bill", At: at(1),
			Job: "report", Execution: 1 << 62, ScheduledAt: at(0), Chain: []string{"bill"},
		}
		asked := want
		asked.Shard = (want.Shard + 1) % testShards
		former, lease := f.acquire("a", asked.Shard), f.acquire("b", asked.Shard)
		if err := f.Commit(f.ctx, []shard.Changes{{Lease: former, FollowUps: []shard.Request{asked}}}); !errors.Is(err, engine.ErrFenced) {
			t.Errorf("a former owner got %v", err)
		}
		equal(t, "shards after a refused commit", f.shardsWithRequests(at(2)), nil)

		f.write(shard.Changes{Lease: lease, FollowUps: []shard.Request{asked}})
		aWeekOn := at(7 * 24 * 3600)
		equal(t, "shards", f.shardsWithRequests(aWeekOn), []int{want.Shard})
		equal(t, "requests", f.waiting(want.Shard, aWeekOn, 10), []shard.Request{want})

		outcome := shard.RequestResult{Key: "follow-up", Execution: 9}
		f.write(shard.Changes{Lease: f.acquire("a", want.Shard), Results: []shard.RequestResult{outcome}})
		equal(t, "outcomes", f.results("follow-up"), map[int]shard.RequestResult{want.Shard: outcome})
		equal(t, "shards once it is answered", f.shardsWithRequests(at(2)), nil)
	})
}
