package membus

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/hotaru/hotaru/shared/loop"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	readWait  = time.Second
	readBatch = 1000
	// keptRead is how many reports stay after they were read, for a shard that is
	// loaded again after a failed commit. It also bounds a shard that nobody reads.
	keptRead = 512
	// maxUnread bounds a shard whose reader has fallen behind.
	maxUnread = 1 << 16
)

// reportLog is the latest reports of one scheduler shard.
type reportLog struct {
	mu sync.Mutex
	// first is the position of reports[0]. It starts from the clock, so a position
	// that an earlier process stored lies before it.
	first   int64
	reports []message.Report
	// arrived is nil until the shard is first read.
	arrived loop.Signal
}

// PublishReports adds each report to the log of its shard. A full log drops its oldest.
func (b *Bus) PublishReports(_ context.Context, reports []message.Report) error {
	for i := range reports {
		b.reports[reports[i].Attempt.Execution.Shard()].add(&reports[i])
	}
	return nil
}

func (l *reportLog) add(report *message.Report) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.first == 0 {
		l.first = time.Now().UnixMicro()
	}
	if len(l.reports) == cap(l.reports) {
		l.reports = slices.Grow(l.reports, len(l.reports)) // Doubling: append would copy a burst's backlog five times over.
	}
	l.reports = append(l.reports, *report)
	if l.arrived == nil {
		l.drop(len(l.reports) - keptRead)
		return
	}
	l.drop(len(l.reports) - maxUnread)
	l.arrived.Notify()
}

func (l *reportLog) drop(count int) {
	if count > 0 {
		l.first, l.reports = l.first+int64(count), l.reports[count:]
	}
}

// ReadReports returns as soon as the shard has reports from position on, and else
// within a second. A position that it does not know means the oldest report.
func (b *Bus) ReadReports(ctx context.Context, shard int, position int64) (message.ReportBatch, error) {
	log := &b.reports[shard]
	batch, news := log.read(position)
	if len(batch.Reports) == 0 {
		// Idle shards wake together, which costs a fraction of waking one by one.
		news.Wait(ctx, time.Until(time.Now().Truncate(readWait).Add(readWait)))
		batch, _ = log.read(position)
	}
	return batch, ctx.Err()
}

func (l *reportLog) read(position int64) (message.ReportBatch, loop.Signal) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.arrived == nil {
		l.arrived = loop.NewSignal()
	}
	if position < l.first || position > l.first+int64(len(l.reports)) {
		position = l.first
	}
	l.drop(int(position-l.first) - keptRead)
	unread := l.reports[position-l.first:]
	count := min(len(unread), readBatch)
	more := count < len(unread)
	return message.ReportBatch{Reports: unread[:count:count], Position: position + int64(count), Drained: !more, More: more}, l.arrived
}
