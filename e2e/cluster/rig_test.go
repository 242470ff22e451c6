//go:build unix

package cluster_test

import (
	"slices"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/fault"
	"github.com/hotaru/hotaru/e2e/harness"
)

var instances = []string{"a", "b", "c"}

// rig is a cluster with two of each service and three executors, during one fault.
type rig struct {
	*harness.Cluster
	t     *testing.T
	pulse *harness.Pulse
}

// faultRunner starts the executors, and returns what runs a fault as a subtest.
// Jobs fire every second throughout, and are audited afterwards.
func faultRunner(t *testing.T, cluster *harness.Cluster) func(name string, harm func(rig)) {
	t.Helper()
	for _, instance := range instances {
		cluster.StartRecorder(instance)
	}
	return func(name string, harm func(rig)) {
		passed := t.Run(name, func(t *testing.T) {
			r := rig{Cluster: cluster.During(t), t: t}
			before := r.awaitWhole()
			r.pulse = r.StartPulse(12, func(i int, job *spec.Job) {
				if i%2 == 1 {
					job.Params, job.Overlap.Policy = map[string]string{"takes": "300ms"}, "allow"
				}
			})
			harm(r)
			after := r.AwaitSettled()
			r.pulse.Audit()
			was := slices.Concat(before.Shards, before.GatewayShards)
			for i, shard := range slices.Concat(after.Shards, after.GatewayShards) {
				if shard.Token < was[i].Token || shard.Token == was[i].Token && shard.Owner != was[i].Owner {
					t.Errorf("the lease %+v became %+v", was[i], shard)
				}
			}
		})
		if !passed {
			t.FailNow() // The cluster may be in any state.
		}
	}
}

// awaitWhole waits until the cluster has settled, and each executor is on both gateways.
func (r rig) awaitWhole() api.Cluster {
	r.t.Helper()
	view := r.AwaitSettled()
	for _, instance := range instances {
		r.AwaitSessions(instance, len(r.Gateways))
	}
	return view
}

// suffer strikes, and heals at once.
func (r rig) suffer(f fault.Fault) {
	r.t.Helper()
	f.Strike(r.t)
	f.Heal(r.t)
}
