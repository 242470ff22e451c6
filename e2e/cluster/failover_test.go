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

// How late a slot may start when a node is killed, and when it is shut down.
const takeover, handover = 10 * time.Second, time.Second

// delayFrom strikes just before a slot, heals, and returns how late any slot started in between.
func (r rig) delayFrom(f fault.Fault) time.Duration {
	r.t.Helper()
	const lead = 10 * time.Millisecond
	<-time.After(time.Until(time.Now().Add(lead).Truncate(time.Second).Add(time.Second - lead)))
	from := time.Now()
	f.Strike(r.t)
	r.pulse.AwaitFiring()
	r.pulse.AwaitCaughtUp()
	worst := r.pulse.WorstDelay(from)
	if r.t.Logf("the latest start was %s after its slot", worst); worst > takeover {
		r.t.Errorf("that is more than %s", takeover)
	}
	f.Heal(r.t)
	return worst
}

func (r rig) gatewayThatHolds(executor string) *harness.Node {
	holder := r.AwaitSettled().GatewayShards[ident.GatewayShard(executor)].Owner
	return r.GatewayNodes[slices.IndexFunc(r.GatewayNodes, func(n *harness.Node) bool { return n.ID() == holder })]
}

func TestNoSlotIsLostOrDoubledWhenNodesFail(t *testing.T) {
	t.Parallel()
	backing := sharedBacking(t)
	cluster := harness.StartCluster(t, backing, 2)
	run := faultRunner(t, cluster)

	run("a frozen scheduler wakes and its writes are refused", func(r rig) {
		// Commits that are under way when it freezes run out of time instead, and leave none to refuse.
		const tries = 5
		frozen := r.Schedulers[0]
		logged, freeze := len(frozen.Output()), fault.Freeze(frozen.Process)
		for range tries {
			freeze.Strike(r.t)
			r.AwaitShares(1)
			r.pulse.AwaitFiring()
			freeze.Heal(r.t)
			r.AwaitSettled()
			if r.pulse.AwaitFiring(); strings.Contains(frozen.Output()[logged:], "the lease has a newer token") {
				return
			}
		}
		r.t.Errorf("in %d tries, none of its commits was refused", tries)
	})

	run("a frozen gateway wakes and its roster is ignored", func(r rig) {
		frozen, number := r.gatewayThatHolds("recorder"), ident.GatewayShard("recorder")
		stale, freeze := r.AwaitSettled().GatewayShards[number], fault.Freeze(frozen.Process)
		freeze.Strike(r.t)
		var current api.Shard
		harness.AwaitThat(r.t, "the other gateway takes over", func() bool {
			current = r.AwaitShares(2).GatewayShards[number]
			return current.Owner != stale.Owner
		})
		r.pulse.AwaitFiring()
		freeze.Heal(r.t)

		// This is the worst that it could still have in hand: a roster with no executors.
		bus := harness.Must(settings.Kafka{KafkaBrokers: backing.Brokers, KafkaNamespace: r.Namespace}.Bus(r.t.Context(), slog.Default(), kafkabus.Rosters))(r.t)
		defer bus.Close()
		for range 20 {
			roster := message.Roster{Shard: number, Holder: stale.Owner, Token: stale.Token, Sequence: 1 << 40, At: time.Now()}
			if err := bus.PublishRosters(r.t.Context(), []message.Roster{roster}); err != nil {
				r.t.Fatal(err)
			}
			if seen := harness.Must(r.API.Cluster(r.t.Context()))(r.t).GatewayShards[number]; seen.Token < current.Token {
				r.t.Fatalf("the scheduler went back from %+v to %+v", current, seen)
			}
		}
	})

	run("an executor on one gateway only gets each attempt once", func(r rig) {
		only := r.StartRecorder("only", r.Gateways[0])
		took := func() int {
			return len(slices.DeleteFunc(r.Starts(""), func(e record.Entry) bool { return e.Instance != "only" }))
		}
		harness.AwaitThat(r.t, "it takes work", func() bool { return took() > 0 })
		r.suffer(fault.Kill(r.GatewayNodes[0].Process))
		before := took()
		harness.AwaitThat(r.t, "it takes work again", func() bool { return took() > before+5 })
		// A trigger that went to the dead gateway must be repeated before it leaves, or its outcome is unknown.
		r.AwaitSessions("only", 1)
		r.pulse.AwaitCaughtUp()
		only.Stop()
	})

	run("a rolling restart of every service", func(r rig) {
		for _, node := range r.Nodes() {
			r.suffer(fault.Term(node.Process))
			r.AwaitSettled()
		}
	})

	// These are timed, so they come when the other tests have started their servers.
	for _, victim := range []struct {
		name string
		node func(rig) *harness.Node
	}{
		{"a scheduler", func(r rig) *harness.Node { return r.Schedulers[0] }},
		{"a gateway", func(r rig) *harness.Node { return r.gatewayThatHolds("recorder") }},
		{"an admin", func(r rig) *harness.Node { return r.Admins[0] }},
	} {
		run("SIGKILL "+victim.name, func(r rig) { r.delayFrom(fault.Kill(victim.node(r).Process)) })
		run("SIGTERM "+victim.name, func(r rig) {
			// Other tests on the machine can spoil a try, but not as much as leases that are left to run out.
			const tries, expiry = 3, 3 * time.Second
			for range tries {
				switch delay := r.delayFrom(fault.Term(victim.node(r).Process)); {
				case delay <= handover:
					return
				case delay > expiry:
					r.t.Fatalf("a slot started %s late, as if the node had handed nothing over", delay)
				}
				r.awaitWhole()
			}
			r.t.Errorf("in %d tries, some slot always started more than %s late", tries, handover)
		})
	}

	last := cluster.Starts("")
	harness.CheckEvents(t, harness.AwaitEvents(t, backing.Brokers, cluster.Namespace, last[len(last)-1].Execution))
}
