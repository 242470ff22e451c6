package app

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/hotaru/hotaru/shared/loop"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	// A session may have maxQuota unpublished reports. Once the whole queue has crowdedQueue reports, or
	// crowdedBytes of errors and checkpoints, that falls to minQuota, so that a session which floods blocks no
	// other.
	maxQuota     = 16_384
	minQuota     = 16
	crowdedQueue = 100_000
	crowdedBytes = 32 << 20
	// maxUndelivered has room for a full quota, and for a report about each trigger of a full delivery.Window.
	maxUndelivered = 128 << 10

	publishBatch = 5000
	// publishPause follows a batch that was not full, so that reports gather under load. A lone report goes at once.
	publishPause = 10 * time.Millisecond
	publishRetry = 200 * time.Millisecond
)

// quota counts the unpublished reports of one source. The queue's lock guards it.
type quota struct {
	waiting int
	// room is closed when some of its reports are published, and onEmpty is called when all are.
	room    chan struct{}
	onEmpty func()
}

// reportQueue publishes reports in order. While one batch is under way the next gathers.
type reportQueue struct {
	bus  Bus
	log  *slog.Logger
	wake loop.Signal
	// gatewayQuota is for the reports that the gateway makes itself, and sessionlessQuota for those of CommitResults.
	gatewayQuota, sessionlessQuota quota

	mu        sync.Mutex
	reports   []message.Report
	sources   []*quota
	textBytes int
	published int64
}

func textBytesOf(report *message.Report) int {
	if report.Progress == nil {
		return len(report.Error)
	}
	return len(report.Error) + len(report.Progress.Checkpoint)
}

func newReportQueue(bus Bus, log *slog.Logger) *reportQueue {
	return &reportQueue{bus: bus, log: log, wake: loop.NewSignal()}
}

func (q *reportQueue) add(ctx context.Context, from *quota, report message.Report) error {
	for {
		room := q.tryAdd(from, report)
		if room == nil {
			return nil
		}
		select {
		case <-room:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// tryAdd queues the report and returns nil. If the quota is used up, it returns a channel that closes when there is room.
func (q *reportQueue) tryAdd(from *quota, report message.Report) <-chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	if from.waiting >= maxQuota || from.waiting >= minQuota && (len(q.reports) >= crowdedQueue || q.textBytes >= crowdedBytes) {
		if from.room == nil {
			from.room = make(chan struct{})
		}
		return from.room
	}
	q.push(from, report)
	return nil
}

// addUndelivered queues a report about a trigger that waited in a session's window, even beyond the session's
// quota. Without the report, the attempt would count as lost with its process, though it never began.
func (q *reportQueue) addUndelivered(from *quota, report message.Report) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if from.waiting < maxUndelivered {
		q.push(from, report)
	}
}

func (q *reportQueue) push(from *quota, report message.Report) {
	from.waiting++
	q.textBytes += textBytesOf(&report)
	q.reports, q.sources = append(q.reports, report), append(q.sources, from)
	q.wake.Notify()
}

// afterPublished runs callback once all of the source's reports are published, which may be at once.
func (q *reportQueue) afterPublished(source *quota, callback func()) {
	q.mu.Lock()
	waiting := source.waiting > 0
	if waiting {
		source.onEmpty = callback
	}
	q.mu.Unlock()
	if !waiting {
		callback()
	}
}

func (q *reportQueue) run(ctx context.Context) {
	failure := loop.FailureLog{Log: q.log, Action: "publish reports"}
	for q.wake.Wait(ctx, time.Hour) {
		for batch := q.front(); len(batch) > 0 && ctx.Err() == nil; batch = q.front() {
			callCtx, cancel := context.WithTimeout(ctx, callTimeout)
			err := q.bus.PublishReports(callCtx, batch)
			cancel()
			failure.Note(ctx, err)
			if err != nil {
				loop.Sleep(ctx, publishRetry)
				continue
			}
			for _, onEmpty := range q.remove(len(batch)) {
				onEmpty()
			}
			if len(batch) < publishBatch {
				loop.Sleep(ctx, publishPause)
			}
		}
	}
}

func (q *reportQueue) front() []message.Report {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.reports[:min(len(q.reports), publishBatch)]
}

// remove takes published reports off the front, and returns the afterPublished callbacks that are now due.
func (q *reportQueue) remove(count int) (calls []func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for i, from := range q.sources[:count] {
		q.textBytes -= textBytesOf(&q.reports[i])
		from.waiting--
		if from.room != nil {
			close(from.room)
			from.room = nil
		}
		if from.waiting == 0 && from.onEmpty != nil {
			calls = append(calls, from.onEmpty)
			from.onEmpty = nil
		}
	}
	q.published += int64(count)
	q.reports, q.sources = slices.Delete(q.reports, 0, count), slices.Delete(q.sources, 0, count)
	return calls
}

func (q *reportQueue) counts() (queued int, published int64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.reports), q.published
}

func (q *reportQueue) awaitEmpty(ctx context.Context, limit time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for len(q.front()) > 0 && ctx.Err() == nil {
		loop.Sleep(ctx, 5*time.Millisecond)
	}
}
