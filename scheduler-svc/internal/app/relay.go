package app

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/loop"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	publishRetry = 200 * time.Millisecond
	// sweepInterval is how long published parcels stay in the outbox. After a
	// crash they are published again, which is harmless.
	sweepInterval = time.Second
)

// relay publishes committed commands in order, and then deletes them from the
// outbox. It is handed what was just committed, so it reads the outbox only when
// a shard is loaded. Its queue is bounded by the life of a command.
type relay struct {
	outbox   Outbox
	bus      Bus
	restores *restoreDetector
	clock    *Clock
	log      *slog.Logger
	wake     loop.Signal

	mu    sync.Mutex
	queue []Parcel
	// published has, for each shard, the last serial that may be deleted.
	published map[int]int64
}

func (r *relay) committed(changes []shard.Changes) {
	var parcels []Parcel
	for i := range changes {
		c := &changes[i]
		if len(c.Commands) > 0 {
			r.restores.noteDispatch(c.Shard, c.Serial)
			parcels = append(parcels, Parcel{Shard: c.Shard, Serial: c.Serial, Commands: c.Commands})
		}
		if len(c.Transient) > 0 {
			parcels = append(parcels, Parcel{Shard: c.Shard, Commands: c.Transient})
		}
	}
	r.enqueue(parcels)
}

func (r *relay) enqueue(parcels []Parcel) {
	if len(parcels) == 0 {
		return
	}
	r.mu.Lock()
	r.queue = append(r.queue, parcels...)
	r.mu.Unlock()
	r.wake.Notify()
}

func (r *relay) run(ctx context.Context) {
	failure := loop.FailureLog{Log: r.log, Action: "publish commands"}
	for r.wake.Wait(ctx, time.Hour) {
		err := r.publish(ctx)
		failure.Note(ctx, err)
		if err != nil && loop.Sleep(ctx, publishRetry) {
			r.wake.Notify()
		}
	}
}

// publish empties the queue. If that fails, what has not expired stays in it.
func (r *relay) publish(ctx context.Context) error {
	r.mu.Lock()
	parcels := r.queue
	r.mu.Unlock()

	oldest := r.clock.Now().Add(-message.CommandLife)
	total, expired := 0, 0
	for _, parcel := range parcels {
		total += len(parcel.Commands)
	}
	commands := make([]message.Command, 0, total)
	for _, parcel := range parcels {
		before := len(commands)
		for _, command := range parcel.Commands {
			if command.IssuedAt.After(oldest) {
				commands = append(commands, command)
			}
		}
		if before == 0 && len(commands) == 0 {
			expired++
		}
	}
	if len(commands) > 0 {
		r.restores.stamp(commands)
		if err := r.bus.PublishCommands(ctx, commands); err != nil {
			r.settle(parcels[:expired])
			return err
		}
	}
	r.settle(parcels)
	return nil
}

// settle takes parcels off the front of the queue.
func (r *relay) settle(parcels []Parcel) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, parcel := range parcels {
		if parcel.Serial > r.published[parcel.Shard] {
			r.published[parcel.Shard] = parcel.Serial
		}
	}
	r.queue = slices.Delete(r.queue, 0, len(parcels))
}

// sweep deletes published parcels. It runs beside run, so that commands never
// wait for the store.
func (r *relay) sweep(ctx context.Context) error {
	r.mu.Lock()
	published := maps.Clone(r.published)
	r.mu.Unlock()
	if len(published) == 0 {
		return nil
	}
	if err := r.outbox.DeleteParcels(ctx, published); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.published, func(number int, serial int64) bool { return published[number] == serial })
	return nil
}
