package engine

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
	// deleteInterval is how long published batches stay in the outbox. After a crash they are published again, which is
	// harmless.
	deleteInterval = time.Second
)

// CommandBatch is one row of the outbox: the commands of one shard in one commit.
// Serial is zero for commands that are not stored.
type CommandBatch struct {
	Shard    int
	Serial   int64
	Commands []message.Command
}

// CommandOutbox holds committed commands until they are published.
type CommandOutbox interface {
	// CommandBatches returns what is left for a shard, oldest first.
	CommandBatches(ctx context.Context, number int) ([]CommandBatch, error)
	// DeleteCommandBatches deletes, for each shard, the batches up to that serial.
	DeleteCommandBatches(ctx context.Context, upTo map[int]int64) error
}

// commandRelay publishes committed commands in order, and then deletes them from the
// outbox. It is handed what was just committed, so it reads the outbox only when
// a shard is loaded. Its queue is bounded by the life of a command.
type commandRelay struct {
	outbox   CommandOutbox
	bus      Bus
	restores *restoreDetector
	clock    *Clock
	log      *slog.Logger
	wake     loop.Signal

	mu    sync.Mutex
	queue []CommandBatch
	// published has, for each shard, the last serial that may be deleted.
	published map[int]int64
}

func (r *commandRelay) enqueueCommitted(changes []shard.Changes) {
	var batches []CommandBatch
	for i := range changes {
		c := &changes[i]
		if len(c.Commands) > 0 {
			r.restores.recordDispatch(c.Shard, c.Serial)
			batches = append(batches, CommandBatch{Shard: c.Shard, Serial: c.Serial, Commands: c.Commands})
		}
		if len(c.Transient) > 0 {
			batches = append(batches, CommandBatch{Shard: c.Shard, Commands: c.Transient})
		}
	}
	r.enqueue(batches)
}

func (r *commandRelay) enqueue(batches []CommandBatch) {
	if len(batches) == 0 {
		return
	}
	r.mu.Lock()
	r.queue = append(r.queue, batches...)
	r.mu.Unlock()
	r.wake.Notify()
}

func (r *commandRelay) run(ctx context.Context) {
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
func (r *commandRelay) publish(ctx context.Context) error {
	r.mu.Lock()
	batches := r.queue
	r.mu.Unlock()

	oldest := r.clock.Now().Add(-message.CommandLife)
	total, expired := 0, 0
	for _, batch := range batches {
		total += len(batch.Commands)
	}
	commands := make([]message.Command, 0, total)
	for _, batch := range batches {
		before := len(commands)
		for _, command := range batch.Commands {
			if command.IssuedAt.After(oldest) {
				commands = append(commands, command)
			}
		}
		if before == 0 && len(commands) == 0 {
			expired++
		}
	}
	if len(commands) > 0 {
		r.restores.addCommitToken(commands)
		if err := r.bus.PublishCommands(ctx, commands); err != nil {
			r.dequeue(batches[:expired])
			return err
		}
	}
	r.dequeue(batches)
	return nil
}

// dequeue takes batches off the front of the queue.
func (r *commandRelay) dequeue(batches []CommandBatch) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, batch := range batches {
		if batch.Serial > r.published[batch.Shard] {
			r.published[batch.Shard] = batch.Serial
		}
	}
	r.queue = slices.Delete(r.queue, 0, len(batches))
}

// deletePublished deletes published batches. It runs beside run, so that commands never
// wait for the store.
func (r *commandRelay) deletePublished(ctx context.Context) error {
	r.mu.Lock()
	published := maps.Clone(r.published)
	r.mu.Unlock()
	if len(published) == 0 {
		return nil
	}
	if err := r.outbox.DeleteCommandBatches(ctx, published); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.published, func(number int, serial int64) bool { return published[number] == serial })
	return nil
}
