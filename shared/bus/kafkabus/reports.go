package kafkabus

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/segmentio/kafka-go"

	"github.com/hotaru/hotaru/shared/message"
)

const (
	// readWait is how long ReadReports waits for a report.
	readWait = 900 * time.Millisecond
	// drainInterval is the longest that a busy shard goes without finding out
	// whether it is drained.
	drainInterval = 500 * time.Millisecond
)

// reportReaders is what the calls of ReadReports share.
type reportReaders struct {
	mu    sync.Mutex
	tails map[int]*tail // by partition
	// generations has, by shard, the topic's generation at its latest read.
	generations map[int]int
}

// PublishReports keeps the order of each shard's reports.
func (b *Bus) PublishReports(ctx context.Context, reports []message.Report) error {
	records, err := reportCodec.pack(reports, func(r *message.Report) string { return strconv.Itoa(r.Attempt.Execution.Shard()) })
	if err != nil {
		return err
	}
	return b.topics[Reports].publish(ctx, records, func(key []byte, partitions int) int {
		shard, _ := strconv.Atoi(string(key)) // written just above
		return shard % partitions
	})
}

// ReadReports returns as soon as the shard has reports from position on, and else
// within about a second. A position is an offset in the shard's partition, and
// one that is out of range means the oldest. A shard has one reader at a time.
//
// Reading stops with an error at a record of a later version. To skip it would
// lose results, and let their executors be taken for silent.
func (b *Bus) ReadReports(ctx context.Context, shard int, position int64) (message.ReportBatch, error) {
	began, t := time.Now(), b.topics[Reports]
	l, err := t.open(ctx)
	if err != nil {
		return message.ReportBatch{}, err
	}
	b.reports.mu.Lock()
	if generation, read := b.reports.generations[shard]; position < 0 || read && generation != l.generation {
		position = 0
	}
	b.reports.mu.Unlock()

	result, err := b.readShard(ctx, l, shard, position, began)
	if err != nil {
		return message.ReportBatch{}, err
	}
	batch, err := t.reportsIn(result, strconv.Itoa(shard))
	if err != nil {
		return message.ReportBatch{}, err
	}
	b.reports.mu.Lock()
	b.reports.generations[shard] = l.generation
	b.reports.mu.Unlock()
	return batch, nil
}

func (t *topic) reportsIn(result fetchResult, key string) (message.ReportBatch, error) {
	batch := message.ReportBatch{Position: result.next, Drained: result.drained, More: result.more}
	for _, r := range result.records {
		if string(r.key) != key {
			continue
		}
		var err error
		batch.Reports, err = reportCodec.unpack(batch.Reports, r.value)
		if !errors.Is(err, errLaterVersion) {
			t.logSkipped(r, err)
			continue
		}
		if len(batch.Reports) == 0 {
			return message.ReportBatch{}, fmt.Errorf("read offset %d of topic %s: %w", r.offset, t.name, err)
		}
		batch.Position, batch.Drained = r.offset, false
		break
	}
	batch.Reports = slices.DeleteFunc(batch.Reports, unknownKind)
	return batch, nil
}

// unknownKind finds the reports that must not reach a shard. The shard would tell the executor to drop a result
// that it had not recorded.
func unknownKind(r message.Report) bool { return !r.Kind.Known() }

func (b *Bus) readShard(ctx context.Context, l layout, shard int, position int64, began time.Time) (fetchResult, error) {
	t, partition := b.topics[Reports], shard%l.partitions
	shared, err := b.tailOf(ctx, l, partition)
	if err != nil {
		return fetchResult{}, err
	}
	if result, covered, err := shared.read(ctx, strconv.Itoa(shard), position, began); covered {
		return result, err
	}
	result, err := t.fetch(ctx, partition, position)
	if !errors.Is(err, kafka.OffsetOutOfRange) {
		return result, err
	}
	position, err = t.boundaryOffset(ctx, partition, kafka.FirstOffset)
	if err != nil {
		return fetchResult{}, err
	}
	return t.fetch(ctx, partition, position)
}

// tailOf returns the partition's running tail, which it starts if there is none.
func (b *Bus) tailOf(ctx context.Context, l layout, partition int) (*tail, error) {
	running := func() *tail {
		if found := b.reports.tails[partition]; found != nil && found.layout == l && !found.ended.Load() {
			return found
		}
		return nil
	}
	b.reports.mu.Lock()
	found := running()
	b.reports.mu.Unlock()
	if found != nil {
		return found, nil
	}
	end, err := b.topics[Reports].boundaryOffset(ctx, partition, kafka.LastOffset)
	if err != nil {
		return nil, err
	}

	b.reports.mu.Lock()
	defer b.reports.mu.Unlock()
	if b.lifetime.Err() != nil {
		return nil, errClosed
	}
	found = running()
	if found == nil {
		found = &tail{topic: b.topics[Reports], layout: l, partition: partition, next: end, queues: map[string]*queue{}, readAt: time.Now()}
		b.reports.tails[partition] = found
		b.loops.Go(func() { found.run(b.lifetime) })
	}
	return found, nil
}
