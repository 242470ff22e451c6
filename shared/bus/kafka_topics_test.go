package bus_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/segmentio/kafka-go"

	"github.com/hotaru/hotaru/shared/bus/kafkabus"
	"github.com/hotaru/hotaru/shared/message"
	"github.com/hotaru/hotaru/shared/testserver"
)

var allTopics = []kafkabus.Topic{kafkabus.Commands, kafkabus.Reports, kafkabus.Rosters, kafkabus.Events}

// operator is a client for what an operator would do with Kafka's own tools.
func operator(t testing.TB, brokers []string) *kafka.Client {
	transport := &kafka.Transport{}
	t.Cleanup(transport.CloseIdleConnections)
	return &kafka.Client{Addr: kafka.TCP(brokers...), Timeout: patience, Transport: transport}
}

// createTopic takes settings as "name=value".
func createTopic(t testing.TB, brokers []string, name string, partitions int, settings ...string) {
	t.Helper()
	topic := kafka.TopicConfig{Topic: name, NumPartitions: partitions, ReplicationFactor: 1}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		topic.ConfigEntries = append(topic.ConfigEntries, kafka.ConfigEntry{ConfigName: key, ConfigValue: value})
	}
	response, err := operator(t, brokers).CreateTopics(t.Context(), &kafka.CreateTopicsRequest{Topics: []kafka.TopicConfig{topic}})
	must(t, err)
	must(t, response.Errors[name])
}

// kcat returns the lines of its output.
func kcat(t testing.TB, brokers []string, input string, args ...string) []string {
	t.Helper()
	var complaints strings.Builder
	cmd := exec.CommandContext(t.Context(), testserver.Kcat(t), append([]string{"-q", "-b", brokers[0]}, args...)...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &complaints
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("kcat: %v: %s", err, &complaints)
	}
	return strings.FieldsFunc(string(output), func(r rune) bool { return r == '\n' })
}

// needsOperator checks that err is not passed off as an outage, and what it says.
func needsOperator(t testing.TB, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err == nil || errors.Is(err, kafkabus.ErrUnreachable) || !strings.Contains(err.Error(), phrase) {
			t.Errorf("got %v, want a lasting error with %q", err, phrase)
		}
	}
}

func TestNodesThatStartTogetherCreateTheTopics(t *testing.T) {
	t.Parallel()
	brokers, namespace := testserver.KafkaBrokers(t), rand.Text()
	prepared := make(chan error, 3)
	for range cap(prepared) {
		b := newKafkaBus(t, brokers, namespace)
		go func() { prepared <- b.Prepare(t.Context(), allTopics...) }()
	}
	must(t, errors.Join(take(t, prepared, cap(prepared))...))

	client := operator(t, brokers)
	for suffix, want := range map[string]string{
		"commands":         "8 delete 600000 1000000",
		"reports":          "4 delete 3600000 1000000",
		"rosters":          "1 delete 600000 8388608",
		"execution-events": "8 delete 604800000 1000000",
	} {
		name := namespace + "." + suffix
		cluster, err := client.Metadata(t.Context(), &kafka.MetadataRequest{Topics: []string{name}})
		must(t, err)
		described, err := client.DescribeConfigs(t.Context(), &kafka.DescribeConfigsRequest{
			Resources: []kafka.DescribeConfigRequestResource{{ResourceType: kafka.ResourceTypeTopic, ResourceName: name}},
		})
		must(t, err)
		settings := map[string]string{}
		for _, entry := range described.Resources[0].ConfigEntries {
			settings[entry.ConfigName] = entry.ConfigValue
		}
		got := fmt.Sprintf("%d %s %s %s", len(cluster.Topics[0].Partitions), settings["cleanup.policy"], settings["retention.ms"], settings["max.message.bytes"])
		if got != want {
			t.Errorf("%s: got %s, want %s", suffix, got, want)
		}
	}
}

func TestATopicThatWouldLoseMessagesIsRefusedWithTheRemedy(t *testing.T) {
	t.Parallel()
	brokers := testserver.KafkaBrokers(t)
	for setting, remedy := range map[string]string{
		"cleanup.policy=compact":        "set cleanup.policy=delete",
		"cleanup.policy=compact,delete": "set cleanup.policy=delete",
		"max.message.bytes=4096":        "max.message.bytes is 4096; set it to at least 1000000",
	} {
		namespace := rand.Text()
		createTopic(t, brokers, namespace+".reports", 1, setting)
		b := newKafkaBus(t, brokers, namespace)
		needsOperator(t, b.Prepare(t.Context(), kafkabus.Reports), namespace+".reports", remedy)
		needsOperator(t, b.Ready(t.Context()), remedy)
		needsOperator(t, b.PublishReports(t.Context(), reports(0, 0, 1)), remedy)
	}
}

func TestMoreReplicasThanBrokersIsRefused(t *testing.T) {
	t.Parallel()
	b := kafkabus.New(kafkabus.Config{Brokers: testserver.KafkaBrokers(t), Namespace: rand.Text(), ReplicationFactor: 3, Log: testLog(t)})
	defer b.Close()
	needsOperator(t, b.Prepare(t.Context(), kafkabus.Rosters), ".rosters", "Replication Factor")
}

