package executor

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// DefaultDrainTimeout is that of a Config which gives none.
const DefaultDrainTimeout = 25 * time.Second

// Config describes an executor. Only Name is required.
type Config struct {
	// Name is the application's, and is what a job's executor refers to.
	Name string
	// Gateways are host:port addresses, all of which are dialled. The default is
	// the comma-separated HOTARU_GATEWAYS, or else 127.0.0.1:9700.
	Gateways []string
	// Key is the integration key. The default is HOTARU_INTEGRATION_KEY.
	Key string
	// TLS, if set, is used for every connection. Give it a certificate for mutual TLS.
	TLS *tls.Config

	// Instance is the name that people see. The default is "<host>-<pid>".
	Instance string
	Labels   map[string]string

	// Concurrency is how many handlers run at once. The default is 64.
	Concurrency int
	// Queue is how many attempts may wait for their turn, those on hold included. More are
	// refused, and go to another instance, as they do once those that wait have 64 MiB of
	// parameters, scripts and checkpoints. The default is 100,000, which takes a burst whole,
	// and a negative number means none. An attempt that has waited for 200 ms is put on hold:
	// Hotaru can then move it to a free instance, and it survives this one.
	Queue int
	// DrainTimeout is how long handlers get to finish once Run's context has
	// ended, before theirs end too. The default is 25 s. Run returns at most 3 s later.
	DrainTimeout time.Duration

	// UpdateJobs makes the declared jobs replace those that Hotaru has. Without it
	// they stay as operators have them. A pause is kept either way.
	UpdateJobs bool
	// Wrap, if set, is called in place of every handler, and calls it. It is where a span is started.
	Wrap func(ctx context.Context, e *Execution, handler Handler) error
	// Log gets the library's own messages. The default is slog.Default.
	Log *slog.Logger
}

func (c Config) withDefaults() Config {
	if len(c.Gateways) == 0 {
		list := cmp.Or(os.Getenv("HOTARU_GATEWAYS"), "127.0.0.1:9700")
		c.Gateways = strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
	}
	c.Gateways = slices.Compact(slices.Sorted(slices.Values(c.Gateways)))
	c.Key = strings.TrimSpace(cmp.Or(c.Key, os.Getenv("HOTARU_INTEGRATION_KEY")))
	host, _ := os.Hostname() // It only helps people to tell instances apart.
	c.Instance = cmp.Or(c.Instance, fmt.Sprintf("%s-%d", host, os.Getpid()))
	c.Concurrency = cmp.Or(c.Concurrency, 64)
	c.Queue = max(cmp.Or(c.Queue, 100_000), 0)
	c.DrainTimeout = cmp.Or(c.DrainTimeout, DefaultDrainTimeout)
	if c.Wrap == nil {
		c.Wrap = func(ctx context.Context, e *Execution, handler Handler) error { return handler(ctx, e) }
	}
	c.Log = cmp.Or(c.Log, slog.Default()).With("executor", c.Name)
	return c
}

func (c Config) check() error {
	var errs []error
	if c.Name == "" {
		errs = append(errs, errors.New("the executor has no Config.Name"))
	}
	if c.Key == "" {
		errs = append(errs, errors.New("there is no integration key; set Config.Key or HOTARU_INTEGRATION_KEY"))
	}
	if c.Concurrency < 0 {
		errs = append(errs, fmt.Errorf("Config.Concurrency is %d; it must be positive", c.Concurrency))
	}
	if c.DrainTimeout < 0 {
		errs = append(errs, fmt.Errorf("Config.DrainTimeout is %s; it must be positive", c.DrainTimeout))
	}
	if len(c.Gateways) == 0 {
		errs = append(errs, errors.New("HOTARU_GATEWAYS names no gateway"))
	}
	for _, address := range c.Gateways {
		if !isAddress(address) {
			errs = append(errs, fmt.Errorf("gateway %q in Config.Gateways or HOTARU_GATEWAYS is not of the form host:port", address))
		}
	}
	return errors.Join(errs...)
}

// isAddress reports whether address is a valid host:port. An invalid one would be dialled for ever.
func isAddress(address string) bool {
	host, port, err := net.SplitHostPort(address)
	if err != nil || strings.ContainsAny(host, "/, ") {
		return false
	}
	number, err := strconv.ParseUint(port, 10, 16)
	return err == nil && number > 0
}
