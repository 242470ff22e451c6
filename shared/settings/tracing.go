package settings

import (
	"errors"
	"fmt"

	"github.com/hotaru/hotaru/shared/tracing"
)

// Tracing must be the same on schedulers, which send the spans, and on
// gateways, which tell handlers of them.
type Tracing struct {
	OTLPEndpoint string  `name:"otlp-endpoint" env:"HOTARU_OTLP_ENDPOINT" placeholder:"URL" help:"An OTLP/HTTP receiver, such as http://collector:4318. With it, executions are traced."`
	TraceRatio   float64 `env:"HOTARU_TRACE_RATIO" default:"1" help:"The share of executions that are traced, from 0 to 1."`
}

// Traces returns the URL that takes spans, and the share of executions that have any. That is zero if tracing is off.
func (t Tracing) Traces() (string, tracing.Ratio, error) {
	if !(t.TraceRatio >= 0 && t.TraceRatio <= 1) { // NaN is neither.
		return "", 0, fmt.Errorf("--trace-ratio: %v is not between 0 and 1", t.TraceRatio)
	}
	if t.OTLPEndpoint == "" {
		return "", 0, nil
	}
	address := httpAddress(t.OTLPEndpoint)
	if address == nil {
		return "", 0, errors.New("--otlp-endpoint must be an address like http://collector:4318; " +
			"credentials go in OTEL_EXPORTER_OTLP_HEADERS")
	}
	if address.Path == "" || address.Path == "/" {
		address.Path = "/v1/traces"
	}
	return address.String(), tracing.Ratio(t.TraceRatio), nil
}
