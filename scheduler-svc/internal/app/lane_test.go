package app

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

// laneRig steps one lane by hand. It is also the lane's store, which can do nothing
// but commit: a lane that read anything would panic.
type laneRig struct {
	Store
	Meter
	t    *testing.T
	lane *lane
	// commits has, for each commit, the changes of each shard.
	commits [][]shard.Changes
}

func (r *laneRig) Commit(_ context.Context, changes []shard.Changes) error {
	r.commits = append(r.commits, changes)
	return nil
}

func (*laneRig) Committed([]shard.Changes, time.Time, time.Duration) {}
func (*laneRig) ReportsRead(time.Duration)                           {}

func withLane(t *testing.T, shards int, test func(r *laneRig, seats []*seat)) {
	synctest.Test(t, func(t *testing.T) {
		log := slog.New(slog.DiscardHandler)
		clock, err := NewClock(t.Context(), &skewedSource{}, log)
		if err != nil {
			t.Fatal(err)
		}
		r := &laneRig{t: t}
		r.lane = NewNode(NodeConfig{Shards: shards, Lanes: 1, Meter: r}, Stores{Firing: r}, nil, clock, NewRulings(r, log), log).lanes[0]
		for number := range shards {
			state := shard.Load(shard.Snapshot{Lease: shard.Lease{Shard: number}}, rand.New(rand.NewPCG(1, 2)).Uint64, clock.Now())
			r.lane.seats = append(r.lane.seats, newSeat(state))
		}
		<-time.After(firstReportWait)
		test(r, r.lane.seats)
	})
}

func (r *laneRig) step() time.Duration { return r.lane.step(r.t.Context()) }

func (r *laneRig) request(s *seat, requests ...shard.Request) {
	s.requests.Store(&requestBatch{unapplied: requests, readAt: time.Now(), readingsAhead: s.readingsFetched.Load()})
}

func (r *laneRig) report(s *seat, batch message.ReportBatch) {
	s.readingsFetched.Add(1)
	s.readings <- reading{batch: batch, began: r.lane.clock.Now()}
}

// answer returns the committed answer to a request, or nil.
func (r *laneRig) answer(key string) *shard.RequestResult {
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
	withLane(t, 3, func(r *laneRig, seats []*seat) {
		for number, s := range seats {
			var requests []shard.Request
			for n := range 3 {
				requests = append(requests, saving(fmt.Sprint("shard", number, "-", n), requestWorkPerCommit))
			}
			r.request(s, requests...)
		}
		for range seats {
			r.step()
		}
		for number := range seats {
			if r.answer(fmt.Sprint("shard", number, "-0")) == nil || r.answer(fmt.Sprint("shard", number, "-1")) != nil {
				r.t.Errorf("after three commits, shard %d has not had exactly one turn", number)
			}
		}
	})
}

func TestMoreRequestsAreReadOnlyOnceTheAnswersAreCommitted(t *testing.T) {
	withLane(t, 1, func(r *laneRig, seats []*seat) {
		r.request(seats[0], saving("large", requestWorkPerCommit), saving("small", 1))
		if sleep := r.step(); seats[0].requests.Load() == nil || sleep > 0 {
			r.t.Fatalf("with a request left, the seat asks for more, or the lane sleeps for %s", sleep)
		}
		r.step()
		if r.answer("small") == nil || seats[0].requests.Load() != nil || len(r.lane.pollSoon) == 0 {
			r.t.Error("the last request is unanswered, or no more are asked for")
		}
	})
}

func TestARequestWaitsForTheReportsThatCameBeforeIt(t *testing.T) {
	withLane(t, 1, func(r *laneRig, seats []*seat) {
		s := seats[0]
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
			r.t.Fatalf("it was answered ahead of a result, or the lane sleeps for %s", sleep)
		}
		<-time.After(sleep)
		r.step()
		if r.answer("second") == nil {
			r.t.Error("it was not answered when its wait was over")
		}
	})
}

func TestSlotsFireWhileHistoryIsAwaited(t *testing.T) {
	withLane(t, 1, func(r *laneRig, seats []*seat) {
		s := seats[0]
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
		if fired < 3 || r.answer("retry") != nil || s.readingsRead != 0 {
			r.t.Fatalf("%d slots fired, the retry got %v, and %d readings were read", fired, r.answer("retry"), s.readingsRead)
		}

		for _, want := range []ident.Execution{1024, 2048} {
			if ids := <-s.history.wanted; len(ids) != 1 || ids[0] != want {
				r.t.Fatalf("the lane asks for %v, want %d", ids, want)
			}
			s.history.found <- nil
			r.step()
		}
		if r.answer("retry") == nil || s.readingsRead != 1 {
			r.t.Errorf("with their history, the retry got %v, and %d readings were read", r.answer("retry"), s.readingsRead)
		}
	})
}

func TestHistoryThatACommitHasOvertakenIsReadAgain(t *testing.T) {
	finished := func(id ident.Execution) *execution.Execution { return &execution.Execution{ID: id, State: api.Failed} }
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
