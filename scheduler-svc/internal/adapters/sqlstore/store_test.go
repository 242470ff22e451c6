package sqlstore

import (
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/hotaru/hotaru/scheduler-svc/internal/app/command"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
)

func TestReopeningKeepsDataTokensAndTheNumberOfShards(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		f.write(f.changeOfEveryKind(0))
		before := f.contents()
		f.ok(f.Close())
		f.Store = must(Open(f.ctx, f.cfg, 2*testShards))
		defer f.Close()
		equal(t, "shards", f.Shards, testShards)
		equal(t, "contents", f.contents(), before)
		equal(t, "token", f.acquire("b", 0).Token, 2)
	})
}

func TestSQLiteRestartWaitsForNoLease(t *testing.T) {
	f := open(t, database.Config{DataDir: t.TempDir()})
	f.join("killed", time.Hour)
	f.acquire("killed", 0)
	f.ok(f.Close())
	equal(t, "token", open(t, f.cfg).acquire("restarted", 0).Token, 2)
}

func TestNodesThatOpenPostgresTogetherAgreeOnTheShards(t *testing.T) {
	cfg := database.Config{URL: testserver.PostgresURL(t)}
	counts := make([]int, 4)
	var nodes sync.WaitGroup
	for i := range counts {
		nodes.Go(func() {
			store, err := Open(t.Context(), cfg, 8+i)
			if err != nil {
				t.Error(err)
				return
			}
			defer store.Close()
			counts[i] = store.Shards
		})
	}
	nodes.Wait()
	stored := len(open(t, cfg).join("a", time.Hour).Shards)
	equal(t, "each node's number of shards", counts, slices.Repeat([]int{stored}, len(counts)))
}

func TestClockCountsConfirmations(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		for want := range int64(3) {
			now, confirmations, err := f.Now(f.ctx)
			f.ok(err)
			equal(t, "confirmations", confirmations, want)
			equal(t, "near the host's time", time.Since(now).Abs() < time.Minute, true)
			f.ok(f.change(func(tx command.Transaction) error { return tx.ConfirmClock(f.ctx) }))
		}
	})
}
