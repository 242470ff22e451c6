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

// layoutLife is how often a topic's layout is read while nothing fails.
const layoutLife = 5 * time.Second

// topic is the way to one topic. Each has its own connections, so that trouble
// with one, such as the events, does not disturb the others.
type topic struct {
	name string
	spec spec
	cfg  Config
	log  *slog.Logger
	life context.Context

	wanted atomic.Bool
	// opening admits one caller to refresh. Unlike a mutex, it can be given up on.
	opening chan struct{}
	// lookSoon has the layout read without waiting for layoutLife.
	lookSoon loop.Signal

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

func newTopic(life context.Context, cfg Config, spec spec) *topic {
	return &topic{
		name: cfg.Namespace + "." + spec.suffix, spec: spec, cfg: cfg, log: cfg.Log, life: life,
		opening: make(chan struct{}, 1), lookSoon: loop.NewSignal(), broken: true,
	}
}

// open returns the topic's layout, after creating or checking the topic if need be.
func (t *topic) open(ctx context.Context) (layout, error) {
	if t.life.Err() != nil {
		return layout{}, errClosed
	}
	if known, usable := t.known(); usable {
		return known, nil
	}
	t.wanted.Store(true)
	select {
	case t.opening <- struct{}{}:
		defer func() { <-t.opening }()
	case <-ctx.Done():
		return layout{}, fmt.Errorf("topic %s: %w", t.name, explain(ctx.Err()))
	}
	if known, usable := t.known(); usable {
		return known, nil
	}
	if err := t.try(ctx, func() error { return t.refresh(ctx) }); err != nil {
		return layout{}, fmt.Errorf("topic %s: %w", t.name, err)
	}
	known, _ := t.known()
	return known, nil
}

func (t *topic) known() (_ layout, usable bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.layout, !t.broken
}

func (t *topic) currentLink() *link {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.link
}

// watch reads the layout again and again until the bus is closed, so that no caller has to wait for that.
func (t *topic) watch() {
	for t.lookSoon.Wait(t.life, layoutLife) {
		if t.currentLink() == nil {
			continue
		}
		select {
		case t.opening <- struct{}{}:
			_ = t.refresh(t.life) // The next caller of open meets the failure.
			<-t.opening
		default:
		}
		loop.Sleep(t.life, retryPause)
	}
}

// refresh makes a new link, and keeps it if the present one is broken or out of date.
func (t *topic) refresh(ctx context.Context) error {
	fresh, err := t.dial(ctx)
	if err == nil && errors.Is(fresh.topicErr, kafka.UnknownTopicOrPartition) {
		_ = t.failed(ctx, fresh.topicErr) // Its offsets are gone.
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
		return t.failed(ctx, fresh.topicErr)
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
		return nil, t.failed(ctx, err)
	}
	return fresh, nil
}

// adopt returns the one of the two links that is no longer needed, if any.
func (t *topic) adopt(fresh *link) (unused *link) {
	t.mu.Lock()
	defer t.mu.Unlock()
	present := t.link
	upToDate := !t.broken && present.replicas == fresh.replicas &&
		slices.Equal(present.leaders, fresh.leaders) && slices.Equal(present.brokers, fresh.brokers)
	if upToDate || t.life.Err() != nil {
		return fresh
	}
	if t.layout.partitions != 0 && t.layout.partitions != len(fresh.leaders) {
		t.layout.generation++
	}
	t.link, t.layout.partitions, t.checked, t.broken = fresh, len(fresh.leaders), true, false
	return present
}

// failed takes an error from the client, and returns it explained. It makes the next call
// use a new link, since the client would go on with its cached leaders and its dead connections.
func (t *topic) failed(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return explain(ctx.Err())
	}
	if errors.Is(err, errLeaderMoved) {
		return err // The link that says so is new.
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.broken = true
	if errors.Is(err, kafka.UnknownTopicOrPartition) || errors.Is(err, kafka.OffsetOutOfRange) {
		t.layout.generation++
		t.checked = false
	}
	return explain(err)
}

// try repeats a call through the brief troubles that need no waiting out: once for a
// connection that had died while idle, when a leader has just been replaced, and for
// up to a second and a half while a broker says that the topic or its leader is on the way.
func (t *topic) try(ctx context.Context, call func() error) error {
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
		if answered := errors.As(err, &code); n > 0 && !answered || !loop.Sleep(ctx, min(firstPause<<n, retryPause)) {
			return err
		}
	}
}
