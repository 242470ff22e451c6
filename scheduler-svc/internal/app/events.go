package app

import (
	"context"
	"fmt"
	"time"

	"github.com/hotaru/hotaru/shared/loop"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	// eventLinger lets events gather, so that they cost a fire little.
	eventLinger = 100 * time.Millisecond
	// eventPoll finds what a former owner left, and is also the wait after a failure.
	eventPoll       = time.Second
	parcelsPerRound = 64
)

// relayEvents publishes the events of the node's shards, and then deletes them.
// It reads them from the outbox, since they must outlast any outage of the bus,
// and it runs beside the relay of commands, which never waits for it.
func (n *Node) relayEvents(ctx context.Context) {
	failure := loop.FailureLog{Log: n.log, Action: "publish events"}
	for n.eventsSoon.Wait(ctx, eventPoll) && loop.Sleep(ctx, eventLinger) {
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

// publishEvents always starts from each shard's oldest parcel, so an event's
// first copy is never behind a later event of its job, whoever else is publishing.
// It takes the shards from a number on, and returns where to go on, so that each gets its turn.
func (n *Node) publishEvents(ctx context.Context, from int) (next int, more bool, err error) {
	var held []int
	for number := range n.tenures {
		if number >= from && n.seatOf(number) != nil {
			held = append(held, number)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	parcels, err := n.store.EventParcels(ctx, held, parcelsPerRound)
	if err != nil || len(parcels) == 0 {
		return 0, err == nil && from > 0, err
	}
	var events []message.Event
	upTo := map[int]int64{}
	for _, parcel := range parcels {
		events, upTo[parcel.Shard] = append(events, parcel.Events...), parcel.Serial
	}
	if err := n.events.PublishEvents(ctx, events); err != nil {
		return 0, false, err
	}
	if err := n.store.DeleteEventParcels(ctx, upTo); err != nil {
		return 0, false, fmt.Errorf("delete them from the outbox: %w", err)
	}
	if len(parcels) == parcelsPerRound {
		return parcels[len(parcels)-1].Shard + 1, true, nil
	}
	return 0, from > 0, nil
}
