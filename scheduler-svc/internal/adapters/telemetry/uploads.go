package telemetry

import (
	"context"
	"errors"
	"net/url"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/hotaru/hotaru/shared/domain/text"
)

var errRejected = text.Errorf("spans-rejected", "the receiver did not take them; the scheduler's log has the cause")

// OnUpload has observe called with the result of each upload, as an error that holds no secret. It must be called before
// any execution is committed.
func (t *Traces) OnUpload(observe func(error)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.client = observedClient{t.client, observe}
}

type observedClient struct {
	otlptrace.Client
	observe func(error)
}

func (c observedClient) UploadTraces(ctx context.Context, spans []*tracepb.ResourceSpans) error {
	err := c.Client.UploadTraces(ctx, spans)
	if _, unanswered := errors.AsType[*url.Error](err); err == nil || unanswered {
		c.observe(err)
	} else {
		c.observe(errRejected) // A receiver's answer may quote the credentials that it was given.
	}
	return err
}
