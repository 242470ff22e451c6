//go:build unix

// Package takeover_test times how soon firing resumes when a node of a cluster stops.
// It needs the machine to itself: beside other tests, every step waits for a processor.
package takeover_test

import (
	"slices"
	"testing"
	"time"

	"github.com/hotaru/hotaru/e2e/fault"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

func TestFiringResumesInTimeWhenANodeStops(t *testing.T) {
	backing := harness.SharedBacking(t)
	cluster := harness.StartCluster(t, backing, 2)
	run := fault.Runner(t, cluster)

	// Either gateway may be the one that carries the triggers, or holds the executor's shard.
	victims := slices.Concat(cluster.Schedulers[:1], cluster.GatewayNodes, cluster.Admins[:1])
	// The looser limit comes first, while Kafka warms up.
	for _, node := range victims {
		run("SIGKILL "+node.Name, func(r fault.Rig) { expectDelayWithin(r, 10*time.Second, fault.Kill(node.Process)) })
	}
	for _, node := range victims {
		run("SIGTERM "+node.Name, func(r fault.Rig) { expectDelayWithin(r, time.Second, fault.Term(node.Process)) })
	}

	cluster.CheckEventsOfAllStarts(backing.Brokers, cluster.Namespace)
}

// expectDelayWithin strikes just before a slot, heals once firing has resumed,
// and checks how late any slot has started by the time that the cluster is whole.
func expectDelayWithin(r fault.Rig, limit time.Duration, f fault.Fault) {
	r.T.Helper()
	const lead = 10 * time.Millisecond
	<-time.After(time.Until(time.Now().Add(lead).Truncate(time.Second).Add(time.Second - lead)))
	from := time.Now()
	f.Strike(r.T)
	r.Pulse.AwaitFiring()
	f.Heal(r.T)
	// Firing can go on at first, and stall only when the node's leases run out or it comes back.
	r.AwaitWhole()
	r.Pulse.AwaitFiring()
	r.Pulse.AwaitCaughtUp()
	worst := r.Pulse.WorstDelay(from)
	r.T.Logf("the latest start was %s after its slot", worst)
	if worst > limit {
		r.T.Errorf("that is more than %s", limit)
	}
}
