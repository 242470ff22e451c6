package sqlstore

import (
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/hotaru/hotaru/scheduler-svc/internal/app/command"
	"github.com/hotaru/hotaru/shared/domain/scheduling/balance"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

// expired is a time to live that has run out as soon as it is written.
const expired = -time.Second

func (f *fixture) refused(node string, number int) {
	f.t.Helper()
	if _, acquired, err := f.Acquire(f.ctx, node, number); acquired || err != nil {
		f.t.Errorf("%s asked for shard %d: acquired %v, error %v; want a refusal", node, number, acquired, err)
	}
}

func TestLiveOwnerKeepsItsShard(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		f.join("a", time.Hour)
		lease := f.acquire("a", 2)
		f.refused("b", 2)
		equal(t, "holders", f.join("b", time.Hour).Shards, []balance.Holder{{}, {}, {Owner: "a", Token: lease.Token}, {}})
	})
}

func TestEachWayOfGainingAShardRaisesItsToken(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		for _, node := range []string{"a", "b", "c", "d"} {
			f.join(node, time.Hour)
		}
		equal(t, "the first token", f.acquire("a", 0).Token, 1)
		equal(t, "by its owner", f.acquire("a", 0).Token, 2)
		f.join("a", expired)
		lease := f.acquire("b", 0)
		equal(t, "after expiry", lease.Token, 3)
		f.ok(f.Release(f.ctx, lease))
		equal(t, "after release", f.acquire("c", 0).Token, 4)
		f.ok(f.Leave(f.ctx, "c"))
		equal(t, "after leaving", f.acquire("d", 0).Token, 5)
	})
}

func TestFormerOwnerCannotReleaseAShard(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		old := f.acquire("a", 0)
		f.join("b", time.Hour)
		f.acquire("b", 0)
		f.ok(f.Release(f.ctx, old))
		f.refused("a", 0)
	})
}

func TestNodeThatComesBackKeepsWhatNobodyTook(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		f.join("a", expired)
		f.acquire("a", 0)
		f.acquire("a", 1)
		f.join("b", time.Hour)
		f.acquire("b", 1)
		equal(t, "holders", f.join("a", time.Hour).Shards[:2], []balance.Holder{{Owner: "a", Token: 1}, {Owner: "b", Token: 2}})
		f.refused("b", 0)
	})
}

func TestClusterListsOnlyLiveNodes(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		f.join("dead", expired)
		f.join("left", time.Hour)
		f.ok(f.Leave(f.ctx, "left"))
		node := balance.Node{ID: "a", StartedAt: epoch, AllOrNone: true}
		must(f.Renew(f.ctx, node, time.Minute))
		node.ClockOffset, node.ClockJump = -time.Millisecond, time.Hour
		nodes := must(f.Renew(f.ctx, node, time.Hour)).Nodes
		node.ExpiresAt = time.Now().Add(time.Hour)
		if diff := cmp.Diff([]balance.Node{node}, nodes, cmpopts.EquateApproxTime(time.Minute)); diff != "" {
			t.Errorf("nodes (-want +got):\n%s", diff)
		}
	})
}

func TestOneOfManyRivalsGetsAFreeShard(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		nodes := []string{"a", "b", "c", "d", "e", "f"}
		for _, node := range nodes {
			f.join(node, time.Hour)
		}
		for range 20 {
			won := make(chan shard.Lease, len(nodes))
			var rivals sync.WaitGroup
			for _, node := range nodes {
				rivals.Go(func() {
					if lease, acquired, err := f.Acquire(f.ctx, node, 0); err != nil {
						t.Error(err)
					} else if acquired {
						won <- lease
					}
				})
			}
			rivals.Wait()
			if len(won) != 1 {
				t.Fatalf("%d nodes got the shard", len(won))
			}
			f.ok(f.Release(f.ctx, <-won))
		}
	})
}

func TestADrainOutlastsRenewals(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		f.join("a", time.Minute)
		for _, draining := range []bool{true, false} {
			f.ok(f.change(func(tx command.Transaction) error { return tx.SetDraining(f.ctx, "a", draining) }))
			equal(t, "draining", f.join("a", time.Minute).Nodes[0].Draining, draining)
		}
	})
}

func TestALeaseFromBeforeTheClockWasSetBackLastsNoLongerThanAnother(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		f.join("dead", 24*time.Hour)
		f.acquire("dead", 0)
		f.join("b", time.Hour)
		f.refused("b", 0)
		cluster, err := f.Cluster(f.ctx, time.Now().Add(2*time.Hour))
		f.ok(err)
		equal(t, "nodes in two hours", len(cluster.Nodes), 0)
	})
}
