package engine

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

// loopRig steps one loop by hand. It is also the loop's store, which can do nothing
// but commit: a loop that read anything would panic.
type loopRig struct {
	ShardStore
	Meter
	t    *testing.T
	loop *commitLoop
	// commits has, for each commit, the changes of each shard.
	commits [][]shard.Changes
}

func (r *loopRig) Commit(_ context.Context, changes []shard.Changes) error {
	r.commits = append(r.commits, changes)
	return nil
}

func (*loopRig) Committed([]shard.Changes, time.Time, time.Duration) {}
func (*loopRig) ReportsRead(time.Duration)                           {}

func withLoop(t *testing.T, count int, test func(r *loopRig, shards []*ownedShard)) {
	synctest.Test(t, func(t *testing.T) {
		log := slog.New(slog.DiscardHandler)
		clock, err := NewClock(t.Context(), &skewedSource{}, log)
		if err != nil {
			t.Fatal(err)
		}
		r := &loopRig{t: t}
		r.loop = NewNode(NodeConfig{Shards: count, CommitLoops: 1, Meter: r}, Stores{Shards: r}, nil, clock, NewRulesCache(nil, log), log).loops[0]
		for number := range count {
			state := shard.Load(shard.Snapshot{Lease: shard.Lease{Shard: number}}, rand.New(rand.NewPCG(1, 2)).Uint64, clock.Now())
			r.loop.shards = append(r.loop.shards, newOwnedShard(state))
		}
		<-time.After(firstReportWait)
		test(r, r.loop.shards)
	})
}

func (r *loopRig) step() time.Duration { return r.loop.step(r.t.Context()) }

func (r *loopRig) request(s *ownedShard, requests ...shard.Request) {
	s.requests.Store(&requestBatch{unapplied: requests, readAt: time.Now(), batchesAhead: s.batchesFetched.Load()})
}

func (r *loopRig) report(s *ownedShard, batch message.ReportBatch) {
	s.batchesFetched.Add(1)
	s.reports <- fetchedReports{batch: batch, began: r.loop.clock.Now()}
}

// answer returns the committed answer to a request, or nil.
func (r *loopRig) answer(key string) *shard.RequestResult {
	for _, commit := range r.commits {
		for _, changes := range commit {
			for _, outcome := range changes.Results {
				if outcome.Key == key {
					return &outcome
				}
			}
		}
	}
	return nil
}

func saving(key string, jobs int) shard.Request {
	request := shard.Request{Key: key, Kind: shard.Save}
	for i := range jobs {
		request.Jobs = append(request.Jobs, spec.Job{
			ID: fmt.Sprint(key, "-", i), Executor: "billing", Handler: "bill",
			Schedule: spec.Schedule{Every: "1s"}, Overlap: spec.Overlap{Policy: "allow"},
		})
	}
	return request
}

func lateResult(id ident.Execution) message.Report {
	return message.Report{Kind: message.Succeeded, Attempt: ident.Attempt{Execution: id, Nonce: 1}}
}

func TestShardsWithManyRequestsHoldUpNoOther(t *testing.T) {
	withLoop(t, 3, func(r *loopRig, shards []*ownedShard) {
		for number, s := range shards {
			var requests []shard.Request
			for n := range 3 {
				requests = append(requests, saving(fmt.Sprint("shard", number, "-", n), requestWorkPerCommit))
			}
			r.request(s, requests...)
		}
		for range shards {
			r.step()
		}
		for number := range shards {
			if r.answer(fmt.Sprint("shard", number, "-0")) == nil || r.answer(fmt.Sprint("shard", number, "-1")) != nil {
				r.t.Errorf("after three commits, shard %d has not had exactly one turn", number)
			}
		}
	})
}

func TestMoreRequestsAreReadOnlyOnceTheAnswersAreCommitted(t *testing.T) {
	withLoop(t, 1, func(r *loopRig, shards []*ownedShard) {
		r.request(shards[0], saving("large", requestWorkPerCommit), saving("small", 1))
		if sleep := r.step(); shards[0].requests.Load() == nil || sleep > 0 {
			r.t.Fatalf("with a request left, the shard asks for more, or the loop sleeps for %s", sleep)
		}
		r.step()
		if r.answer("small") == nil || shards[0].requests.Load() != nil || len(r.loop.wakeRequestReader) == 0 {
			r.t.Error("the last request is unanswered, or no more are asked for")
		}
	})
}

