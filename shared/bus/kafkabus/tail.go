package kafkabus

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/segmentio/kafka-go"

	"github.com/hotaru/hotaru/shared/loop"
)

const (
	// queueBytes bounds what is held for one shard. A reader that is further behind
	// fetches for itself.
	queueBytes = 1 << 20
	// tailIdle is how long a tail goes on with no reader.
	tailIdle = 10 * time.Second
)

// tail is the one fetch loop at the end of a partition of reports. It sorts the
// records into a queue for each shard that is read in this process.
type tail struct {
	topic     *topic
	layout    layout
	partition int
	ended     atomic.Bool

	mu     sync.Mutex
	next   int64
	queues map[string]*queue // by record key
	// completeAt is when the latest fetch that reached the high watermark began:
	// whatever was published before then lies before next.
	completeAt time.Time
	readAt     time.Time
	// err and more are those of the latest fetch.
	err  error
	more bool
}

// queue holds every record of one shard between from and the tail's next.
type queue struct {
	from    int64
	records []record
	bytes   int
	arrived loop.Signal
	// checkedAt is when its reader was last found drained, or the broker was asked for the partition's end.
	checkedAt time.Time
}

// run ends with ctx, with the topic's layout, or when nobody reads.
func (t *tail) run(ctx context.Context) {
	defer func() {
		t.ended.Store(true)
		t.mu.Lock()
		defer t.mu.Unlock()
		t.wakeAll()
	}()
	for offset := t.next; ctx.Err() == nil; {
		began := time.Now()
		l, err := t.topic.open(ctx)
		if err == nil && l != t.layout {
			return
		}
		var result fetchResult
		if err == nil {
			result, err = t.topic.fetchContinuing(ctx, t.partition, offset)
		}
		idle := t.add(result, err, began)
		if idle {
			return
		}
		if err != nil {
			loop.Sleep(ctx, retryPause)
			continue
		}
		offset = result.next
	}
}

func (t *tail) add(result fetchResult, err error, began time.Time) (idle bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.err, t.more = err, result.more
	if err == nil {
		t.next = result.next
	}
	if result.drained {
		t.completeAt = began
	}
	for _, r := range result.records {
		q := t.queues[string(r.key)]
		if q == nil {
			continue
		}
		q.records = append(q.records, r)
		q.bytes += r.size()
		for q.bytes > queueBytes {
			q.dropBefore(q.records[0].offset + 1)
		}
		q.arrived.Notify()
		if len(q.records) > 1 && began.Sub(q.checkedAt) > tailIdle {
			delete(t.queues, string(r.key)) // the shard has moved to another node
		}
	}
	return began.Sub(t.readAt) > tailIdle
}

func (t *tail) wakeAll() {
	for _, q := range t.queues {
		q.arrived.Notify()
	}
}

// read waits for the records of one key, until readWait after began. covered is false if the queue does not reach
// back or forward to position, and the caller must then fetch for itself.
func (t *tail) read(ctx context.Context, key string, position int64, began time.Time) (_ fetchResult, covered bool, _ error) {
	for {
		t.mu.Lock()
		t.readAt = time.Now()
		q := t.queues[key]
		if q == nil {
			q = &queue{from: t.next, arrived: loop.NewSignal(), checkedAt: began}
			t.queues[key] = q
		}
		if position < q.from || position > t.next || t.ended.Load() {
			t.mu.Unlock()
			return fetchResult{}, false, nil
		}
		q.dropBefore(position)
		result := fetchResult{records: slices.Clone(q.records), next: t.next, drained: !t.completeAt.Before(began), more: t.more}
		left, err := readWait-time.Since(began), t.err
		found := len(result.records) > 0
		// A busy shard is always woken by a fetch that began before its call, which cannot prove that it is
		// drained. So now and then it asks the broker for the partition's end.
		ask := found && !result.drained && err == nil && began.Sub(q.checkedAt) > drainInterval
		if ask || result.drained {
			q.checkedAt = began
		}
		t.mu.Unlock()

		switch {
		case ask:
			return t.confirm(ctx, key, position, result), true, nil
		case found:
			return result, true, nil
		case left <= 0:
			return result, true, err
		case !q.arrived.Wait(ctx, left):
			return fetchResult{}, true, ctx.Err()
		}
	}
}

// confirm extends a result to the partition's present end, if the tail gets there
// promptly. Otherwise it returns the result as it was.
func (t *tail) confirm(ctx context.Context, key string, position int64, result fetchResult) fetchResult {
	ctx, cancel := context.WithTimeout(ctx, pollWait)
	defer cancel()
	end, err := t.topic.boundaryOffset(ctx, t.partition, kafka.LastOffset)
	for err == nil {
		t.mu.Lock()
		q, next := t.queues[key], t.next
		if q == nil || position < q.from {
			t.mu.Unlock()
			break
		}
		if next >= end {
			defer t.mu.Unlock()
			return fetchResult{records: slices.Clone(q.records), next: next, drained: true}
		}
		t.mu.Unlock()
		// The records up to the end may be other shards', which raise no signal.
		q.arrived.Wait(ctx, time.Millisecond)
		err = ctx.Err()
	}
	return result
}

func (q *queue) dropBefore(offset int64) {
	for len(q.records) > 0 && q.records[0].offset < offset {
		q.bytes -= q.records[0].size()
		q.records[0], q.records = record{}, q.records[1:]
	}
	q.from = offset
}
