package telemetry

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/hotaru/hotaru/scheduler-svc/internal/app/diagnostics"
)

const (
	// gaugeTimeout lets a scrape succeed while the database hangs.
	gaugeTimeout = 2 * time.Second
	// maxExecutors bounds the series, since whoever has a key chooses executors' names.
	maxExecutors = 500
)

var (
	shards     = prometheus.NewDesc("hotaru_shards", "How many shards the installation has.", nil, nil)
	heldShards = prometheus.NewDesc("hotaru_shards_held", "Shards that this node has leased and loaded.", nil, nil)
	executors  = prometheus.NewDesc("hotaru_executors", "Executors with an instance connected to any gateway.", nil, nil)
	instances  = prometheus.NewDesc("hotaru_executor_instances",
		"Connected instances of each of the first 500 executors, by name.", []string{"executor"}, nil)
	clockOffset = prometheus.NewDesc("hotaru_clock_offset_seconds", "How far the database's clock is ahead of this host's.", nil, nil)
	firingHeld  = prometheus.NewDesc("hotaru_firing_held",
		"1 while this node fires no slot, by order or for a jump of the clock.", nil, nil)
	databaseUp = prometheus.NewDesc("hotaru_database_up", "1 if the database answered during this scrape.", nil, nil)
	outboxRows = prometheus.NewDesc("hotaru_outbox_rows",
		"Rows in the whole installation's outbox. Each has the messages of one commit of a shard.", []string{"topic"}, nil)
	outboxAge = prometheus.NewDesc("hotaru_outbox_age_seconds", "The age of the oldest row in the outbox.", []string{"topic"}, nil)
)

// gaugeCollector asks the node at each scrape.
type gaugeCollector func(context.Context) diagnostics.Gauges

func (gaugeCollector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{
		shards, heldShards, executors, instances, clockOffset, firingHeld, databaseUp, outboxRows, outboxAge,
	} {
		out <- desc
	}
}

func (read gaugeCollector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), gaugeTimeout)
	defer cancel()
	g := read(ctx)
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		// Only a label that is not UTF-8 is refused, and it must not cost the scrape.
		if metric, err := prometheus.NewConstMetric(desc, prometheus.GaugeValue, value, labels...); err == nil {
			out <- metric
		}
	}
	gauge(shards, float64(g.Shards))
	gauge(heldShards, float64(g.HeldShards))
	gauge(clockOffset, g.ClockOffset.Seconds())
	gauge(firingHeld, oneIf(g.FiringHeld))

	names := slices.Sorted(maps.Keys(g.Instances))
	gauge(executors, float64(len(names)))
	for _, name := range names[:min(len(names), maxExecutors)] {
		gauge(instances, float64(g.Instances[name]), name)
	}

	gauge(databaseUp, oneIf(g.Outbox != nil))
	for topic, backlog := range g.Outbox {
		gauge(outboxRows, float64(backlog.Rows), topic)
		gauge(outboxAge, seconds(backlog.Age), topic)
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
