package telemetry

import (
	"cmp"
	"strings"
	"time"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/tracing"
)

// appendSpans adds a span for an execution that has ended, and under it one for each attempt
// that ended after sentUpTo. Parameters and errors' texts are left out: they may be secret.
func appendSpans(spans []*tracepb.Span, e shard.ExecutionWrite, sentUpTo time.Time) []*tracepb.Span {
	trace, own := tracing.TraceID(e.ID), tracing.ExecutionSpan(e.ID, e.ManualRetries)
	began := e.CreatedAt
	if due := e.ScheduledAt.Add(e.Offset); e.Cause == execution.Scheduled && due.Before(began) {
		began = due
	}
	root := newSpan(e.Job, began, e.EndedAt, e.State, e.Reason,
		stringAttribute("hotaru.job", e.Job), stringAttribute("hotaru.group", e.Group),
		stringAttribute("hotaru.execution", e.ID.String()),
		stringAttribute("hotaru.cause", string(e.Cause)),
		stringAttribute("hotaru.scheduled_at", e.ScheduledAt.UTC().Format(time.RFC3339Nano)))
	root.TraceId, root.SpanId, root.Kind = trace[:], own[:], tracepb.Span_SPAN_KIND_INTERNAL
	if e.ManualRetries == 0 {
		root.Events = []*tracepb.Span_Event{{Name: "fired", TimeUnixNano: nanos(e.CreatedAt)}}
	} else {
		first := tracing.ExecutionSpan(e.ID, 0)
		root.Name, root.ParentSpanId = "retry", first[:]
	}
	spans = append(spans, root)

	var firstDispatch uint64
	for i := range e.Items {
		for j := range e.Items[i].Attempts {
			attempt := &e.Items[i].Attempts[j]
			ended := cmp.Or(attempt.EndedAt, e.EndedAt)
			if !ended.After(sentUpTo) {
				continue
			}
			id := tracing.AttemptSpan(ident.Attempt{Execution: e.ID, Nonce: attempt.Nonce})
			span := newSpan("attempt", attempt.DispatchedAt, ended, attempt.State(), attempt.Reason,
				intAttribute("hotaru.item", i), intAttribute("hotaru.attempt", j+1), stringAttribute("hotaru.instance", attempt.Instance))
			span.TraceId, span.SpanId, span.ParentSpanId, span.Kind = trace[:], id[:], own[:], tracepb.Span_SPAN_KIND_PRODUCER
			if !attempt.StartedAt.IsZero() {
				span.Events = []*tracepb.Span_Event{{Name: "started", TimeUnixNano: nanos(attempt.StartedAt)}}
			}
			spans = append(spans, span)
			firstDispatch = min(cmp.Or(firstDispatch, span.StartTimeUnixNano), span.StartTimeUnixNano)
		}
	}
	if e.ManualRetries > 0 {
		root.StartTimeUnixNano = min(cmp.Or(firstDispatch, root.EndTimeUnixNano), root.EndTimeUnixNano)
	}
	return spans
}

func newSpan(
	name string, from, to time.Time, state execution.State, reason execution.Reason, attributes ...*commonpb.KeyValue,
) *tracepb.Span {
	span := &tracepb.Span{
		Name: validUTF8(name), StartTimeUnixNano: nanos(from), EndTimeUnixNano: max(nanos(from), nanos(to)),
		Attributes: append(attributes, stringAttribute("hotaru.state", string(state))),
	}
	if reason != "" {
		span.Attributes = append(span.Attributes, stringAttribute("hotaru.reason", string(reason)))
	}
	if state == execution.Failed || state == execution.OutcomeUnknown {
		span.Status = &tracepb.Status{Code: tracepb.Status_STATUS_CODE_ERROR, Message: string(reason)}
	}
	return span
}

// lastEnd returns when the last of the attempts that have ended did.
func lastEnd(e *execution.Execution) (last time.Time) {
	for i := range e.Items {
		for j := range e.Items[i].Attempts {
			if at := e.Items[i].Attempts[j].EndedAt; at.After(last) {
				last = at
			}
		}
	}
	return last
}

func nanos(t time.Time) uint64 { return uint64(max(t.UnixNano(), 0)) }

// validUTF8 keeps one bad name from failing the encoding of its whole batch.
func validUTF8(name string) string { return strings.ToValidUTF8(name, "\uFFFD") }

func stringAttribute(key, value string) *commonpb.KeyValue {
	return &commonpb.KeyValue{Key: key, Value: &commonpb.AnyValue{Value: &commonpb.AnyValue_StringValue{StringValue: validUTF8(value)}}}
}

func intAttribute(key string, value int) *commonpb.KeyValue {
	return &commonpb.KeyValue{Key: key, Value: &commonpb.AnyValue{Value: &commonpb.AnyValue_IntValue{IntValue: int64(value)}}}
}
