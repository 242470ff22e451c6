package sqlstore

import (
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/scheduler-svc/internal/app"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/shard"
	"github.com/hotaru/hotaru/shared/testserver"
)

func TestARestoredStoreOutranksEveryEarlierOwnerAndHoldsFiring(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		before := f.acquire("a", 0)
		f.write(shard.Changes{Lease: before, Serial: 1, Commands: newCommands(1)})
		f.ok(f.Submit(f.ctx, []shard.Request{newRequest(0, "key", 1)}, at(20)))
		f.ok(f.change(func(tx app.Transaction) error {
			return tx.Submit(f.ctx, []shard.Request{newRequest(1, "committed", 1)})
		}))
		f.ok(f.MarkRestored(f.ctx))
		equal(t, "the parts of a committed change", len(must(f.Requests(f.ctx, []int{1}, epoch, 10))), 1)

		lease := f.acquire("b", 0)
		equal(t, "the token has leapt", lease.Token > before.Token+1_000_000_000, true)
		equal(t, "commands", must(f.Parcels(f.ctx, 0)), nil)
		equal(t, "requests", must(f.Requests(f.ctx, []int{0}, epoch, 10)), nil)
		equal(t, "the first owner is told", f.load(lease).Restored, true)
		f.write(shard.Changes{Lease: lease, Serial: 2})
		equal(t, "the next is told", f.load(lease).Restored, false)

		restoredAt, held, err := f.Restoration(f.ctx)
		f.ok(err)
		equal(t, "held", held && restoredAt.After(epoch), true)
		f.ok(f.change(func(tx app.Transaction) error {
			released, err := tx.ReleaseFiring(f.ctx)
			equal(t, "it was held", released, true)
			return err
		}))
		stillAt, held, err := f.Restoration(f.ctx)
		f.ok(err)
		equal(t, "released", !held && stillAt.Equal(restoredAt), true)
	})
}

func TestARestoreIsRefusedWhileANodeRuns(t *testing.T) {
	f := open(t, database.Config{URL: testserver.PostgresURL(t)})
	f.join("node-a", time.Hour)
	if err := f.MarkRestored(f.ctx); err == nil || !strings.Contains(err.Error(), "node-a is running") {
		t.Errorf("got %v", err)
	}
}
