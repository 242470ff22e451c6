package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/hotaru/hotaru/shared/loop"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	// eventBatchDelay lets events gather, so that publishing them adds little to the cost of a fire.
	eventBatchDelay = 100 * time.Millisecond
	// eventPoll finds what a former owner left, and is also the wait after a failure.
	eventPoll            = time.Second
	eventBatchesPerRound = 64
)

// EventBatch is one row of the outbox: the events of one shard in one commit.
type EventBatch struct {
	Shard  int
	Serial int64
	Events []message.Event
}

// EventOutbox holds committed events until they are published.
type EventOutbox interface {
	// EventBatches returns up to limit batches of the shards, by shard and then oldest first.
	EventBatches(ctx context.Context, shards []int, limit int) ([]EventBatch, error)
	// DeleteEventBatches deletes, for each shard, the batches up to that serial.
	DeleteEventBatches(ctx context.Context, upTo map[int]int64) error
}

// EventBus carries events to users' consumers.
type EventBus interface {
	// PublishEvents keeps the order of each key's events. If it fails, it may have
	// published the first ones of any key.
	PublishEvents(ctx context.Context, events []message.Event) error
}

// relayEvents publishes the events of the node's shards, and then deletes them.
// It reads them from the outbox, since they must outlast any outage of the bus,
// and it runs beside the relay of commands, which never waits for it.
func (n *Node) relayEvents(ctx context.Context) {
	failure := loop.FailureLog{Log: n.log, Action: "publish events"}
	for n.wakeEventRelay.Wait(ctx, eventPoll) && loop.Sleep(ctx, eventBatchDelay) {
		for from, more := 0, true; more; {
			var err error
			from, more, err = n.publishEvents(ctx, from)
			failure.Note(ctx, err)
			if err != nil {
				loop.Sleep(ctx, eventPoll)
			}
		}
	}
}

// publishEvents publishes one round, from the shard numbered from onwards. It returns the shard at which the next round
// starts, so that each gets its turn. It always starts from a shard's oldest batch, so the first copy of an event is never
// behind a later event of its job, whoever else is publishing.
func (n *Node) publishEvents(ctx context.Context, from int) (next int, more bool, err error) {
	var held []int
	for number := range n.sessions {
		if number >= from && n.owned(number) != nil {
			held = append(held, number)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, StoreTimeout)
	defer cancel()
	batches, err := n.stores.Events.EventBatches(ctx, held, eventBatchesPerRound)
	if err != nil || len(batches) == 0 {
		return 0, err == nil && from > 0, err
	}
	var events []message.Event
	upTo := map[int]int64{}
	for _, batch := range batches {
		events = append(events, batch.Events...)
		upTo[batch.Shard] = batch.Serial
	}
	if err := n.events.PublishEvents(ctx, events); err != nil {
		return 0, false, err
	}
	if err := n.stores.Events.DeleteEventBatches(ctx, upTo); err != nil {
		return 0, false, fmt.Errorf("delete them from the outbox: %w", err)
	}
	if len(batches) == eventBatchesPerRound {
		return batches[len(batches)-1].Shard + 1, true, nil
	}
	return 0, from > 0, nil
}
