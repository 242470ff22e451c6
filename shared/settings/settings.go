// Package settings has the flags that several programs share, and turns them
// into what the services take. Every flag has an environment variable.
package settings

import (
	"crypto/rand"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
)

// NodeID returns a name for this run of a service, which no other run has.
func NodeID() string {
	host, _ := os.Hostname() // It only helps people to tell nodes apart.
	return host + "-" + strings.ToLower(rand.Text()[:8])
}

// Logging is how a service writes its log, to standard error.
type Logging struct {
	LogLevel  slog.Level `env:"HOTARU_LOG_LEVEL" default:"info" placeholder:"info" help:"debug, info, warn or error."`
	LogFormat string     `env:"HOTARU_LOG_FORMAT" default:"text" enum:"text,json" help:"text (key=value) or json."`
}

// Logger returns the log.
func (l Logging) Logger() *slog.Logger {
	options := &slog.HandlerOptions{Level: l.LogLevel}
	if l.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}

// Metrics has the address of a process's metrics and health checks.
type Metrics struct {
	MetricsAddr string `env:"HOTARU_METRICS_ADDR" default:"127.0.0.1:9711" help:"Where /metrics, /healthz and /readyz are served."`
}

// Duration is a flag that takes the durations of a job document, other than zero.
type Duration time.Duration

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	value, err := spec.Duration(text).Parse()
	*d = Duration(value)
	if err == nil && value <= 0 {
		return fmt.Errorf("%s is not longer than zero", text)
	}
	return err
}

// Scheduler has the settings of the scheduler.
type Scheduler struct {
	Shards    int      `env:"HOTARU_SHARDS" help:"How many slices the jobs are hashed into, fixed at the first start. Default: 32."`
	Retention Duration `env:"HOTARU_RETENTION" default:"30d" help:"How long finished executions and gaps are kept."`
}