func TestARequestWaitsForTheReportsThatCameBeforeIt(t *testing.T) {
	withLoop(t, 1, func(r *loopRig, shards []*ownedShard) {
		s := shards[0]
		r.report(s, message.ReportBatch{Position: 1, More: true})
		r.request(s, shard.Request{Key: "first", Kind: shard.RefreshRules})
		r.step()
		if r.answer("first") != nil {
			r.t.Fatal("it was answered while the bus had more reports")
		}

		r.report(s, message.ReportBatch{Position: 2})
		r.step()
		if r.answer("first") == nil {
			r.t.Fatal("it was not answered once the reports were read")
		}

		// A result that waits for history is unread too, but no request waits for ever.
		r.report(s, message.ReportBatch{Reports: []message.Report{lateResult(1024)}, Position: 3, Drained: true})
		r.request(s, shard.Request{Key: "second", Kind: shard.RefreshRules})
		sleep := r.step()
		if r.answer("second") != nil || sleep != maxReportWait {
			r.t.Fatalf("it was answered ahead of a result, or the loop sleeps for %s", sleep)
		}
		<-time.After(sleep)
		r.step()
		if r.answer("second") == nil {
			r.t.Error("it was not answered when its wait was over")
		}
	})
}

func TestSlotsFireWhileHistoryIsAwaited(t *testing.T) {
	withLoop(t, 1, func(r *loopRig, shards []*ownedShard) {
		s := shards[0]
		r.request(s, saving("pulse", 1))
		r.step()
		r.report(s, message.ReportBatch{Reports: []message.Report{lateResult(1024)}, Position: 1, Drained: true})
		r.request(s, shard.Request{Key: "retry", Kind: shard.Retry, Execution: 2048})

		r.commits = nil
		for end := time.Now().Add(3500 * time.Millisecond); time.Now().Before(end); {
			<-time.After(max(r.step(), time.Millisecond))
		}
		fired := 0
		for _, commit := range r.commits {
			for _, write := range commit[0].Executions {
				if write.Fired {
					fired++
				}
			}
		}
		if fired < 3 || r.answer("retry") != nil || s.batchesApplied != 0 {
			r.t.Fatalf("%d slots fired, the retry got %v, and %d batches were applied", fired, r.answer("retry"), s.batchesApplied)
		}

		for _, want := range []ident.Execution{1024, 2048} {
			if ids := <-s.history.wanted; len(ids) != 1 || ids[0] != want {
				r.t.Fatalf("the loop asks for %v, want %d", ids, want)
			}
			s.history.found <- nil
			r.step()
		}
		if r.answer("retry") == nil || s.batchesApplied != 1 {
			r.t.Errorf("with their history, the retry got %v, and %d batches were applied", r.answer("retry"), s.batchesApplied)
		}
	})
}

func TestHistoryThatACommitHasOvertakenIsReadAgain(t *testing.T) {
	finished := func(id ident.Execution) *execution.Execution {
		return &execution.Execution{ID: id, State: execution.Failed}
	}
	cache := newHistoryCache()
	cache.load([]ident.Execution{1, 2, 3, 4})
	<-cache.wanted
	cache.invalidate([]shard.ExecutionWrite{{Execution: finished(1)}})
	cache.found <- []*execution.Execution{finished(1), finished(2), finished(3)}
	cache.collect()
	cache.invalidate([]shard.ExecutionWrite{{Execution: finished(2)}})

	if cache.has(1) || cache.has(2) || !cache.has(3, 4) {
		t.Fatalf("it knows %v; want 3, and that 4 is absent", cache.known)
	}
	if got := cache.take(3, 4); len(got) != 1 || got[0].ID != 3 || cache.has(3) {
		t.Errorf("it gave %v, and still knows %v", got, cache.known)
	}
}
