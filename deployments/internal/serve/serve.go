// Package serve runs all three services in one process, for `hotaru serve`. They talk over pipes and an in-memory
// bus. Only one process at a time can use a data folder.
package serve

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	admin "github.com/hotaru/hotaru/admin-svc"
	"github.com/hotaru/hotaru/deployments/internal/serve/backup"
	gateway "github.com/hotaru/hotaru/gateway-svc"
	scheduler "github.com/hotaru/hotaru/scheduler-svc"
	"github.com/hotaru/hotaru/shared/bus/kafkabus"
	"github.com/hotaru/hotaru/shared/bus/membus"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/health"
	"github.com/hotaru/hotaru/shared/rpc"
	"github.com/hotaru/hotaru/shared/settings"
)

// Command is `hotaru serve`.
type Command struct {
	DataDir     string `env:"HOTARU_DATA_DIR" default:"hotaru-data" help:"The folder for SQLite, unless there is a database URL."`
	DatabaseURL string `env:"HOTARU_DATABASE_URL" help:"A PostgreSQL URL. A second process on the same database is a standby."`

	settings.Admin     `embed:""`
	settings.Gateway   `embed:""`
	settings.XXL       `embed:""`
	settings.Scheduler `embed:""`
	settings.Kafka     `embed:""`
	settings.Metrics   `embed:""`
	settings.Tracing   `embed:""`
	settings.Logging   `embed:""`
}

// Run serves until ctx ends.
func (c *Command) Run(ctx context.Context) error {
	return settings.RunWithStopLimit(ctx, c.Logger(), c.serve)
}

func (c *Command) serve(ctx context.Context) error {
	go settings.TuneGC(ctx)
	store := database.Config{URL: c.DatabaseURL, DataDir: c.DataDir}
	if store.URL == "" {
		lock, err := lockFolder(store.DataDir)
		if err != nil {
			return err
		}
		defer lock.Close()
		if err := backup.PrepareIfBackup(store.DataDir, func() error { return scheduler.MarkBackupFolder(ctx, store) }); err != nil {
			return fmt.Errorf("--data-dir: check whether %s is a backup, and hold firing if so: %w", store.DataDir, err)
		}
	}
	gatewayTLS, err := c.TLS()
	if err != nil {
		return err
	}
	_, traced, err := c.Traces()
	if err != nil {
		return err
	}
	executors, err := settings.Listen("gateway-addr", c.GatewayAddr)
	if err != nil {
		return err
	}
	defer executors.Close()
	api, err := settings.Listen("api-addr", c.APIAddr)
	if err != nil {
		return err
	}
	console, err := c.ListenForConsole()
	if err != nil {
		return err
	}
	xxl, xxlNetworks, err := c.ListenForXXL()
	if err != nil {
		return err
	}
	probes, err := settings.Listen("metrics-addr", c.MetricsAddr)
	if err != nil {
		return err
	}
	defer probes.Close()

	log, bus, secret := c.Logger(), membus.New(), rand.Text()
	// Jobs do not depend on Kafka here, so it has no part in readiness: events wait for it.
	var events scheduler.EventBus
	var kafkaHealth scheduler.KafkaHealth
	if len(c.KafkaBrokers) > 0 {
		kafka, err := c.Bus(ctx, log, kafkabus.Events)
		if err != nil {
			return err
		}
		defer kafka.Close()
		events, kafkaHealth = kafka, kafka
	}
	schedulerCalls, adminCalls := rpc.NewPipe(), rpc.NewPipe()
	var active atomic.Bool
	checks := health.New("scheduler", "gateway", "admin")
	telemetry, err := scheduler.OpenTelemetry(ctx, checks.Metrics(), c.Tracing, named(log, "scheduler"))
	if err != nil {
		return err
	}
	defer telemetry.Close()
	log.Info("serving", "api", api.Addr().String(), "console", settings.Address(console), "gateway", executors.Addr().String(), "xxl",
		settings.Address(xxl), "postgres", store.URL != "")

	services := []func(context.Context) error{func(ctx context.Context) error {
		return gateway.Run(ctx, gateway.Config{
			Listener: executors, TLS: gatewayTLS, Bus: bus, Admin: adminCalls.Client(secret), Scheduler: schedulerCalls.Client(secret),
			Log:            named(log, "gateway"),
			SchedulerNodes: []*rpc.Client{schedulerCalls.Client(secret)}, Standby: func() bool { return !active.Load() },
			XXL: xxl, XXLNetworks: xxlNetworks, Traced: traced, Metrics: checks.Metrics(), Health: checks,
		})
	}, func(ctx context.Context) error {
		return admin.Run(ctx, admin.Config{
			Database: store, API: api, Console: console, Calls: adminCalls, Secret: secret, Scheduler: schedulerCalls.Client(secret),
			Log:           named(log, "admin"),
			AdminPassword: c.AdminPassword, IntegrationKey: c.IntegrationKey,
			OnFirstStart: func(made admin.Generated) { settings.ShowSecrets(made.AdminPassword, made.IntegrationKey) },
			Health:       checks,
		})
	}, func(ctx context.Context) error {
		return scheduler.Run(ctx, scheduler.Config{
			Database: store, Shards: c.Shards, Retention: time.Duration(c.Retention), AllOrNone: true, OnDuty: active.Store,
			Bus: bus, Events: events, Kafka: kafkaHealth, Telemetry: telemetry, Health: checks, Calls: schedulerCalls, Secret: secret,
			Log: named(log, "scheduler"),
		})
	}}
	return checks.ServeDuring(ctx, probes, log, func(ctx context.Context) error { return runInOrder(ctx, services...) })
}

func named(log *slog.Logger, service string) *slog.Logger { return log.With("service", service) }

// runInOrder starts the services together and stops each after the one before,
// so that the scheduler can still commit what the others took in.
func runInOrder(ctx context.Context, services ...func(context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, service := range services {
		own := ctx
		next, stopNext := context.WithCancel(context.WithoutCancel(ctx))
		group.Go(func() error {
			defer stopNext()
			return service(own)
		})
		ctx = next
	}
	return group.Wait()
}

// lockFolder makes the folder this process's own. The lock ends with the
// process, however that ends, so a restart waits for nothing.
func lockFolder(folder string) (io.Closer, error) {
	lock, err := backup.Lock(folder)
	if err == nil {
		err = backup.CheckFinished(folder)
		if err != nil {
			lock.Close()
		}
	}
	switch {
	case errors.Is(err, backup.ErrInUse):
		return nil, fmt.Errorf("--data-dir: another hotaru is using %s; for a standby, use PostgreSQL", folder)
	case err != nil:
		return nil, fmt.Errorf("--data-dir: %w", err)
	default:
		return lock, nil
	}
}
