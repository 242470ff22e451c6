package sqlstore

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/scheduler-svc/internal/app/command"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/committoken"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/testserver"
)

func TestARestoredStoreOutranksEveryEarlierOwnerAndHoldsFiring(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		before := f.acquire("a", 0)
		f.write(shard.Changes{Lease: before, Serial: 1, Commands: newCommands(1)})
		f.ok(f.Submit(f.ctx, []shard.Request{newRequest(0, "key", 1)}, at(20)))
		f.ok(f.change(func(tx command.Transaction) error {
			return tx.Submit(f.ctx, []shard.Request{newRequest(1, "committed", 1)})
		}))
		f.ok(f.MarkRestored(f.ctx, engine.MarkedByCommand))
		equal(t, "the version of the rules has leapt", must(f.RulesVersion(f.ctx)) > 1_000_000, true)
		equal(t, "the parts of a committed change", len(must(f.Requests(f.ctx, []int{1}, epoch, 10))), 1)

		lease := f.acquire("b", 0)
		equal(t, "the token has leapt", lease.Token > before.Token+1_000_000_000, true)
		equal(t, "commands", must(f.CommandBatches(f.ctx, 0)), nil)
		equal(t, "requests", must(f.Requests(f.ctx, []int{0}, epoch, 10)), nil)
		equal(t, "the first owner is told", f.load(lease).Restored, true)
		f.write(shard.Changes{Lease: lease, Serial: 2})
		equal(t, "the next is told", f.load(lease).Restored, false)

		restoredAt, held, err := f.Restoration(f.ctx)
		f.ok(err)
		equal(t, "held", held && restoredAt.After(epoch), true)
		f.ok(f.change(func(tx command.Transaction) error {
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
	if err := f.MarkRestored(f.ctx, engine.MarkedByCommand); err == nil || !strings.Contains(err.Error(), "node-a is running") {
		t.Errorf("got %v", err)
	}
}

func TestCommitHistoryTellsEachOwnersCommitsFromLostOnes(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		key := must(f.CommitHistory(f.ctx)).Key
		first := f.acquire("a", 0)
		f.write(shard.Changes{Lease: first, Serial: 10})
		f.ok(f.Release(f.ctx, first))
		f.write(shard.Changes{Lease: f.acquire("b", 0), Serial: 30})

		history := must(f.CommitHistory(f.ctx))
		equal(t, "the key stays", key != "" && history.Key == key, true)
		lacks := func(node string, serial int64) bool {
			return history.Lacks(committoken.Token{Serial: serial, Node: committoken.NodeHash(node)})
		}
		equal(t, "stored commits", []bool{lacks("a", 10), lacks("b", 30)}, []bool{false, false})
		equal(t, "lost commits", []bool{lacks("a", 20), lacks("b", 40)}, []bool{true, true})

		for range 3 * keptLoads {
			f.acquire("b", 0)
		}
		history = must(f.CommitHistory(f.ctx))
		equal(t, "loads are bounded", len(history.Shards[0].Loads) < 2*keptLoads, true)
		equal(t, "a commit from before them", lacks("a", 10), false)
	})
}

func TestALostCommitHoldsFiringOnce(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		f.join("a", time.Hour)
		lease := f.acquire("a", 0)
		lost, ahead := shard.SerialAt(at(1)), shard.SerialAt(at(1000))
		hold := func(serial int64) bool { return must(f.HoldForRestore(f.ctx, engine.SeenByExecutor, serial, at(10))) }

		equal(t, "it holds beside a running node", hold(lost), true)
		equal(t, "evidence", must(f.RestoreEvidence(f.ctx)), engine.SeenByExecutor)
		if err := f.Commit(f.ctx, []shard.Changes{{Lease: lease, Serial: 1}}); !errors.Is(err, engine.ErrFenced) {
			t.Errorf("a commit of the owner: %v", err)
		}
		f.ok(f.change(func(tx command.Transaction) error {
			_, err := tx.ReleaseFiring(f.ctx)
			return err
		}))
		equal(t, "the same commit, and a later one from before the hold", []bool{hold(lost), hold(lost + 1)}, []bool{false, false})
		equal(t, "a commit from ahead of the clock, twice", []bool{hold(ahead), hold(ahead)}, []bool{true, false})
	})
}
