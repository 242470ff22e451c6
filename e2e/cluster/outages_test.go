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
func (r rig) expectShownDown(server string) {
	r.t.Helper()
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
		harness.Must(r.API.Cluster(r.t.Context()))(r.t)
		quickest = min(quickest, time.Since(began))
	}
	if quickest > 500*time.Millisecond {
		r.t.Errorf("a look at the cluster takes %s", quickest)
	}
}

// outlast stops a server while two attempts run, of which one ends during the outage.
func (r rig) outlast(name string, server fault.Server, dependants []*harness.Node, brokers []string) {
	r.Apply(spec.Job{ID: "long", Overlap: spec.Overlap{Policy: "allow"}})
	outlasts, endsDuring := harness.NewGate(r.t), harness.NewGate(r.t)
	long, short := r.Trigger("long", "until", outlasts.Path), r.Trigger("long", "until", endsDuring.Path)
	r.AwaitState(long, api.Running)
	r.AwaitState(short, api.Running)

	down := fault.Outage(name, server)
	down.Strike(r.t)
	over := time.After(outage)
	for _, node := range dependants {
		harness.AwaitThat(r.t, node.Name+" says what it lacks", func() bool { return strings.Contains(fmt.Sprint(node.Ready()), name) })
	}
	endsDuring.Open()
	if name != "database" { // Without that, nobody can be authenticated.
		r.expectShownDown(name)
	}
	<-over
	down.Heal(r.t)
	r.AwaitIntegrations("database ok", "kafka ok", "redis ok")

	recorded := r.AwaitState(short, api.Succeeded).EndedAt
	ends := r.Ends("long")
	if ended := ends[len(ends)-1].At; recorded.Sub(ended).Abs() > time.Second {
		r.t.Errorf("it ended at %s, but is recorded as ending at %s", ended, recorded)
	}
	r.pulse.AwaitFiring()
	outlasts.Open()
	if attempts := r.AwaitState(long, api.Succeeded).Attempts; len(attempts) != 1 || attempts[0].Late {
		r.t.Errorf("the long attempt was given up: %+v", attempts)
	}
	harness.CheckEvents(r.t, harness.AwaitEvents(r.t, brokers, r.Namespace, short))
}

func TestAnOutageOfTheDatabaseOrKafkaDelaysWorkAndLosesNone(t *testing.T) {
	t.Parallel()
	postgres, kafka, redis := testserver.StartPostgres(t), testserver.StartKafka(t), testserver.StartRedis(t)
	cluster := harness.StartCluster(t, harness.Backing{DatabaseURL: postgres.NewDatabase(t), RedisURL: redis.URL(), Brokers: kafka.Brokers()}, 2)
	run := faultRunner(t, cluster)

	run("the database stops", func(r rig) { r.outlast("database", postgres, slices.Concat(r.Schedulers, r.Admins), kafka.Brokers()) })
	run("Kafka stops", func(r rig) { r.outlast("kafka", kafka, slices.Concat(r.Schedulers, r.GatewayNodes), kafka.Brokers()) })

	run("Kafka and Redis stop, so that no gateway can tell if it is alone", func(r rig) {
		r.Apply(spec.Job{ID: "isolated"})
		gate := harness.NewGate(r.t)
		id := r.Trigger("isolated", "until", gate.Path)
		r.AwaitState(id, api.Running)

		kafka.Stop(r.t)
		redis.Stop(r.t)
		for _, node := range r.GatewayNodes {
			harness.AwaitThat(r.t, node.Name+" turns executors away", func() bool { return strings.Contains(fmt.Sprint(node.Ready()), "neither Redis nor Kafka") })
		}
		gate.Open()
		redis.Start(r.t)
		kafka.Start(r.t)
		if attempts := r.AwaitState(id, api.Succeeded).Attempts; len(attempts) != 1 || attempts[0].Late {
			r.t.Errorf("the attempt was given up: %+v", attempts)
		}
		r.pulse.AwaitFiring()
	})
}

func TestLosingFramesRedisOrATopicLosesNoWorkAndDoublesNone(t *testing.T) {
	t.Parallel()
	kafka, redis := testserver.SharedKafka(t), testserver.StartRedis(t)
	cluster := harness.StartCluster(t, harness.Backing{DatabaseURL: testserver.PostgresURL(t), RedisURL: redis.URL(), Brokers: kafka.Brokers()}, 2)
	loseFrames(t, cluster)
	run := faultRunner(t, cluster)

	run("Redis stops", func(r rig) { r.outlast("redis", redis, r.GatewayNodes, kafka.Brokers()) })

	run("Redis is flushed", func(r rig) {
		before := r.AwaitSettled().GatewayShards
		r.suffer(fault.Flush(redis))
		harness.AwaitThat(r.t, "every gateway shard has a higher token", func() bool {
			return slices.EqualFunc(before, r.AwaitShares(2).GatewayShards, func(was, is api.Shard) bool { return is.Token > was.Token })
		})
	})

	run("each topic is deleted", func(r rig) {
		for _, topic := range fault.Topics {
			r.suffer(fault.DeleteTopic(kafka, r.Namespace, topic))
			r.pulse.AwaitFiring()
		}
		harness.AwaitEvents(r.t, kafka.Brokers(), r.Namespace, r.Trigger("long"))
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
