// Package kafkabus carries messages between schedulers and gateways, and events
// to users' consumers, through Kafka. It produces and fetches directly: a consumer
// group would add rebalances, and a batching writer would add its linger.
package kafkabus

import (
	"cmp"
	"context"
	"crypto/tls"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/segmentio/kafka-go/sasl"

	"github.com/hotaru/hotaru/shared/domain/text"
)

const (
	// requestTimeout is how long a broker may be silent before it is given up on.
	requestTimeout = 6 * time.Second
	// retryPause is how long a reader waits after a failure.
	retryPause = 250 * time.Millisecond
)

// Config says how to reach a Kafka cluster. Only Brokers is required.
type Config struct {
	// Brokers are host:port addresses to learn the cluster from.
	Brokers []string
	// Namespace starts each topic's name. The default is "hotaru".
	Namespace string
	TLS       *tls.Config
	SASL      sasl.Mechanism
	// ReplicationFactor is for topics that the bus creates. Zero is three, or one for each broker if there are fewer.
	ReplicationFactor int
	Log               *slog.Logger
}

// Bus is safe for concurrent use. A call that fails may have published some of
// its messages, and one that succeeds may have published some twice.
type Bus struct {
	log     *slog.Logger
	topics  [len(specs)]*topic
	reports reportReaders

	lifetime context.Context // ends at Close
	cancel   context.CancelFunc
	loops    sync.WaitGroup
}

// New returns a bus that connects, and prepares each topic, on first use.
func New(cfg Config) *Bus {
	cfg.Namespace, cfg.Log = cmp.Or(cfg.Namespace, "hotaru"), cmp.Or(cfg.Log, slog.Default())
	b := &Bus{log: cfg.Log, reports: reportReaders{tails: map[int]*tail{}, generations: map[int]int{}}}
	b.lifetime, b.cancel = context.WithCancel(context.Background())
	for i, spec := range specs {
		b.topics[i] = newTopic(b.lifetime, cfg, spec)
		b.loops.Go(b.topics[i].refreshLoop)
	}
	return b
}

// Prepare creates the topics that are missing, and checks the others. After an
// error that wraps ErrUnreachable the caller may go on, and the topics are prepared
// on first use. Any other error needs an operator.
func (b *Bus) Prepare(ctx context.Context, topics ...Topic) error {
	for _, which := range topics {
		b.topics[which].inUse.Store(true)
	}
	for _, which := range topics {
		if _, err := b.topics[which].open(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Ready returns nil if every topic that was prepared or used is fit for use, and the leaders of its partitions answer now.
func (b *Bus) Ready(ctx context.Context) error {
	wanted := slices.DeleteFunc(slices.Clone(b.topics[:]), func(t *topic) bool { return !t.inUse.Load() })
	if len(wanted) == 0 {
		wanted = append(wanted, b.topics[Commands])
	}
	var checks sync.WaitGroup
	errs := make([]error, len(wanted))
	for i, t := range wanted {
		checks.Go(func() { errs[i] = t.checkLeaders(ctx) })
	}
	checks.Wait()
	return cmp.Or(errs...)
}

// Risks returns a sentence for each topic in use that has fewer replicas than the bus would give it.
func (b *Bus) Risks() (risks []text.Message) {
	for _, t := range b.topics {
		if l := t.currentLink(); l != nil && l.replicas < t.wantedReplicas(l) {
			risks = append(risks, text.New("kafka-few-replicas", "The Kafka topic %s has a replication factor of %d, and should have %d.",
				t.name, l.replicas, t.wantedReplicas(l)))
		}
	}
	return risks
}

// Close ends the bus's own goroutines and its connections. Later calls fail.
func (b *Bus) Close() {
	b.reports.mu.Lock() // so that no loop starts after the wait has begun
	b.cancel()
	b.reports.mu.Unlock()
	b.loops.Wait()
	for _, t := range b.topics {
		if l := t.currentLink(); l != nil {
			l.close()
		}
	}
}
