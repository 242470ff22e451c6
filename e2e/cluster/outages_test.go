//go:build unix

package cluster_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/fault"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/testserver"
)

// outage is longer than every lease, and than the grace after which an attempt is lost.
const outage = 15 * time.Second

// expectShownDown checks what people see during an outage of Kafka or Redis.
func expectShownDown(r fault.Rig, server string) {
	r.T.Helper()
	other := map[string]string{"kafka": "redis", "redis": "kafka"}[server]
	r.AwaitIntegrations(server+" failing", other+" ok", "database ok")
	for i, gateway := range r.Gateways {
		executor := fmt.Sprint("without-", server, i)
		r.BeRefused(gateway, executor)
		r.AwaitRefused(executor, "integration key")
	}
	// The quickest of a few says more of the call than of the machine.
	quickest := harness.Patience
	for range 5 {
		began := time.Now()
		harness.Must(r.API.Cluster(r.T.Context()))(r.T)
		quickest = min(quickest, time.Since(began))
	}
	if quickest > 500*time.Millisecond {
		r.T.Errorf("a look at the cluster takes %s", quickest)
	}
}

// outlast stops a server while two attempts run, of which one ends during the outage.
func outlast(r fault.Rig, name string, server fault.Server, dependants []*harness.Node, brokers []string) {
	r.Apply(spec.Job{ID: "long", Overlap: spec.Overlap{Policy: "allow"}})
	outlasts, endsDuring := harness.NewGate(r.T), harness.NewGate(r.T)
	long, short := r.Trigger("long", "until", outlasts.Path), r.Trigger("long", "until", endsDuring.Path)
	r.AwaitState(long, api.Running)
	r.AwaitState(short, api.Running)

	down := fault.Outage(name, server)
	down.Strike(r.T)
	over := time.After(outage)
	for _, node := range dependants {
		harness.AwaitThat(r.T, node.Name+" says what it lacks", func() bool { return strings.Contains(fmt.Sprint(node.Ready()), name) })
	}
	endsDuring.Open()
	if name != "database" { // Without that, nobody can be authenticated.
		expectShownDown(r, name)
	}
	<-over
	down.Heal(r.T)
	r.AwaitIntegrations("database ok", "kafka ok", "redis ok")

	recorded := r.AwaitState(short, api.Succeeded).EndedAt
	ends := r.Ends("long")
	if ended := ends[len(ends)-1].At; recorded.Sub(ended).Abs() > time.Second {
		r.T.Errorf("it ended at %s, but is recorded as ending at %s", ended, recorded)
	}
	r.Pulse.AwaitFiring()
	outlasts.Open()
	if attempts := r.AwaitState(long, api.Succeeded).Attempts; len(attempts) != 1 || attempts[0].Late {
		r.T.Errorf("the long attempt was given up: %+v", attempts)
	}
	harness.CheckEvents(r.T, harness.AwaitEvents(r.T, brokers, r.Namespace, short))
}

func TestAnOutageOfTheDatabaseOrKafkaDelaysWorkAndLosesNone(t *testing.T) {
	t.Parallel()
	postgres, kafka, redis := testserver.StartPostgres(t), testserver.StartKafka(t), testserver.StartRedis(t)
	cluster := harness.StartCluster(t, harness.Backing{DatabaseURL: postgres.NewDatabase(t), RedisURL: redis.URL(), Brokers: kafka.Brokers()}, 2)
	run := fault.Runner(t, cluster)

	run("the database stops", func(r fault.Rig) {
		outlast(r, "database", postgres, slices.Concat(r.Schedulers, r.Admins), kafka.Brokers())
	})
	run("Kafka stops", func(r fault.Rig) {
		outlast(r, "kafka", kafka, slices.Concat(r.Schedulers, r.GatewayNodes), kafka.Brokers())
	})

	run("Kafka and Redis stop, so that no gateway can tell if it is alone", func(r fault.Rig) {
		r.Apply(spec.Job{ID: "isolated"})
		gate := harness.NewGate(r.T)
		id := r.Trigger("isolated", "until", gate.Path)
		r.AwaitState(id, api.Running)

		kafka.Stop(r.T)
		redis.Stop(r.T)
		for _, node := range r.GatewayNodes {
			harness.AwaitThat(r.T, node.Name+" turns executors away", func() bool { return strings.Contains(fmt.Sprint(node.Ready()), "neither Redis nor Kafka") })
		}
		gate.Open()
		redis.Start(r.T)
		kafka.Start(r.T)
		if attempts := r.AwaitState(id, api.Succeeded).Attempts; len(attempts) != 1 || attempts[0].Late {
			r.T.Errorf("the attempt was given up: %+v", attempts)
		}
		r.Pulse.AwaitFiring()
	})
}

func TestLosingFramesRedisOrATopicLosesNoWorkAndDoublesNone(t *testing.T) {
	t.Parallel()
	kafka, redis := testserver.SharedKafka(t), testserver.StartRedis(t)
	cluster := harness.StartCluster(t, harness.Backing{DatabaseURL: testserver.PostgresURL(t), RedisURL: redis.URL(), Brokers: kafka.Brokers()}, 2)
	loseFrames(t, cluster)
	run := fault.Runner(t, cluster)

	run("Redis stops", func(r fault.Rig) { outlast(r, "redis", redis, r.GatewayNodes, kafka.Brokers()) })

	run("Redis is flushed", func(r fault.Rig) {
		before := r.AwaitSettled().GatewayShards
		r.Suffer(fault.Flush(redis))
		harness.AwaitThat(r.T, "every gateway shard has a higher token", func() bool {
			return slices.EqualFunc(before, r.AwaitShares(2).GatewayShards, func(was, is api.Shard) bool { return is.Token > was.Token })
		})
	})

	run("each topic is deleted", func(r fault.Rig) {
		for _, topic := range fault.Topics {
			r.Suffer(fault.DeleteTopic(kafka, r.Namespace, topic))
			r.Pulse.AwaitFiring()
		}
		harness.AwaitEvents(r.T, kafka.Brokers(), r.Namespace, r.Trigger("long"))
	})
}

// loseFrames runs one attempt through each fault of its executor's only link.
func loseFrames(t *testing.T, cluster *harness.Cluster) {
	link := harness.StartProxy(t, cluster.Gateways[0])
	defer cluster.StartRecorder("linked", link.Addr).Stop()

	type ordeal struct {
		lose string
		cut  bool
	}
	ordeals := map[string]ordeal{"connection": {cut: true}, "result-and-connection": {lose: "REPORT_RESULT", cut: true}}
	for _, frame := range fault.Frames {
		ordeals[frame] = ordeal{lose: frame}
	}
	for name, o := range ordeals {
		t.Run(name, func(t *testing.T) {
			h, gate := cluster.During(t), harness.NewGate(t)
			h.Apply(spec.Job{ID: name, Retry: spec.Retry{Attempts: 3}})
			if o.lose != "" {
				fault.Lose(o.lose, 1, link).Strike(t)
			}
			id := h.Trigger(name, "until", gate.Path)
			h.AwaitState(id, api.Running)
			if o.cut && o.lose == "" {
				fault.Cut(link).Strike(t)
			}
			gate.Open()
			harness.AwaitThat(t, "the frame is lost", func() bool { return link.HasLost(o.lose) })
			if o.cut {
				fault.Cut(link).Strike(t)
			}
			if execution := h.AwaitState(id, api.Succeeded); len(execution.Attempts) != 1 || len(h.Starts(name)) != 1 {
				t.Errorf("it started %d times: %+v", len(h.Starts(name)), execution)
			}
		})
	}
}
