// Package metrics exports a gateway's counters and gauges to Prometheus.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/hotaru/hotaru/contracts/protocol"
	"github.com/hotaru/hotaru/gateway-svc/internal/app"
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("hotaru_gateway_"+name, help, labels, nil)
}

var (
	sessions        = describe("sessions", "Open sessions of executors.")
	unsentBytes     = describe("unsent_bytes", "Frames that wait to be written to executors.")
	queuedReports   = describe("queued_reports", "Reports that wait to be published.")
	heldShards      = describe("shards_held", "Gateway shards whose rosters this node publishes.")
	reports         = describe("reports_total", "Reports that were published.")
	commands        = describe("commands_total", "Commands from the schedulers, by what became of them.", "outcome")
	revoked         = describe("revoked_sessions_total", "Sessions that were ended because their key was revoked or narrowed.")
	listingFailures = describe("lease_failures_total", "Failed tries to list the sessions and renew the leases.")
)

// Collector reads a gateway at each scrape.
type Collector struct {
	gateway  *app.Gateway
	refusals *prometheus.CounterVec
}

// New returns a collector that has yet to be registered.
func New(gateway *app.Gateway) *Collector {
	c := &Collector{gateway: gateway, refusals: prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "hotaru_gateway_refusals_total", Help: "Registrations that were rejected, by reasonCode.",
	}, []string{"code"})}
	// Start each series at 0, since Prometheus sees no increase in one that first appears at 1.
	for _, code := range []string{
		protocol.NotServing, protocol.UnsupportedVersion, protocol.MissingCapabilities, protocol.BadKey, protocol.BadRegistration,
	} {
		c.refusals.WithLabelValues(code)
	}
	return c
}

// Refused counts a rejected registration.
func (c *Collector) Refused(code string) { c.refusals.WithLabelValues(code).Inc() }

// Describe implements prometheus.Collector.
func (c *Collector) Describe(out chan<- *prometheus.Desc) { prometheus.DescribeByCollect(c, out) }

// Collect implements prometheus.Collector.
func (c *Collector) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value int) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value))
	}
	counter := func(desc *prometheus.Desc, value int64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, float64(value), labels...)
	}
	gauges, counters := c.gateway.Gauges(), &c.gateway.Counters
	gauge(sessions, gauges.Sessions)
	gauge(unsentBytes, gauges.UnsentBytes)
	gauge(queuedReports, gauges.QueuedReports)
	gauge(heldShards, int(counters.HeldShards.Load()))
	counter(reports, gauges.PublishedReports)
	counter(commands, counters.Sent.Load(), "sent")
	counter(commands, counters.Unsent.Load(), "unsent")
	counter(commands, counters.Expired.Load(), "expired")
	counter(revoked, counters.Revoked.Load())
	counter(listingFailures, counters.ListingFailures.Load())
	c.refusals.Collect(out)
}
