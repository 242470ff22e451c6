package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"testing"
	"time"

	"github.com/hotaru/hotaru/scheduler-svc/internal/app/command"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/testserver"
)

func TestOnlyADecisionThatCommitsInTimeKeepsItsWrites(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		ahead := time.Now().Add(time.Hour)
		// Each decision cordons the executor that has the name of its key.
		decide := func(key string, deadline time.Time, decision command.Decision, err error) (command.Decision, error) {
			return f.Decide(f.ctx, key, deadline, func(tx command.Transaction) (command.Decision, error) {
				f.ok(tx.PutCordon(f.ctx, shard.CordonRecord{Executor: key}))
				return decision, err
			})
		}
		refused, abandoned := command.Decision{Fault: fault.New(fault.Conflict, "test", "no")}, command.Decision{Abandoned: true}
		equal(t, "refused", must(decide("refused", ahead, refused, nil)), refused)
		equal(t, "late", must(decide("late", epoch, command.Decision{}, nil)), abandoned)
		equal(t, "refused, again", must(decide("refused", ahead, command.Decision{}, nil)), refused)
		equal(t, "late, again", must(decide("late", ahead, command.Decision{}, nil)), abandoned)
		broken := errors.New("broken")
		_, err := decide("failed once", ahead, command.Decision{}, broken)
		equal(t, "the failure is returned", errors.Is(err, broken), true)
		equal(t, "cordons", must(f.Cordons(f.ctx)), nil)

		equal(t, "a failure does not use the key up", must(decide("failed once", ahead, command.Decision{}, nil)).Committed(), true)
		equal(t, "cordons", must(f.Cordons(f.ctx)), []shard.CordonRecord{{Executor: "failed once"}})
	})
}

func TestATransactionThatStallsPastItsDeadlineCannotCommit(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		if f.db.Pool == nil {
			return // SQLite's one client cannot stall apart from it.
		}
		err := f.db.InBoundedTx(f.ctx, time.Minute, func(ctx context.Context, tx *sql.Tx) error {
			var backend int
			f.ok(tx.QueryRowContext(ctx, `SELECT pg_backend_pid()`).Scan(&backend))
			equal(t, "in time", must(f.db.CommitBy(ctx, tx, must(f.db.Now(ctx)).Add(time.Second))), true)
			testserver.Eventually(t, 30*time.Second, func() error {
				var sessions int
				f.ok(f.db.Read.QueryRowContext(ctx, `SELECT count(*) FROM pg_stat_activity WHERE pid = $1`, backend).Scan(&sessions))
				if sessions > 0 {
					return errors.New("its session lasts")
				}
				return nil
			})
			return nil
		})
		equal(t, "the commit fails", err != nil, true)
	})
}

func TestADecisionIsKeptForAsLongAsItsReservationsAndItsPartsUntilTheyAreApplied(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		lease, reservation := f.acquire("a", 2), shard.Reservation{Change: "key", Deadline: at(20), Saves: []string{"账单"}}
		f.write(shard.Changes{Lease: lease, Reserved: []shard.Reservation{reservation}})
		equal(t, "reservations", f.load(lease).Reservations, []shard.Reservation{reservation})
		equal(t, "before the deadline", must(f.ExpiredReservations(f.ctx, at(20))), nil)
		equal(t, "after it", must(f.ExpiredReservations(f.ctx, at(21))), map[string][]int{"key": {2}})

		decisions, farAhead := 0, time.Now().AddDate(1, 0, 0)
		decideAndPrune := func() {
			must(f.Decide(f.ctx, "key", time.Now().Add(time.Hour), func(tx command.Transaction) (command.Decision, error) {
				decisions++
				return command.Decision{}, tx.Submit(f.ctx, []shard.Request{newRequest(2, "key", 1)})
			}))
			must(f.PruneRequests(f.ctx, farAhead, 100))
		}
		decideAndPrune()
		decideAndPrune()
		equal(t, "decisions", decisions, 1)
		equal(t, "parts that wait", len(must(f.Requests(f.ctx, []int{2}, farAhead, 10))), 1)

		f.write(shard.Changes{Lease: lease, Released: []string{"key"}, Results: []shard.RequestResult{{Key: "key"}}})
		equal(t, "reservations once it is released", f.load(lease).Reservations, nil)
		must(f.PruneRequests(f.ctx, farAhead, 100))
		decideAndPrune()
		equal(t, "decisions once all is pruned", decisions, 2)
	})
}
