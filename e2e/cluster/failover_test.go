//go:build unix

package cluster_test

import (
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/e2e/fault"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/e2e/record"
	"github.com/hotaru/hotaru/shared/bus/kafkabus"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/message"
	"github.com/hotaru/hotaru/shared/settings"
)

func gatewayThatHolds(r fault.Rig, executor string) *harness.Node {
	holder := r.AwaitSettled().GatewayShards[ident.GatewayShard(executor)].Owner
	return r.GatewayNodes[slices.IndexFunc(r.GatewayNodes, func(n *harness.Node) bool { return n.ID() == holder })]
}

func TestNoSlotIsLostOrDoubledWhenNodesFail(t *testing.T) {
	t.Parallel()
	backing := harness.SharedBacking(t)
	cluster := harness.StartCluster(t, backing, 2)
	run := fault.Runner(t, cluster)

	run("a frozen scheduler wakes and its writes are refused", func(r fault.Rig) {
		// Commits that are under way when it freezes run out of time instead, and leave none to refuse.
		const tries = 5
		frozen := r.Schedulers[0]
		logged, freeze := len(frozen.Output()), fault.Freeze(frozen.Process)
		for range tries {
			freeze.Strike(r.T)
			r.AwaitShares(1)
			r.Pulse.AwaitFiring()
			freeze.Heal(r.T)
			r.AwaitSettled()
			r.Pulse.AwaitFiring()
			if strings.Contains(frozen.Output()[logged:], "the lease has a newer token") {
				return
			}
		}
		r.T.Errorf("in %d tries, none of its commits was refused", tries)
	})

	run("a frozen gateway wakes and its roster is ignored", func(r fault.Rig) {
		frozen, number := gatewayThatHolds(r, "recorder"), ident.GatewayShard("recorder")
		stale, freeze := r.AwaitSettled().GatewayShards[number], fault.Freeze(frozen.Process)
		freeze.Strike(r.T)
		var current api.Shard
		harness.AwaitThat(r.T, "the other gateway takes over", func() bool {
			current = r.AwaitShares(2).GatewayShards[number]
			return current.Owner != stale.Owner
		})
		r.Pulse.AwaitFiring()
		freeze.Heal(r.T)

		// This is the worst that it could still have in hand: a roster with no executors.
		bus := harness.Must(settings.Kafka{KafkaBrokers: backing.Brokers, KafkaNamespace: r.Namespace}.Bus(r.T.Context(), slog.Default(), kafkabus.Rosters))(r.T)
		defer bus.Close()
		for range 20 {
			roster := message.Roster{Shard: number, Holder: stale.Owner, Token: stale.Token, Sequence: 1 << 40, At: time.Now()}
			if err := bus.PublishRosters(r.T.Context(), []message.Roster{roster}); err != nil {
				r.T.Fatal(err)
			}
			if seen := harness.Must(r.API.Cluster(r.T.Context()))(r.T).GatewayShards[number]; seen.Token < current.Token {
				r.T.Fatalf("the scheduler went back from %+v to %+v", current, seen)
			}
		}
	})

	run("an executor on one gateway only gets each attempt once", func(r fault.Rig) {
		only := r.StartRecorder("only", r.Gateways[0])
		took := func() int {
			return len(slices.DeleteFunc(r.Starts(""), func(e record.Entry) bool { return e.Instance != "only" }))
		}
		harness.AwaitThat(r.T, "it takes work", func() bool { return took() > 0 })
		r.Suffer(fault.Kill(r.GatewayNodes[0].Process))
		before := took()
		harness.AwaitThat(r.T, "it takes work again", func() bool { return took() > before+5 })
		// A trigger that went to the dead gateway must be repeated before it leaves, or its outcome is unknown.
		r.AwaitSessions("only", 1)
		r.Pulse.AwaitCaughtUp()
		only.Stop()
	})

	run("a rolling restart of every service", func(r fault.Rig) {
		for _, node := range r.Nodes() {
			r.Suffer(fault.Term(node.Process))
			r.AwaitSettled()
		}
	})

	run("a node of each service is killed", func(r fault.Rig) {
		for _, node := range []*harness.Node{r.Schedulers[0], gatewayThatHolds(r, "recorder"), r.Admins[0]} {
			kill := fault.Kill(node.Process)
			kill.Strike(r.T)
			r.Pulse.AwaitFiring()
			kill.Heal(r.T)
			r.AwaitWhole()
		}
	})

	cluster.CheckEventsOfAllStarts(backing.Brokers, cluster.Namespace)
}