func TestTopicsWithOtherNumbersOfPartitionsServe(t *testing.T) {
	t.Parallel()
	brokers, namespace := testserver.KafkaBrokers(t), rand.Text()
	createTopic(t, brokers, namespace+".commands", 3)
	createTopic(t, brokers, namespace+".reports", 1)
	createTopic(t, brokers, namespace+".rosters", 2, "max.message.bytes=8388608")
	l := newLink(t, newKafkaBus(t, brokers, namespace), newKafkaBus(t, brokers, namespace))
	l.carries(t, 3)
}

func TestARecordThatCannotBeReadHoldsUpNothing(t *testing.T) {
	t.Parallel()
	brokers, namespace := testserver.KafkaBrokers(t), rand.Text()
	b := newKafkaBus(t, brokers, namespace)
	must(t, b.PublishReports(t.Context(), reports(0, 0, 1)))
	kcat(t, brokers, "0|not JSON\n"+`0|{"v":2,"messages":[{}]}`+"\n", "-P", "-K|", "-p0", "-t", namespace+".reports")
	must(t, b.PublishReports(t.Context(), reports(0, 1, 2)))
	got, _ := drain(t, b, 0, 0)
	same(t, got, reports(0, 0, 2))
}

func TestReportsOfAnUnknownKindAreLeftOutAndThoseOfALaterVersionAreWaitedAt(t *testing.T) {
	t.Parallel()
	brokers, namespace := testserver.KafkaBrokers(t), rand.Text()
	b, unknown := newKafkaBus(t, brokers, namespace), report(0, 9)
	unknown.Kind = "of-a-later-release"
	must(t, b.PublishReports(t.Context(), []message.Report{unknown, report(0, 0)}))
	const laterVersion = "\x08\x03"
	response, err := operator(t, brokers).Produce(t.Context(), &kafka.ProduceRequest{
		Topic: namespace + ".reports", RequiredAcks: kafka.RequireAll,
		Records: kafka.NewRecordReader(kafka.Record{Key: kafka.NewBytes([]byte("0")), Value: kafka.NewBytes([]byte(laterVersion))}),
	})
	must(t, err)
	must(t, response.Error)
	// Shard 4 has the same partition.
	must(t, b.PublishReports(t.Context(), []message.Report{report(0, 1), report(4, 0)}))

	batch, err := b.ReadReports(t.Context(), 0, 0)
	must(t, err)
	same(t, batch.Reports, reports(0, 0, 1))
	if batch.Drained {
		t.Error("the shard is drained, with reports unread")
	}
	_, err = b.ReadReports(t.Context(), 0, batch.Position)
	needsOperator(t, err, "version 3", "upgrade this node")
	others, _ := drain(t, b, 4, 0)
	same(t, others, reports(4, 0, 1))
}

// kcat's murmur2_random is librdkafka's copy of Java's default partitioner.
func TestEventsArePartitionedAsByJavaAndInOrder(t *testing.T) {
	t.Parallel()
	brokers := testserver.KafkaBrokers(t)
	// Not only a power of two, with which a mistake in the hash's sign would not show.
	for _, partitions := range []int{8, 7} {
		namespace := rand.Text()
		ours, theirs := namespace+".execution-events", namespace+".kcat"
		createTopic(t, brokers, ours, partitions)
		createTopic(t, brokers, theirs, partitions)
		var events []message.Event
		var input strings.Builder
		for n := range 600 {
			job := fmt.Sprint([]string{"", "a", "nightly-bill.", "账单"}[n%4], n%200)
			events = append(events, message.Event{Key: job, Value: fmt.Appendf(nil, `{"n":%d}`, n)})
			fmt.Fprintf(&input, "%s|%s\n", job, events[n].Value)
		}
		b := newKafkaBus(t, brokers, namespace)
		must(t, b.PublishEvents(t.Context(), events[:1]))
		must(t, b.PublishEvents(t.Context(), events[1:]))
		kcat(t, brokers, input.String(), "-P", "-K|", "-t", theirs, "-X", "partitioner=murmur2_random", "-X", "max.in.flight=1",
			"-H", "content-type=application/cloudevents+json")

		read := func(topic string) []string {
			lines := kcat(t, brokers, "", "-C", "-e", "-t", topic, "-X", "fetch.wait.max.ms=20", "-f", `%p %o %k %h %s\n`)
			slices.Sort(lines)
			return lines
		}
		want := read(theirs)
		if len(want) != len(events) {
			t.Fatalf("kcat wrote %d of %d", len(want), len(events))
		}
		same(t, read(ours), want)
	}
}

func TestAnOversizedEventHoldsUpNothing(t *testing.T) {
	t.Parallel()
	brokers, namespace := testserver.KafkaBrokers(t), rand.Text()
	events := []message.Event{{Key: "j", Value: []byte("1")}, {Key: "j", Value: make([]byte, 1<<20)}, {Key: "j", Value: []byte("3")}}
	must(t, newKafkaBus(t, brokers, namespace).PublishEvents(t.Context(), events))
	same(t, kcat(t, brokers, "", "-C", "-e", "-t", namespace+".execution-events"), []string{"1", "3"})
}
