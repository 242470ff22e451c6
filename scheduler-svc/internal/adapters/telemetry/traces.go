package telemetry

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	resourcepb "go.opentelemetry.io/proto/otlp/resource/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/loop"
	"github.com/hotaru/hotaru/shared/tracing"
)

const (
	// maxQueued bounds the spans that wait. Whole executions are dropped beyond it.
	maxQueued    = 32_768
	batchSpans   = 2048
	sendInterval = time.Second
	sendTimeout  = 10 * time.Second
	closeTimeout = time.Second
	// maxReopened bounds what is remembered of retries whose shards may have moved away.
	maxReopened = 10_000
)

// Traces sends the spans of executions as they end, and never holds up a commit.
// It uses the OTLP client without the SDK, because the spans' ids and times are given.
type Traces struct {
	client  otlptrace.Client
	ratio   tracing.Ratio
	log     *slog.Logger
	dropped atomic.Int64
	wake    loop.Signal
	// finish asks for a last round, abort cuts it short, and done is closed after it.
	finish, abort context.CancelFunc
	done          chan struct{}

	mu    sync.Mutex
	queue []*tracepb.Span
	// reopened has, for an execution that an operator has had retried, when the last of its earlier attempts ended.
	reopened map[ident.Execution]time.Time
}

// OpenTraces starts sending to an OTLP/HTTP receiver, until Close.
func OpenTraces(ctx context.Context, url string, ratio tracing.Ratio, log *slog.Logger) (*Traces, error) {
	t := &Traces{
		client: otlptracehttp.NewClient(otlptracehttp.WithEndpointURL(url)), ratio: ratio, log: log,
		wake: loop.NewSignal(), done: make(chan struct{}), reopened: map[ident.Execution]time.Time{},
	}
	if err := t.client.Start(ctx); err != nil {
		return nil, fmt.Errorf("start the OTLP client: %w", err)
	}
	// Executions still end while the node hands its shards over.
	sending, abort := context.WithCancel(context.WithoutCancel(ctx))
	waiting, finish := context.WithCancel(sending)
	t.finish, t.abort = finish, abort
	go t.run(waiting, sending)
	return t, nil
}

// Close sends what is left, and gives up after a second.
func (t *Traces) Close() {
	t.finish()
	defer time.AfterFunc(closeTimeout, t.abort).Stop()
	<-t.done
	t.abort()
}

func (t *Traces) run(waiting, sending context.Context) {
	defer close(t.done)
	failure := loop.FailureLog{Log: t.log, Action: "send spans"}
	for more := true; more; {
		more = t.wake.Wait(waiting, sendInterval)
		t.mu.Lock()
		spans := t.queue
		t.queue = nil
		t.mu.Unlock()
		for batch := range slices.Chunk(spans, batchSpans) {
			err := t.send(sending, batch)
			failure.Note(sending, err)
			if err != nil {
				t.dropped.Add(int64(len(batch)))
			}
		}
	}
}

func (t *Traces) send(ctx context.Context, spans []*tracepb.Span) error {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	return t.client.UploadTraces(ctx, []*tracepb.ResourceSpans{{
		Resource:   &resourcepb.Resource{Attributes: []*commonpb.KeyValue{stringAttribute("service.name", "hotaru")}},
		ScopeSpans: []*tracepb.ScopeSpans{{Scope: &commonpb.InstrumentationScope{Name: "hotaru"}, Spans: spans}},
	}})
}

// record is called for every execution that is committed.
func (t *Traces) record(e shard.ExecutionWrite) {
	if !e.Ended && e.ManualRetries == 0 || !t.ratio.Samples(tracing.TraceID(e.ID)) {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if e.From == shard.History && e.To == shard.Unfinished {
		if len(t.reopened) >= maxReopened {
			clear(t.reopened)
		}
		t.reopened[e.ID] = lastEnd(e.Execution)
	}
	if !e.Ended {
		return
	}
	sentUpTo := t.reopened[e.ID]
	delete(t.reopened, e.ID)
	if len(t.queue) >= maxQueued {
		t.dropped.Add(int64(1 + e.Attempts()))
		return
	}
	t.queue = appendSpans(t.queue, e, sentUpTo)
	if len(t.queue) >= batchSpans {
		t.wake.Notify()
	}
}
