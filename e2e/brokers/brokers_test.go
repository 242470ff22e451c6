//go:build unix && brokers

// Package brokers_test runs Hotaru on three Kafka brokers. That is too slow for `make test`; `make brokers` runs it.
package brokers_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/e2e/fault"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/bus/kafkabus"
	"github.com/hotaru/hotaru/shared/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

func TestThreeBrokers(t *testing.T) {
	brokers := testserver.StartKafkaCluster(t, 3)
	harness.AwaitThat(t, "each broker knows all", func() bool {
		return !slices.ContainsFunc(brokers, func(k *testserver.Kafka) bool { return len(metadata(t, k).Brokers) < 3 })
	})
	t.Run("dispatch outlasts the leader of the rosters", func(t *testing.T) { loseLeaders(t, brokers) })
	t.Run("a silent broker holds up no start", func(t *testing.T) { startBesideSilentBroker(t, brokers) })
	t.Run("a topic with one replica is reported, and so is its loss", func(t *testing.T) { loseOnlyReplica(t, brokers) })
}

func backing(t *testing.T, brokers testserver.KafkaCluster) harness.Backing {
	return harness.Backing{DatabaseURL: testserver.PostgresURL(t), RedisURL: testserver.RedisURL(t), Brokers: brokers.Brokers()}
}

// metadata asks one broker afresh. It is empty if that does not answer.
func metadata(t testing.TB, broker *testserver.Kafka, topics ...string) kafka.MetadataResponse {
	transport := &kafka.Transport{}
	defer transport.CloseIdleConnections()
	client := kafka.Client{Addr: kafka.TCP(broker.Brokers()...), Transport: transport, Timeout: 2 * time.Second}
	response, err := client.Metadata(t.Context(), &kafka.MetadataRequest{Topics: topics})
	if err != nil {
		return kafka.MetadataResponse{}
	}
	return *response
}

// leaderOf returns the index of the broker that leads a topic's first partition, as asked knows it, or -1.
func leaderOf(t testing.TB, brokers testserver.KafkaCluster, asked int, topic string) int {
	topics := metadata(t, brokers[asked], topic).Topics
	if len(topics) == 0 || len(topics[0].Partitions) == 0 {
		return -1
	}
	leader := topics[0].Partitions[0].Leader
	return slices.Index(brokers.Brokers(), net.JoinHostPort(leader.Host, strconv.Itoa(leader.Port)))
}

func awaitInSync(t testing.TB, brokers testserver.KafkaCluster) {
	harness.Await(t, func() error {
		topics := metadata(t, brokers[0]).Topics
		for _, topic := range topics {
			for _, partition := range topic.Partitions {
				if len(partition.Isr) != 3 {
					return fmt.Errorf("%s has %d replicas in sync", topic.Name, len(partition.Isr))
				}
			}
		}
		if len(topics) == 0 {
			return errors.New("there are no topics")
		}
		return nil
	})
}

func loseLeaders(t *testing.T, brokers testserver.KafkaCluster) {
	// Slots are a second apart, and two round trips of the bus must follow the election.
	const margin = 2 * time.Second
	cluster := harness.StartCluster(t, backing(t, brokers), 2)
	rosters, run := cluster.Namespace+".rosters", fault.Runner(t, cluster)
	for name, strike := range map[string]func(*testing.T, *testserver.Kafka) (heal func()){
		"killed": func(t *testing.T, k *testserver.Kafka) func() {
			k.Stop(t)
			return func() { k.Start(t) }
		},
		"frozen": func(t *testing.T, k *testserver.Kafka) func() { return k.Freeze(t) },
	} {
		run(name, func(r fault.Rig) {
			awaitInSync(r.T, brokers)
			victim := leaderOf(r.T, brokers, 0, rosters)
			struck := time.Now()
			heal := strike(r.T, brokers[victim])
			harness.AwaitThat(r.T, "another leader is elected", func() bool {
				leader := leaderOf(r.T, brokers, (victim+1)%3, rosters)
				return leader >= 0 && leader != victim
			})
			election := time.Since(struck)
			r.Pulse.AwaitFiring()
			r.Pulse.AwaitCaughtUp()
			delay := r.Pulse.WorstDelay(struck)
			r.T.Logf("the election took %s, and the latest start was %s after its slot", election, delay)
			if delay > election+margin {
				r.T.Errorf("that is more than %s longer", margin)
			}
			awaitKafkaState(r.Hotaru, r.T, api.IntegrationOK)
			heal()
		})
	}
	awaitInSync(t, brokers)
}

func awaitKafkaState(h *harness.Hotaru, t *testing.T, state string) (found api.Integration) {
	harness.AwaitThat(t, "kafka is "+state, func() bool {
		found = harness.Must(h.API.Cluster(t.Context()))(t).Integrations[1]
		return found.State == state
	})
	return found
}

func startBesideSilentBroker(t *testing.T, brokers testserver.KafkaCluster) {
	silent := harness.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer silent.Close()
	namespace := rand.Text()
	// The addresses are asked in a random order.
	for range 10 {
		bus := kafkabus.New(kafkabus.Config{Brokers: []string{silent.Addr().String(), brokers.Brokers()[0]}, Namespace: namespace})
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second) // A silent broker is given up on after 6 s.
		err := bus.Prepare(ctx, kafkabus.Rosters)
		cancel()
		bus.Close()
		if err != nil {
			t.Fatal(err)
		}
	}
}

func loseOnlyReplica(t *testing.T, brokers testserver.KafkaCluster) {
	cluster := harness.StartCluster(t, backing(t, brokers), 1)
	cluster.CLI("doctor").Expect(t, true)

	// The topic is made again as a broker with its stock settings would.
	rosters := cluster.Namespace + ".rosters"
	for _, node := range cluster.Nodes() {
		node.Stop()
	}
	brokers[0].DeleteTopic(t, rosters)
	client := kafka.Client{Addr: kafka.TCP(brokers.Brokers()...)}
	harness.Await(t, func() error {
		response, err := client.CreateTopics(t.Context(), &kafka.CreateTopicsRequest{Topics: []kafka.TopicConfig{{
			Topic: rosters, NumPartitions: 1, ReplicationFactor: 1, ConfigEntries: []kafka.ConfigEntry{{ConfigName: "max.message.bytes", ConfigValue: "8388608"}},
		}}})
		if err != nil {
			return err
		}
		return response.Errors[rosters]
	})
	for _, node := range cluster.Nodes() {
		node.Start()
	}
	cluster.AwaitReady()
	cluster.CLI("doctor").Expect(t, false, rosters+" has a replication factor of 1, and should have 3")

	brokers[leaderOf(t, brokers, 0, rosters)].Stop(t)
	harness.AwaitThat(t, "the lost topic is named", func() bool {
		return strings.Contains(awaitKafkaState(cluster.Hotaru, t, api.IntegrationFailing).Detail, rosters)
	})
}

func TestASettingThatThePolicyRefusesIsNamed(t *testing.T) {
	bus := kafkabus.New(kafkabus.Config{Brokers: testserver.StartKafkaThatRefuses(t, "segment.ms").Brokers()})
	defer bus.Close()
	err := bus.Prepare(t.Context(), kafkabus.Commands)
	if err == nil || !strings.Contains(err.Error(), "policy refuses") || !strings.Contains(err.Error(), "segment.ms may not be set") {
		t.Errorf("got %v", err)
	}
}
