package kafkabus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/segmentio/kafka-go"

	"github.com/hotaru/hotaru/shared/loop"
)

// refreshInterval is how often a topic's layout is read while nothing fails.
const refreshInterval = 5 * time.Second

// topic is the client for one topic. Each has its own connections, so that a failure of one, such as the events,
// does not disturb the others.
type topic struct {
	name     string
	spec     spec
	cfg      Config
	log      *slog.Logger
	lifetime context.Context

	inUse atomic.Bool
	// opening admits one caller to refresh. Unlike a mutex, it can be given up on.
	opening chan struct{}
	// refreshSoon brings the next refresh forward.
	refreshSoon loop.Signal

	mu sync.Mutex
	// link is nil until the first refresh. broken is set from a failure until the next that succeeds.
	link     *link
	broken   bool
	layout   layout
	checked  bool // whether this generation's settings were found fit
	skipped  int  // records that could not be read
	warnedAt time.Time
}

// layout is what a topic is known to look like.
type layout struct {
	partitions int
	// generation rises when offsets lose their meaning: the topic was deleted or cut
	// short, or has other partitions. Readers then start from the oldest record.
	generation int
}

func newTopic(lifetime context.Context, cfg Config, spec spec) *topic {
	return &topic{
		name: cfg.Namespace + "." + spec.suffix, spec: spec, cfg: cfg, log: cfg.Log, lifetime: lifetime,
		opening: make(chan struct{}, 1), refreshSoon: loop.NewSignal(), broken: true,
	}
}

// open returns the topic's layout, after creating or checking the topic if need be.
func (t *topic) open(ctx context.Context) (layout, error) {
	if t.lifetime.Err() != nil {
		return layout{}, errClosed
	}
	if known, usable := t.currentLayout(); usable {
		return known, nil
	}
	t.inUse.Store(true)
	select {
	case t.opening <- struct{}{}:
		defer func() { <-t.opening }()
	case <-ctx.Done():
		return layout{}, fmt.Errorf("topic %s: %w", t.name, classify(ctx.Err()))
	}
	if known, usable := t.currentLayout(); usable {
		return known, nil
	}
	if err := t.retry(ctx, func() error { return t.refresh(ctx) }); err != nil {
		return layout{}, fmt.Errorf("topic %s: %w", t.name, err)
	}
	known, _ := t.currentLayout()
	return known, nil
}

func (t *topic) currentLayout() (_ layout, usable bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.layout, !t.broken
}

func (t *topic) currentLink() *link {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.link
}

// refreshLoop keeps the layout up to date until the bus is closed, so that no caller has to wait for a refresh.
func (t *topic) refreshLoop() {
	for t.refreshSoon.Wait(t.lifetime, refreshInterval) {
		if t.currentLink() == nil {
			continue
		}
		select {
		case t.opening <- struct{}{}:
			_ = t.refresh(t.lifetime) // The next caller of open gets the error.
			<-t.opening
		default:
		}
		loop.Sleep(t.lifetime, retryPause)
	}
}

// refresh makes a new link, and keeps it if the present one is broken or out of date.
func (t *topic) refresh(ctx context.Context) error {
	fresh, err := t.dial(ctx)
	if err == nil && errors.Is(fresh.topicErr, kafka.UnknownTopicOrPartition) {
		_ = t.markBroken(ctx, fresh.topicErr) // Its offsets are gone.
		err = t.create(ctx, fresh)
		fresh.close()
		if err == nil {
			fresh, err = t.dial(ctx)
		}
	}
	if err != nil {
		return err
	}
	if fresh.topicErr != nil {
		fresh.close()
		return t.markBroken(ctx, fresh.topicErr)
	}
	t.mu.Lock()
	checked, present, broken := t.checked, t.link, t.broken
	t.mu.Unlock()
	if !broken && !slices.Equal(present.leaders, fresh.leaders) && t.isDisputed(ctx, fresh) {
		fresh.close()
		return nil
	}
	if !checked {
		if err := t.check(ctx, fresh); err != nil {
			fresh.close()
			return err
		}
	}
	if unused := t.adopt(fresh); unused != nil {
		unused.close()
	}
	return nil
}

// isDisputed reports whether a second broker names other leaders than a link does. A broker that is cut
// off from the controllers goes on naming itself, and must not draw the traffic of a link that works.
func (t *topic) isDisputed(ctx context.Context, l *link) bool {
	others := slices.DeleteFunc(slices.Clone(l.brokers), func(address string) bool { return address == l.address })
	if len(others) == 0 {
		return false
	}
	second, err := dialAny(ctx, t.cfg, t.name, others)
	if err != nil {
		return false
	}
	defer second.close()
	return !slices.Equal(second.leaders, l.leaders)
}

func (t *topic) dial(ctx context.Context) (*link, error) {
	addresses := t.cfg.Brokers
	if present := t.currentLink(); present != nil {
		addresses = slices.Concat(addresses, present.brokers)
	}
	fresh, err := dialAny(ctx, t.cfg, t.name, addresses)
	if err != nil {
		return nil, t.markBroken(ctx, err)
	}
	return fresh, nil
}

// adopt replaces the present link with fresh if that differs. It returns the link that is no longer needed, if any.
func (t *topic) adopt(fresh *link) (unused *link) {
	t.mu.Lock()
	defer t.mu.Unlock()
	present := t.link
	upToDate := !t.broken && present.replicas == fresh.replicas &&
		slices.Equal(present.leaders, fresh.leaders) && slices.Equal(present.brokers, fresh.brokers)
	if upToDate || t.lifetime.Err() != nil {
		return fresh
	}
	if t.layout.partitions != 0 && t.layout.partitions != len(fresh.leaders) {
		t.layout.generation++
	}
	t.link, t.layout.partitions = fresh, len(fresh.leaders)
	t.checked, t.broken = true, false
	return present
}

// markBroken takes an error from the client, and returns it classified. It makes the next call use a new link,
// since the client would go on with its cached leaders and its dead connections.
func (t *topic) markBroken(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return classify(ctx.Err())
	}
	if errors.Is(err, errLeaderMoved) {
		return err // The link that reported the move is already new.
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.broken = true
	if errors.Is(err, kafka.UnknownTopicOrPartition) || errors.Is(err, kafka.OffsetOutOfRange) {
		t.layout.generation++
		t.checked = false
	}
	return classify(err)
}

// retry repeats a call after brief failures: once if a connection had died while idle, at once if the leader has
// moved, and for up to 1.5 s while a broker says that the topic or its leader is not ready.
func (t *topic) retry(ctx context.Context, call func() error) error {
	const tries, firstPause = 9, 25 * time.Millisecond
	for n := 0; ; n++ {
		began := time.Now()
		err := call()
		switch {
		case !errors.Is(err, ErrUnreachable) || n == tries-1:
			return err
		case errors.Is(err, errLeaderMoved):
			continue
		case time.Since(began) > requestTimeout/3:
			return err
		}
		var code kafka.Error
		if answered := errors.As(err, &code); n > 0 && !answered {
			return err
		}
		if !loop.Sleep(ctx, min(firstPause<<n, retryPause)) {
			return err
		}
	}
}
