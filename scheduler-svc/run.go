// Package scheduler is the service that owns jobs, cursors and executions.
package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/hotaru/hotaru/scheduler-svc/internal/adapters/sqlstore"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/diagnostics"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/health"
	"github.com/hotaru/hotaru/shared/httpserve"
	"github.com/hotaru/hotaru/shared/rpc"
)

const (
	defaultShards    = 32
	defaultRetention = 30 * 24 * time.Hour
)

// Bus carries messages to and from the gateways.
type Bus = engine.Bus

// EventBus carries execution events to users' consumers.
type EventBus = engine.EventBus

// KafkaHealth reports the state of the topics.
type KafkaHealth = diagnostics.KafkaHealth

// Config is all that a scheduler node needs.
type Config struct {
	Database database.Config
	// Shards applies at the first start only. Zero means 32.
	Shards int
	// Retention is how long finished executions and gaps are kept. Zero means 30 days.
	Retention time.Duration
	// AllOrNone makes the node lease every shard or none, as it must when its
	// bus reaches no other process.
	AllOrNone bool
	// OnDuty, if set, is told whenever the node starts or stops holding shards.
	OnDuty func(active bool)
	Bus    Bus
	// Events is nil if none are wanted.
	Events EventBus
	// Kafka checks the brokers, and is nil if neither bus uses any. Redis is set if the gateways use it.
	Kafka KafkaHealth
	Redis bool
	// Calls is where the other services reach the node, and Secret what they must present.
	Calls  net.Listener
	Secret string
	// Health is given the node's checks, and is then told that "scheduler" has started.
	Health    *health.Checks
	Telemetry Telemetry
	Log       *slog.Logger
}

// Run works until ctx ends, hands its shards over, and returns nil.
func Run(ctx context.Context, cfg Config) error {
	defer cfg.Calls.Close()
	if cfg.Shards < 0 || cfg.Shards > ident.MaxShards {
		return fmt.Errorf("shards: %d is not between 1 and %d", cfg.Shards, ident.MaxShards)
	}
	cfg.Database.Log = cfg.Log
	store, err := sqlstore.Open(ctx, cfg.Database, cmp.Or(cfg.Shards, defaultShards))
	if err != nil {
		return unlessStopped(ctx, err)
	}
	defer store.Close()
	if cfg.Shards != 0 && cfg.Shards != store.Shards {
		cfg.Log.Warn("the number of shards was fixed at the first start", "shards", store.Shards, "ignored", cfg.Shards)
	}
	cfg.Retention = cmp.Or(cfg.Retention, defaultRetention)
	svc, err := wire(ctx, cfg, store)
	if err != nil {
		return unlessStopped(ctx, err)
	}
	if err := svc.commands.Zones.AdoptBuiltIn(ctx, cfg.Log); err != nil {
		return unlessStopped(ctx, err)
	}
	server := rpc.NewServer(cfg.Secret, cfg.Log)
	svc.commands.Register(server)
	svc.queries.Register(server)
	svc.diagnostics.Register(server)
	cfg.Health = cmp.Or(cfg.Health, health.New())
	cfg.Health.Set("database leases", svc.node.Ready)
	cfg.Health.Started("scheduler")

	ctx, stop := context.WithCancel(ctx)
	// Calls that are under way when ctx ends still wait for their results.
	answering, stopAnswering := context.WithCancel(context.WithoutCancel(ctx))
	var workers sync.WaitGroup
	workers.Go(func() { svc.node.Run(ctx) })
	workers.Go(func() { svc.node.Results.Run(answering) })
	workers.Go(func() { svc.commands.Jobs.AbandonExpired(ctx, cfg.Log) })
	workers.Go(func() { svc.diagnostics.Doctor.Vacuum.Run(ctx) })
	workers.Go(func() { svc.diagnostics.Cluster.Integrations.ProbeKafka(ctx) })

	err = httpserve.Run(ctx, cfg.Calls, server, cfg.Log)
	stop()
	stopAnswering()
	workers.Wait()
	return err
}

// MarkRestored makes a database that was restored from a backup safe to start on. No node may be running.
func MarkRestored(ctx context.Context, db database.Config) error {
	return markRestored(ctx, db, engine.MarkedByCommand)
}

// MarkBackupFolder is MarkRestored for a backup that is about to be served without a restore. Operators are told so.
func MarkBackupFolder(ctx context.Context, db database.Config) error {
	return markRestored(ctx, db, engine.BackupFolder)
}

func markRestored(ctx context.Context, db database.Config, evidence engine.RestoreEvidence) error {
	store, err := sqlstore.Open(ctx, db, defaultShards)
	if err != nil {
		return err
	}
	defer store.Close()
	return store.MarkRestored(ctx, evidence)
}

// unlessStopped drops an error that only says that the start was interrupted.
func unlessStopped(ctx context.Context, err error) error {
	select {
	case <-ctx.Done():
		return nil
	default:
		return err
	}
}
