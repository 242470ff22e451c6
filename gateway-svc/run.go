// Package gateway is the service that executors dial. It has no database.
package gateway

import (
	"cmp"
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/netip"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/hotaru/hotaru/gateway-svc/internal/adapters/adminclient"
	"github.com/hotaru/hotaru/gateway-svc/internal/adapters/memdirectory"
	"github.com/hotaru/hotaru/gateway-svc/internal/adapters/metrics"
	"github.com/hotaru/hotaru/gateway-svc/internal/adapters/redisdirectory"
	"github.com/hotaru/hotaru/gateway-svc/internal/adapters/schedulerclient"
	"github.com/hotaru/hotaru/gateway-svc/internal/adapters/tcp"
	"github.com/hotaru/hotaru/gateway-svc/internal/adapters/xxl"
	"github.com/hotaru/hotaru/gateway-svc/internal/app"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/health"
	"github.com/hotaru/hotaru/shared/message"
	"github.com/hotaru/hotaru/shared/rpc"
	"github.com/hotaru/hotaru/shared/settings"
	"github.com/hotaru/hotaru/shared/tracing"
)

// Bus carries messages to and from the schedulers.
type Bus = app.Bus

// Config is all that a gateway node needs.
type Config struct {
	// Listener is where executors connect. TLS is nil for plain TCP.
	Listener net.Listener
	TLS      *tls.Config
	// XXL is where XXL-JOB's executors register, or nil. They are called only inside XXLNetworks.
	XXL         net.Listener
	XXLNetworks []netip.Prefix
	Bus         Bus
	Admin       *rpc.Client
	// Scheduler is called only to store logs and receipts.
	Scheduler *rpc.Client
	// SchedulerNodes has a client for each node by itself. All are told the gateway's status.
	SchedulerNodes []*rpc.Client
	// Standby, if set, reports whether this installation is a standby, which admits no executors.
	Standby func() bool
	// RedisURL is empty for a gateway that has no peers.
	RedisURL string
	// Traced is the share of executions that the schedulers trace. If it is zero, triggers have no traceparent.
	Traced tracing.Ratio
	// Metrics may be nil.
	Metrics prometheus.Registerer
	// Health is given the node's checks, and is then told that "gateway" has started.
	Health *health.Checks
	Log    *slog.Logger
}

// Run works until ctx ends, and then returns nil. It closes the listeners.
func Run(ctx context.Context, cfg Config) error {
	defer cfg.Listener.Close()
	if cfg.XXL != nil {
		defer cfg.XXL.Close()
	}
	cfg.Health = cmp.Or(cfg.Health, health.New())
	if cfg.Standby == nil {
		cfg.Standby = func() bool { return false }
	}
	id := settings.NodeID()
	log := cfg.Log.With("node", id)
	directoryName, directory := "directory", app.Directory(&memdirectory.Directory{})
	if cfg.RedisURL != "" {
		redis, err := redisdirectory.Open(cfg.RedisURL, log)
		if err != nil {
			return err
		}
		defer redis.Close()
		directoryName, directory = "redis", redis
	}
	gateway := app.New(app.Config{
		ID: id, Bus: cfg.Bus, Directory: directory, Admin: adminclient.Admin{Client: cfg.Admin}, Standby: cfg.Standby, Log: log,
		SendStatus: schedulerclient.Nodes(cfg.SchedulerNodes).SendStatus,
		StoreLogs: func(ctx context.Context, chunks []message.LogChunk) error {
			_, err := control.AppendLogs.Call(ctx, cfg.Scheduler, chunks)
			return err
		},
	})
	collector := metrics.New(gateway)
	if cfg.Metrics != nil {
		cfg.Metrics.MustRegister(collector)
	}
	cfg.Health.Set("gateway", gateway.Ready)
	cfg.Health.Set(directoryName, gateway.CheckDirectory)
	cfg.Health.Started("gateway")
	gateway.Run(ctx, func(ctx context.Context) {
		var servers sync.WaitGroup
		defer servers.Wait()
		if cfg.XXL != nil {
			servers.Go(func() {
				xxl.Serve(ctx, xxl.Config{
					Listener: cfg.XXL, Networks: cfg.XXLNetworks, Gateway: gateway, Refused: collector.Refused, Log: log,
					Receipts: schedulerclient.Receipts{Client: cfg.Scheduler},
				})
			})
		}
		server := &tcp.Server{
			Listener: cfg.Listener, TLS: cfg.TLS, Gateway: gateway, Traced: cfg.Traced, Refused: collector.Refused, Log: log,
		}
		server.Serve(ctx)
	})
	return nil
}
