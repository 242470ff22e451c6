// Package health answers /healthz, /readyz and /metrics.
package health

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/errgroup"

	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/httpserve"
)

// checkTimeout lets a probe hear which check hangs before it gives up itself.
const checkTimeout = 2 * time.Second

// maxScrapes bounds the scrapes under way, since each asks the database and anyone may scrape.
const maxScrapes = 4

// Check returns the cause if something that a node needs does not work. It must
// return when its context ends.
type Check = func(context.Context) error

// Checks is what a process needs in order to work, by name.
type Checks struct {
	metrics *prometheus.Registry

	mu     sync.Mutex
	checks map[string]Check
	// starting has the services that have yet to set their checks.
	starting map[string]bool
}

// New returns checks that fail until each of the services has called Started.
func New(services ...string) *Checks {
	c := &Checks{checks: map[string]Check{}, starting: map[string]bool{}}
	c.metrics = newRegistry(c)
	for _, service := range services {
		c.starting[service] = true
	}
	return c
}

// Set adds a check, or replaces the one of that name.
func (c *Checks) Set(name string, check Check) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.checks[name] = check
}

// Started says that a service has set all of its checks.
func (c *Checks) Started(service string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.starting, service)
}

// run returns the names of the checks, in order, and the result of each.
func (c *Checks) run(ctx context.Context) ([]string, []error) {
	c.mu.Lock()
	checks := maps.Clone(c.checks)
	for service := range c.starting {
		checks[service] = func(context.Context) error { return text.Errorf("service-starting", "it is starting") }
	}
	c.mu.Unlock()

	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	names := slices.Sorted(maps.Keys(checks))
	errs := make([]error, len(names))
	var running sync.WaitGroup
	for i, name := range names {
		running.Go(func() { errs[i] = checks[name](ctx) })
	}
	running.Wait()
	return names, errs
}

// Ready returns an Unavailable fault that names each check that fails.
func (c *Checks) Ready(ctx context.Context) error {
	names, errs := c.run(ctx)
	var failures fault.Fields
	for i, err := range errs {
		// Anyone may ask, so whatever is wrapped around a fault is left out.
		if readable, ok := errors.AsType[*fault.Error](err); ok {
			err = readable
		}
		if err != nil {
			failures.AddMessage(names[i], text.Of(err))
		}
	}
	if len(failures) > 0 {
		return &fault.Error{Kind: fault.Unavailable, Fields: failures}
	}
	return nil
}

// ServeDuring answers probes and scrapes on listener for as long as run takes.
func (c *Checks) ServeDuring(ctx context.Context, listener net.Listener, log *slog.Logger, run func(context.Context) error) error {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if err := c.Ready(r.Context()); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		}
	})
	mux.Handle("GET /metrics", promhttp.HandlerFor(c.metrics, promhttp.HandlerOpts{
		ErrorHandling: promhttp.ContinueOnError, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		MaxRequestsInFlight: maxScrapes,
	}))
	log.Info("starting", "probes", listener.Addr().String())
	defer log.Info("stopped")
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return httpserve.Run(ctx, listener, mux, log) })
	group.Go(func() error { return run(ctx) })
	return group.Wait()
}
