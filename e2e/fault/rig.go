//go:build unix

package fault

import (
	"slices"
	"testing"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/harness"
)

var instances = []string{"a", "b", "c"}

// Rig is a cluster with two of each service and three executors, during one fault.
type Rig struct {
	*harness.Cluster
	T     *testing.T
	Pulse *harness.Pulse
}

// Runner starts the executors, and returns what runs a fault as a subtest.
// Jobs fire every second throughout, and are audited afterwards.
func Runner(t *testing.T, cluster *harness.Cluster) func(name string, harm func(Rig)) {
	t.Helper()
	for _, instance := range instances {
		cluster.StartRecorder(instance)
	}
	return func(name string, harm func(Rig)) {
		passed := t.Run(name, func(t *testing.T) {
			r := Rig{Cluster: cluster.During(t), T: t}
			before := r.AwaitWhole()
			r.Pulse = r.StartPulse(12, func(i int, job *spec.Job) {
				if i%2 == 1 {
					job.Params, job.Overlap.Policy = map[string]string{"takes": "300ms"}, "allow"
				}
			})
			harm(r)
			after := r.AwaitSettled()
			r.Pulse.Audit()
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

// AwaitWhole waits until the cluster has settled, and each executor is on both gateways.
func (r Rig) AwaitWhole() api.Cluster {
	r.T.Helper()
	view := r.AwaitSettled()
	for _, instance := range instances {
		r.AwaitSessions(instance, len(r.Gateways))
	}
	return view
}

// Suffer strikes, and heals at once.
func (r Rig) Suffer(f Fault) {
	r.T.Helper()
	f.Strike(r.T)
	f.Heal(r.T)
}
