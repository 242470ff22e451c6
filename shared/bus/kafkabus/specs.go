package kafkabus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/segmentio/kafka-go"
)

// Topic is one of the bus's topics.
type Topic int

// The topics.
const (
	Commands Topic = iota
	Reports
	Rosters
	Events
)

// spec is how a topic is created, and written to.
type spec struct {
	suffix     string
	partitions int
	retention  time.Duration
	// maxBytes is the least max.message.bytes that will do.
	maxBytes    int
	compression kafka.Compression
}

var specs = [...]spec{
	Commands: {suffix: "commands", partitions: 8, retention: 10 * time.Minute, maxBytes: 1_000_000},
	// Few partitions, since each costs every scheduler a fetch loop.
	Reports: {suffix: "reports", partitions: 4, retention: time.Hour, maxBytes: 1_000_000},
	// A roster cannot be split.
	Rosters: {suffix: "rosters", partitions: 1, retention: 10 * time.Minute, maxBytes: 8 << 20, compression: kafka.Snappy},
	Events:  {suffix: "execution-events", partitions: 8, retention: 7 * 24 * time.Hour, maxBytes: 1_000_000, compression: kafka.Snappy},
}

// safeReplicas lets a topic survive the loss of one broker with two replicas in sync.
const safeReplicas = 3

func (t *topic) wantedReplicas(l *link) int {
	return cmp.Or(t.cfg.ReplicationFactor, min(max(len(l.brokers), 1), safeReplicas))
}

// create succeeds too if another node has just created the topic.
func (t *topic) create(ctx context.Context, l *link) error {
	millis := func(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) }
	response, err := l.client.CreateTopics(ctx, &kafka.CreateTopicsRequest{Topics: []kafka.TopicConfig{{
		Topic: t.name, NumPartitions: t.spec.partitions, ReplicationFactor: t.wantedReplicas(l),
		ConfigEntries: []kafka.ConfigEntry{
			{ConfigName: "cleanup.policy", ConfigValue: "delete"},
			{ConfigName: "retention.ms", ConfigValue: millis(t.spec.retention)},
			// Kafka deletes only whole segments, which by default last a week.
			{ConfigName: "segment.ms", ConfigValue: millis(min(t.spec.retention, 24*time.Hour))},
			{ConfigName: "max.message.bytes", ConfigValue: strconv.Itoa(t.spec.maxBytes)},
		},
	}}})
	if err == nil {
		err = response.Errors[t.name]
	}
	switch {
	case err == nil:
		t.log.Info("created a Kafka topic", "topic", t.name, "partitions", t.spec.partitions, "replicas", t.wantedReplicas(l))
		return nil
	case errors.Is(err, kafka.TopicAlreadyExists):
		return nil
	case errors.Is(err, kafka.PolicyViolation):
		return fmt.Errorf("it is missing, and the cluster's policy refuses one of its settings; "+
			"create it with settings that the policy allows, cleanup.policy=delete and max.message.bytes of at least %d: %w",
			t.spec.maxBytes, err)
	case errors.Is(err, kafka.TopicAuthorizationFailed), errors.Is(err, kafka.ClusterAuthorizationFailed):
		return fmt.Errorf("it is missing, and this user may not create it; "+
			"allow that, or create it with %d partitions, cleanup.policy=delete and max.message.bytes=%d: %w",
			t.spec.partitions, t.spec.maxBytes, err)
	}
	return fmt.Errorf("create it: %w", t.markBroken(ctx, err))
}

// check refuses the settings with which messages would be dropped or refused.
func (t *topic) check(ctx context.Context, l *link) error {
	if l.replicas < t.wantedReplicas(l) {
		t.log.Warn("a Kafka topic has too few replicas", "topic", t.name, "replicas", l.replicas, "wanted", t.wantedReplicas(l))
	}
	response, err := l.client.DescribeConfigs(ctx, &kafka.DescribeConfigsRequest{Resources: []kafka.DescribeConfigRequestResource{{
		ResourceType: kafka.ResourceTypeTopic, ResourceName: t.name, ConfigNames: []string{"cleanup.policy", "max.message.bytes"},
	}}})
	var entries []kafka.DescribeConfigResponseConfigEntry
	if err == nil && len(response.Resources) > 0 {
		entries, err = response.Resources[0].ConfigEntries, response.Resources[0].Error
	}
	if errors.Is(err, kafka.TopicAuthorizationFailed) {
		t.log.Warn("cannot check a Kafka topic's settings without the DescribeConfigs permission", "topic", t.name)
		return nil
	}
	if err != nil {
		return fmt.Errorf("read its settings: %w", t.markBroken(ctx, err))
	}
	for _, entry := range entries {
		switch entry.ConfigName {
		case "cleanup.policy":
			if strings.Contains(entry.ConfigValue, "compact") {
				return errors.New("it is compacted, which keeps only the last record of each key; set cleanup.policy=delete")
			}
		case "max.message.bytes":
			if size, err := strconv.Atoi(entry.ConfigValue); err == nil && size < t.spec.maxBytes {
				return fmt.Errorf("its max.message.bytes is %d; set it to at least %d", size, t.spec.maxBytes)
			}
		}
	}
	return nil
}
