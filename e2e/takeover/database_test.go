//go:build unix

package takeover_test

import (
	"context"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/fault"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/testserver"
)

func TestFiringResumesInTimeWhenThePrimaryHangs(t *testing.T) {
	const promotedAfter = 3 * time.Second
	primary := testserver.StartPostgres(t, "fsync=off")
	url := primary.NewDatabase(t)
	replica := primary.StartReplica(t)
	cluster := harness.StartCluster(t, harness.Backing{
		DatabaseURL: testserver.WithHosts(t, url, primary.Addr()+","+replica.Addr()),
		RedisURL:    testserver.RedisURL(t),
		Brokers:     testserver.KafkaBrokers(t),
	}, 2)
	cluster.Apply(spec.Job{ID: "manual", Overlap: spec.Overlap{Policy: "allow"}})

	fault.Runner(t, cluster)("it never wakes", func(r fault.Rig) {
		hang := func(t testing.TB) {
			primary.Freeze(t)
			promotion := time.After(promotedAfter)
			occupyPools(r)
			expectNoneReady(t, r.Admins[0]) // Its check takes 2 s to fail.
			<-promotion
			expectNoneReady(t, r.Schedulers...)
			replica.Promote(t)
		}
		expectDelayWithin(r, 10*time.Second, fault.Fault{Strike: hang, Heal: func(testing.TB) {}})
		awaitQuickTriggers(r)
	})
}

// occupyPools makes more calls than a pool has connections, with callers that soon give up.
func occupyPools(r fault.Rig) {
	for range 30 {
		go func() {
			ctx, cancel := context.WithTimeout(r.T.Context(), time.Second)
			defer cancel()
			_, _ = r.API.Trigger(ctx, "manual", api.TriggerRequest{}, "") // It cannot succeed in time.
		}()
	}
}

func expectNoneReady(t testing.TB, nodes ...*harness.Node) {
	for _, node := range nodes {
		if node.Ready() == nil {
			t.Errorf("%s is ready while the database hangs", node.Name)
		}
	}
}

// awaitQuickTriggers fails if triggers go on waiting for a dead connection, or for
// the poll that stands in for a listening connection. That allows one a second.
func awaitQuickTriggers(r fault.Rig) {
	const triggers, limit = 10, 3 * time.Second
	harness.AwaitThat(r.T, "triggers are answered without a poll", func() bool {
		began := time.Now()
		for range triggers {
			r.Trigger("manual")
		}
		return time.Since(began) < limit
	})
}
