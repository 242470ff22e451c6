package health

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/hotaru/hotaru/shared/release"
)

var checkPassing = prometheus.NewDesc("hotaru_check_passing", "1 if that check of /readyz passes, else 0.", []string{"check"}, nil)

// Metrics returns where a service registers what /metrics is to show.
func (c *Checks) Metrics() prometheus.Registerer { return c.metrics }

func newRegistry(c *Checks) *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), checkCollector{c},
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "hotaru_build_info", Help: "Always 1.", ConstLabels: prometheus.Labels{"version": release.Version},
		}, func() float64 { return 1 }),
	)
	return registry
}

type checkCollector struct{ checks *Checks }

func (checkCollector) Describe(out chan<- *prometheus.Desc) { out <- checkPassing }

func (c checkCollector) Collect(out chan<- prometheus.Metric) {
	names, errs := c.checks.run(context.Background())
	for i, name := range names {
		passing := 0.0
		if errs[i] == nil {
			passing = 1
		}
		out <- prometheus.MustNewConstMetric(checkPassing, prometheus.GaugeValue, passing, name)
	}
}
