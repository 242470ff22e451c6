package httpapi

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/prometheus/client_golang/prometheus"
)

// routeKey is where a request's context has the id of its route. Nothing that a
// caller sends is a label, so the number of series is bounded.
const routeKey = "route"

type requestMetrics struct {
	requests  *prometheus.CounterVec
	durations *prometheus.HistogramVec
}

func newRequestMetrics(registry prometheus.Registerer) (requestMetrics, error) {
	m := requestMetrics{
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "hotaru_api_requests_total", Help: "Requests to the API that were answered.",
		}, []string{"route", "status"}),
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "hotaru_api_request_duration_seconds", Help: "From a request's headers to its answer.",
			Buckets: []float64{0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 60},
		}, []string{"route"}),
	}
	if err := errors.Join(registry.Register(m.requests), registry.Register(m.durations)); err != nil {
		return requestMetrics{}, fmt.Errorf("register the API's metrics: %w", err)
	}
	return m, nil
}

func (m requestMetrics) measure(c *gin.Context) {
	began := time.Now()
	c.Next()
	route := cmp.Or(c.GetString(routeKey), "unknown")
	m.requests.WithLabelValues(route, strconv.Itoa(c.Writer.Status())).Inc()
	m.durations.WithLabelValues(route).Observe(time.Since(began).Seconds())
}
