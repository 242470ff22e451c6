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
	// A session may have maxShare unpublished reports. Once the queue has crowdedQueue of them, or
	// crowdedBytes of errors and checkpoints, it may have minShare, so one that floods shuts out no other.
	maxShare     = 16_384
	minShare     = 16
	crowdedQueue = 100_000
	crowdedBytes = 32 << 20
	// maxUndelivered is a full share and a full window.
	maxUndelivered = 128 << 10

	publishBatch = 5000
	// publishRest lets reports gather under load. A lone one goes at once.
	publishRest  = 10 * time.Millisecond
	publishRetry = 200 * time.Millisecond
)

// share is one source's part of the queue, whose lock guards it.
type share struct {
	waiting int
	// room is closed when some of its reports are published, and emptied is called when all are.
	room    chan struct{}
	emptied func()
}

// reportQueue publishes reports in order. While one batch is under way the next gathers.
type reportQueue struct {
	bus  Bus
	log  *slog.Logger
	wake loop.Signal
	// own is the share of the gateway's own reports, and sessionless that of Commit.
	own, sessionless share

	mu        sync.Mutex
	reports   []message.Report
	sources   []*share
	textBytes int
	published int64
}

func textBytesOf(report *message.Report) int {
	if report.Headway == nil {
		return len(report.Error)
	}
	return len(report.Error) + len(report.Headway.Checkpoint)
}

func newReportQueue(bus Bus, log *slog.Logger) *reportQueue {
	return &reportQueue{bus: bus, log: log, wake: loop.NewSignal()}
}

func (q *reportQueue) add(ctx context.Context, from *share, report message.Report) error {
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

// tryAdd returns nil if it has queued the report, and else what to wait for.
func (q *reportQueue) tryAdd(from *share, report message.Report) <-chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	if from.waiting >= maxShare || from.waiting >= minShare && (len(q.reports) >= crowdedQueue || q.textBytes >= crowdedBytes) {
		if from.room == nil {
			from.room = make(chan struct{})
		}
		return from.room
	}
	q.push(from, report)
	return nil
}

// addUndelivered queues a report about a trigger that waited in a session's window, even beyond
// the session's share. Without it the attempt would be lost with the process, though it never began.
func (q *reportQueue) addUndelivered(from *share, report message.Report) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if from.waiting < maxUndelivered {
		q.push(from, report)
	}
}

func (q *reportQueue) push(from *share, report message.Report) {
	from.waiting++
	q.textBytes += textBytesOf(&report)
	q.reports, q.sources = append(q.reports, report), append(q.sources, from)
	q.wake.Notify()
}

// afterPublished calls then once the share is empty, which may be at once.
func (q *reportQueue) afterPublished(of *share, then func()) {
	q.mu.Lock()
	waiting := of.waiting > 0
	if waiting {
		of.emptied = then
	}
	q.mu.Unlock()
	if !waiting {
		then()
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
			for _, emptied := range q.remove(len(batch)) {
				emptied()
			}
			if len(batch) < publishBatch {
				loop.Sleep(ctx, publishRest)
			}
		}
	}
}

func (q *reportQueue) front() []message.Report {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.reports[:min(len(q.reports), publishBatch)]
}

// remove takes published reports off the front, and returns what must be called.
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
		if from.waiting == 0 && from.emptied != nil {
			calls, from.emptied = append(calls, from.emptied), nil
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
