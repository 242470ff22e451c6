package kafkabus

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/segmentio/kafka-go"
)

// dialStagger is how long one broker is asked alone, before the next is asked too.
const dialStagger = 100 * time.Millisecond

// link is a Kafka client for one topic, with the metadata that it got from one broker when it connected.
//
// The client is given a single address. Given several, it would dial them in turn under one
// deadline, so a silent broker would use that up. It also answers for metadata from a cache,
// even once its broker has gone, so only a new link has an answer that is known to be fresh.
type link struct {
	client    *kafka.Client
	transport *kafka.Transport
	// address is that of the broker that was asked.
	address string
	// brokers has the addresses of the live ones.
	brokers []string
	// topicErr is why the topic cannot be described. leaders and replicas are then empty.
	topicErr error
	// leaders has an address for each partition, or "" for one that has no leader.
	leaders []string
	// replicas is the fewest that any partition has.
	replicas int
}

// close lets the requests that are under way finish.
func (l *link) close() { l.transport.CloseIdleConnections() }

func (l *link) leaderOf(partition int) string {
	if partition >= len(l.leaders) {
		return ""
	}
	return l.leaders[partition]
}

// dialAny returns a link through the first of the brokers that answers. It asks them in
// a random order, since one that is cut off from the others goes on giving old answers.
func dialAny(ctx context.Context, cfg Config, topic string, addresses []string) (*link, error) {
	type answer struct {
		link *link
		err  error
	}
	addresses = slices.Compact(slices.Sorted(slices.Values(addresses)))
	rand.Shuffle(len(addresses), func(i, j int) { addresses[i], addresses[j] = addresses[j], addresses[i] })

	var dialers sync.WaitGroup
	defer dialers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	answers := make(chan answer)
	ask := func(address string) {
		l, err := dial(ctx, cfg, topic, address)
		select {
		case answers <- answer{l, err}:
		case <-ctx.Done():
			if l != nil {
				l.close()
			}
		}
	}

	var failure error
	for asked, failed := 0, 0; failed < len(addresses); {
		var next <-chan time.Time
		if asked < len(addresses) {
			address := addresses[asked]
			dialers.Go(func() { ask(address) })
			asked++
			next = time.After(dialStagger)
		}
		select {
		case got := <-answers:
			if got.err == nil {
				return got.link, nil
			}
			failed++
			// A refusal says more than a broker that is down.
			if failure == nil || !errors.Is(classify(got.err), ErrUnreachable) {
				failure = got.err
			}
		case <-next:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return nil, failure
}

func dial(ctx context.Context, cfg Config, topic, address string) (*link, error) {
	transport := &kafka.Transport{
		ClientID: "hotaru", TLS: cfg.TLS, SASL: cfg.SASL,
		DialTimeout: requestTimeout, MetadataTTL: requestTimeout, MetadataTopics: []string{topic},
	}
	client := &kafka.Client{Addr: kafka.TCP(address), Timeout: requestTimeout, Transport: transport}
	l := &link{client: client, transport: transport, address: address}
	cluster, err := l.client.Metadata(ctx, &kafka.MetadataRequest{Topics: []string{topic}})
	if err != nil {
		l.close()
		return nil, err
	}
	for _, broker := range cluster.Brokers {
		l.brokers = append(l.brokers, addressOf(broker))
	}
	partitions := cluster.Topics[0].Partitions
	l.topicErr = cluster.Topics[0].Error
	if l.topicErr == nil && len(partitions) == 0 {
		l.topicErr = kafka.LeaderNotAvailable
	}
	// The client has sorted them by number.
	for i, partition := range partitions {
		l.leaders = append(l.leaders, addressOf(partition.Leader))
		if i == 0 || len(partition.Replicas) < l.replicas {
			l.replicas = len(partition.Replicas)
		}
	}
	return l, nil
}

func addressOf(broker kafka.Broker) string {
	if broker.Host == "" {
		return ""
	}
	return net.JoinHostPort(broker.Host, strconv.Itoa(broker.Port))
}
