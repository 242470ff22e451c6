package app

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/loop"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	kafkaCheckInterval = 5 * time.Second
	kafkaCheckTimeout  = 3 * time.Second
	// scrapeLife is how long Prometheus itself takes a sample for current.
	scrapeLife     = 5 * time.Minute
	maxDetailBytes = 512
)

// Integrations is what a node works with. Whatever is zero is off.
type Integrations struct {
	// Database names its kind.
	Database string
	Kafka    KafkaHealth
	// Redis is set if the gateways use it.
	Redis bool
	// Scrapes is told of each scrape, and Spans of each sending of spans.
	Scrapes, Spans *Evidence
}

// KafkaHealth says how the topics stand.
type KafkaHealth interface {
	// Ready returns the cause unless the topics are fit for use, and their leaders answer.
	Ready(ctx context.Context) error
	// Risks returns a sentence for each topic that has too few replicas. It does no I/O.
	Risks() []string
}

// Evidence is how the last try of something ended. The zero value knows of none.
type Evidence struct{ last atomic.Pointer[try] }

type try struct {
	at  time.Time
	err error
}

// Note takes the outcome of a try. People are shown err, so it must hold no secret.
func (e *Evidence) Note(err error) { e.last.Store(&try{time.Now(), err}) }

func (t *try) age() time.Duration { return time.Since(t.at).Round(time.Second) }

// checkKafka asks ahead of time, so that whoever looks during an outage waits for no timeout.
func (n *Node) checkKafka(ctx context.Context) {
	for ok := true; ok; ok = loop.Sleep(ctx, kafkaCheckInterval) {
		callCtx, cancel := context.WithTimeout(ctx, kafkaCheckTimeout)
		if err := n.uses.Kafka.Ready(callCtx); ctx.Err() == nil {
			n.kafka.Note(err)
		}
		cancel()
	}
}

// integrations does no I/O.
func (n *Node) integrations(ctx context.Context) (all []api.Integration) {
	for _, one := range []struct {
		name string
		used bool
		look func() (state, detail string)
	}{
		{"database", true, func() (string, string) { return verdict(n.Ready(ctx), n.uses.Database) }},
		{"kafka", n.uses.Kafka != nil, n.kafkaState},
		{"redis", n.uses.Redis, n.gateways.directory},
		{"metrics", n.uses.Scrapes != nil, n.metricsState},
		{"tracing", n.uses.Spans != nil, n.tracingState},
	} {
		state, detail := api.IntegrationOff, ""
		if one.used {
			state, detail = one.look()
		}
		all = append(all, api.Integration{Name: one.name, State: state, Detail: message.CleanText(detail, maxDetailBytes)})
	}
	return all
}

func verdict(err error, ifWell string) (state, detail string) {
	if err != nil {
		return api.IntegrationFailing, err.Error()
	}
	return api.IntegrationOK, ifWell
}

func (n *Node) kafkaState() (state, detail string) {
	last := n.kafka.last.Load()
	if last == nil {
		return api.IntegrationUnknown, "no broker has answered yet"
	}
	return verdict(last.err, fmt.Sprintf("the leaders of its partitions answered %s ago", last.age()))
}

// metricsState is never failing: a scrape that does not come may not be wanted.
func (n *Node) metricsState() (state, detail string) {
	last := n.uses.Scrapes.last.Load()
	if last == nil {
		return api.IntegrationUnknown, "nothing has scraped this node"
	}
	state = api.IntegrationOK
	if last.age() > scrapeLife {
		state = api.IntegrationUnknown
	}
	return state, fmt.Sprintf("last scraped %s ago", last.age())
}

func (n *Node) tracingState() (state, detail string) {
	switch last := n.uses.Spans.last.Load(); {
	case last == nil:
		return api.IntegrationUnknown, "this node has sent no span yet"
	case last.err != nil:
		return api.IntegrationFailing, fmt.Sprintf("spans were dropped %s ago: %v", last.age(), last.err)
	default:
		return api.IntegrationOK, fmt.Sprintf("spans were last sent %s ago", last.age())
	}
}
