package diagnostics

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/loop"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	kafkaCheckInterval = 5 * time.Second
	kafkaCheckTimeout  = 3 * time.Second
	// scrapeTTL is how long Prometheus itself treats a sample as current.
	scrapeTTL      = 5 * time.Minute
	maxDetailBytes = 512
)

// Integrations tracks the state of the systems that a node works with. One whose field is zero is off.
type Integrations struct {
	// Database names its kind.
	Database string
	Kafka    KafkaHealth
	// Redis is set if the gateways use it. They report its state to Gateways.
	Redis    bool
	Gateways GatewayStatuses
	// Scrapes records each scrape of the metrics, and Spans each upload of spans.
	Scrapes, Spans *LastProbe

	kafkaProbe LastProbe
}

// KafkaHealth reports the state of the topics.
type KafkaHealth interface {
	// Ready returns the cause unless the topics are fit for use, and their leaders answer.
	Ready(ctx context.Context) error
	// Risks returns a sentence for each topic that has too few replicas. It does no I/O.
	Risks() []text.Message
}

// LastProbe is the result of the latest contact with a system. The zero value has none.
type LastProbe struct{ last atomic.Pointer[probe] }

type probe struct {
	at  time.Time
	err error
}

// Record stores the result of a contact. People are shown err, so it must hold no secret.
func (p *LastProbe) Record(err error) { p.last.Store(&probe{time.Now(), err}) }

func (p *probe) age() time.Duration { return time.Since(p.at).Round(time.Second) }

// ProbeKafka checks Kafka at intervals until ctx ends, so that a caller during an outage waits for no timeout.
func (i *Integrations) ProbeKafka(ctx context.Context) {
	for ok := i.Kafka != nil; ok; ok = loop.Sleep(ctx, kafkaCheckInterval) {
		callCtx, cancel := context.WithTimeout(ctx, kafkaCheckTimeout)
		err := i.Kafka.Ready(callCtx)
		cancel()
		if ctx.Err() == nil {
			i.kafkaProbe.Record(err)
		}
	}
}

// list returns the state of each integration, and does no I/O. databaseErr is why the node cannot use its database, or
// nil.
func (i *Integrations) list(databaseErr error) (all []api.Integration) {
	for _, one := range []struct {
		name  string
		used  bool
		state func() (state string, detail text.Message)
	}{
		{"database", true, func() (string, text.Message) { return stateOf(databaseErr, text.Plain(i.Database)) }},
		{"kafka", i.Kafka != nil, i.kafkaState},
		{"redis", i.Redis, i.Gateways.redisState},
		{"metrics", i.Scrapes != nil, i.metricsState},
		{"tracing", i.Spans != nil, i.tracingState},
	} {
		state, detail := api.IntegrationOff, text.Message{}
		if one.used {
			state, detail = one.state()
		}
		detail = message.CleanMessage(detail, maxDetailBytes)
		all = append(all, api.Integration{Name: one.name, State: state, Detail: detail.Text, Coded: detail.Coded.View()})
	}
	return all
}

func stateOf(err error, okDetail text.Message) (state string, detail text.Message) {
	if err != nil {
		return api.IntegrationFailing, text.Of(err)
	}
	return api.IntegrationOK, okDetail
}

func (i *Integrations) kafkaState() (state string, detail text.Message) {
	last := i.kafkaProbe.last.Load()
	if last == nil {
		return api.IntegrationUnknown, text.New("kafka-not-yet-answered", "no broker has answered yet")
	}
	return stateOf(last.err, text.New("kafka-answered", "the leaders of its partitions answered %s ago", last.age()))
}

// metricsState is never failing: a scrape that does not come may not be wanted.
func (i *Integrations) metricsState() (state string, detail text.Message) {
	last := i.Scrapes.last.Load()
	if last == nil {
		return api.IntegrationUnknown, text.New("metrics-never-scraped", "nothing has scraped this node")
	}
	state = api.IntegrationOK
	if last.age() > scrapeTTL {
		state = api.IntegrationUnknown
	}
	return state, text.New("metrics-scraped", "last scraped %s ago", last.age())
}

func (i *Integrations) tracingState() (state string, detail text.Message) {
	switch last := i.Spans.last.Load(); {
	case last == nil:
		return api.IntegrationUnknown, text.New("spans-never-sent", "this node has sent no span yet")
	case last.err != nil:
		return api.IntegrationFailing, text.New("spans-dropped", "spans were dropped %s ago: %v", last.age(), last.err)
	default:
		return api.IntegrationOK, text.New("spans-sent", "spans were last sent %s ago", last.age())
	}
}
