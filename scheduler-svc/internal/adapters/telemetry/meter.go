// Package telemetry shows a scheduler node to Prometheus, and its executions to an OTLP receiver.
package telemetry

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/hotaru/hotaru/scheduler-svc/internal/app/diagnostics"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

var (
	delayBuckets    = []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 300}
	durationBuckets = []float64{.01, .05, .25, 1, 5, 15, 60, 300, 900, 3600, 4 * 3600, 12 * 3600}
)

type outcome struct {
	state  execution.State
	reason execution.Reason
}

// usualOutcomes start at zero, since a series that first appears at 1 shows no increase.
var usualOutcomes = []outcome{
	{execution.Succeeded, ""}, {execution.Skipped, execution.Overlap},
	{execution.Cancelled, execution.CancelRequested}, {execution.Cancelled, execution.Replaced},
	{execution.Failed, execution.HandlerError}, {execution.Failed, execution.Timeout}, {execution.Failed, execution.Lost},
	{execution.Failed, execution.NoAck}, {execution.Failed, execution.NoInstance}, {execution.Failed, execution.Shutdown},
}

// Meter implements engine.Meter. No label comes from a job, so the series are the same few for any number of jobs.
type Meter struct {
	scheduleDelay, startDelay, commits, reportLag prometheus.Histogram
	leaseFailures                                 prometheus.Counter
	outcomes                                      *prometheus.CounterVec
	// usual and durations spare a burst the hashing of labels. They never change.
	usual     map[outcome]prometheus.Counter
	durations map[execution.State]prometheus.Observer
	traces    *Traces
}

// NewMeter registers a node's metrics. registry and traces may be nil.
func NewMeter(registry prometheus.Registerer, gauges func(context.Context) diagnostics.Gauges, traces *Traces) *Meter {
	add := promauto.With(registry)
	delay := func(name, help string) prometheus.Histogram {
		return add.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: delayBuckets})
	}
	m := &Meter{
		scheduleDelay: delay("hotaru_schedule_delay_seconds", "From when a slot was due until its execution was committed."),
		startDelay: delay("hotaru_start_delay_seconds",
			"From when a slot was due until its handler started, noted when the execution ends."),
		commits:   delay("hotaru_commit_duration_seconds", "How long the database took over a commit."),
		reportLag: delay("hotaru_report_lag_seconds", "The age of the newest report in each batch that was read."),
		leaseFailures: add.NewCounter(prometheus.CounterOpts{
			Name: "hotaru_lease_failures_total", Help: "Renewals that failed, and failed commits that cost shards.",
		}),
		outcomes: add.NewCounterVec(prometheus.CounterOpts{Name: "hotaru_executions_total", Help: "Executions that have ended."},
			[]string{"state", "reason"}),
		usual: map[outcome]prometheus.Counter{}, durations: map[execution.State]prometheus.Observer{}, traces: traces,
	}
	for _, o := range usualOutcomes {
		m.usual[o] = m.outcomes.WithLabelValues(string(o.state), string(o.reason))
	}
	durations := add.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "hotaru_execution_duration_seconds",
		Help:    "From the first start of a handler to the end of its execution.",
		Buckets: durationBuckets,
	}, []string{"state"})
	for _, state := range []execution.State{execution.Succeeded, execution.Failed, execution.Cancelled} {
		m.durations[state] = durations.WithLabelValues(string(state))
	}
	if registry != nil {
		registry.MustRegister(gaugeCollector(gauges))
	}
	if traces != nil {
		add.NewCounterFunc(prometheus.CounterOpts{
			Name: "hotaru_spans_dropped_total", Help: "Spans that the OTLP receiver did not take, or not in time.",
		}, func() float64 { return float64(traces.dropped.Load()) })
	}
	return m
}

// Committed implements engine.Meter.
func (m *Meter) Committed(changes []shard.Changes, at time.Time, took time.Duration) {
	m.commits.Observe(took.Seconds())
	for i := range changes {
		for j := range changes[i].Journal {
			fire := &changes[i].Journal[j]
			m.scheduleDelay.Observe(seconds(at.Sub(fire.Cursor.Last) - fire.Offset))
		}
		for _, write := range changes[i].Executions {
			if write.Fired {
				m.scheduleDelay.Observe(seconds(at.Sub(write.ScheduledAt) - write.Offset))
			}
			if write.Ended {
				m.ended(write)
			}
			if m.traces != nil {
				m.traces.record(write)
			}
		}
	}
}

func (m *Meter) ended(e shard.ExecutionWrite) {
	counter, usual := m.usual[outcome{e.State, e.Reason}]
	if !usual {
		counter = m.outcomes.WithLabelValues(string(e.State), string(e.Reason))
	}
	counter.Inc()
	// After an operator's retry, the times would say how long the operator took.
	started := e.StartedAt()
	if started.IsZero() || e.ManualRetries > 0 {
		return
	}
	if durations := m.durations[e.State]; durations != nil {
		durations.Observe(seconds(e.EndedAt.Sub(started)))
	}
	if e.Cause == execution.Scheduled {
		m.startDelay.Observe(seconds(started.Sub(e.ScheduledAt) - e.Offset))
	}
}

// ReportsRead implements engine.Meter.
func (m *Meter) ReportsRead(lag time.Duration) { m.reportLag.Observe(seconds(lag)) }

// LeaseFailed implements engine.Meter.
func (m *Meter) LeaseFailed() { m.leaseFailures.Inc() }

// seconds is never negative, though two nodes' estimates of the clock differ a little.
func seconds(d time.Duration) float64 { return max(d, 0).Seconds() }
