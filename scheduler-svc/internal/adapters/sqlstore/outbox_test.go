package sqlstore

import (
	"encoding/json"
	"testing"

	"github.com/hotaru/hotaru/contracts/event"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

func TestCommandBatchesStayInOrderUntilDeleted(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		batches := map[int][]engine.CommandBatch{}
		for number := range 3 {
			lease := f.acquire("a", number)
			for serial := int64(1); serial <= 3; serial++ {
				batch := engine.CommandBatch{Shard: number, Serial: 1<<52 + serial, Commands: newCommands(uint64(serial))}
				f.write(shard.Changes{Lease: lease, Serial: batch.Serial, Commands: batch.Commands})
				batches[number] = append(batches[number], batch)
			}
			f.write(shard.Changes{Lease: lease, Serial: 1<<52 + 4})
		}
		f.ok(f.DeleteCommandBatches(f.ctx, nil))
		f.ok(f.DeleteCommandBatches(f.ctx, map[int]int64{0: batches[0][1].Serial, 1: batches[1][2].Serial}))
		equal(t, "partly published", must(f.CommandBatches(f.ctx, 0)), batches[0][2:])
		equal(t, "all published", must(f.CommandBatches(f.ctx, 1)), nil)
		equal(t, "not published", must(f.CommandBatches(f.ctx, 2)), batches[2])
	})
}

func TestEventsAreKeptApartFromCommands(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		lease, record := f.acquire("a", 1), newJob(1, 1)
		var want []engine.EventBatch
		for serial := int64(1); serial <= 3; serial++ {
			told := newExecution(record, 1, int(serial), execution.Running).Event(epoch)
			f.write(shard.Changes{Lease: lease, Serial: serial, Commands: newCommands(1), Events: []event.Execution{told}})
			want = append(want, engine.EventBatch{Shard: 1, Serial: serial, Events: []message.Event{{Key: record.ID, Value: must(json.Marshal(told))}}})
		}
		f.ok(f.DeleteCommandBatches(f.ctx, map[int]int64{1: 3}))
		equal(t, "the oldest", must(f.EventBatches(f.ctx, []int{0, 1}, 2)), want[:2])
		equal(t, "another shard's", must(f.EventBatches(f.ctx, []int{0}, 2)), nil)
		f.ok(f.DeleteEventBatches(f.ctx, map[int]int64{1: 2}))
		equal(t, "what is left", must(f.EventBatches(f.ctx, []int{1}, 2)), want[2:])
	})
}
