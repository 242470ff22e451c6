package kafkabus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/segmentio/kafka-go"

	"github.com/hotaru/hotaru/shared/loop"
)

// layoutLife is how long a topic's layout is trusted while nothing fails.
const layoutLife = 5 * time.Second

// topic is the link to one topic. Each has its own connections, so that trouble
// with one, such as the events, does not disturb the others.
type topic struct {
	name      string
	spec      spec
	replicas  int
	log       *slog.Logger
	life      context.Context
	transport *kafka.Transport
	client    *kafka.Client

	wanted atomic.Bool
	// opening admits one caller to refresh. Unlike a mutex, it can be given up on.
	opening chan struct{}

	mu         sync.Mutex
	layout     layout
	freshUntil time.Time
	checked    bool // whether this generation's settings were found fit
	skipped    int  // records that could not be read
	warnedAt   time.Time
}

// layout is what a topic is known to look like.
type layout struct {
	partitions int
	// generation rises when offsets lose their meaning: the topic was deleted or cut
	// short, or has other partitions. Readers then start from the oldest record.
	generation int
}

func newTopic(life context.Context, cfg Config, spec spec) *topic {
	name := cfg.Namespace + "." + spec.suffix
	transport := &kafka.Transport{
		ClientID: "hotaru", TLS: cfg.TLS, SASL: cfg.SASL,
		DialTimeout: requestTimeout, MetadataTTL: layoutLife, MetadataTopics: []string{name},
	}
	return &topic{
		name: name, spec: spec, replicas: cmp.Or(cfg.ReplicationFactor, -1), log: cfg.Log, life: life,
		transport: transport, opening: make(chan struct{}, 1),
		client: &kafka.Client{Addr: kafka.TCP(cfg.Brokers...), Timeout: requestTimeout, Transport: transport},
	}
}

// open returns the topic's layout, after creating or checking the topic if need be.
func (t *topic) open(ctx context.Context) (layout, error) {
	if t.life.Err() != nil {
		return layout{}, errClosed
	}
	if known, fresh := t.known(); fresh {
		return known, nil
	}
	t.wanted.Store(true)
	select {
	case t.opening <- struct{}{}:
		defer func() { <-t.opening }()
	case <-ctx.Done():
		return layout{}, fmt.Errorf("topic %s: %w", t.name, explain(ctx.Err()))
	}
	if known, fresh := t.known(); fresh {
		return known, nil
	}
	if err := t.try(ctx, func() error { return t.refresh(ctx) }); err != nil {
		return layout{}, fmt.Errorf("topic %s: %w", t.name, err)
	}
	known, _ := t.known()
	return known, nil
}

func (t *topic) known() (_ layout, fresh bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.layout, time.Now().Before(t.freshUntil)
}

func (t *topic) refresh(ctx context.Context) error {
	partitions, err := t.countPartitions(ctx)
	if errors.Is(err, kafka.UnknownTopicOrPartition) {
		if err = t.create(ctx); err == nil {
			partitions, err = t.countPartitions(ctx)
		}
	}
	if err != nil {
		return err
	}
	t.mu.Lock()
	checked := t.checked
	t.mu.Unlock()
	if !checked {
		if err := t.check(ctx); err != nil {
			return err
		}
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	if t.layout.partitions != 0 && t.layout.partitions != partitions {
		t.layout.generation++
	}
	t.layout.partitions, t.checked, t.freshUntil = partitions, true, time.Now().Add(layoutLife)
	return nil
}

func (t *topic) countPartitions(ctx context.Context) (int, error) {
	response, err := t.client.Metadata(ctx, &kafka.MetadataRequest{Topics: []string{t.name}})
	if err == nil {
		err = response.Topics[0].Error
	}
	if err == nil && len(response.Topics[0].Partitions) == 0 {
		err = kafka.LeaderNotAvailable
	}
	if err != nil {
		return 0, t.failed(ctx, err)
	}
	return len(response.Topics[0].Partitions), nil
}

// failed takes an error from the client, and returns it explained. It makes the
// next call start afresh, since the client would go on with its cached leaders,
// its cached error and its dead connections for many seconds.
func (t *topic) failed(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return explain(ctx.Err())
	}
	t.transport.CloseIdleConnections()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.freshUntil = time.Time{}
	if errors.Is(err, kafka.UnknownTopicOrPartition) || errors.Is(err, kafka.OffsetOutOfRange) {
		t.layout.generation++
		t.checked = false
	}
	return explain(err)
}

// try repeats a call through the brief troubles that need no waiting out: once
// for a connection that had died while idle, and for up to a second and a half
// while a broker says that the topic or its leader is on the way.
func (t *topic) try(ctx context.Context, call func() error) error {
	const tries, firstPause = 7, 25 * time.Millisecond
	for n := 0; ; n++ {
		began := time.Now()
		err := call()
		if !errors.Is(err, ErrUnreachable) || n == tries-1 || time.Since(began) > requestTimeout/3 {
			return err
		}
		var code kafka.Error
		if answered := errors.As(err, &code); n > 0 && !answered || !loop.Pause(ctx, firstPause<<n) {
			return err
		}
	}
}
