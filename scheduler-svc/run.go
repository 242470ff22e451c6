// Package scheduler is the service that owns jobs, cursors and executions.
package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hotaru/hotaru/scheduler-svc/internal/adapters/calls"
	"github.com/hotaru/hotaru/scheduler-svc/internal/adapters/sqlstore"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/health"
	"github.com/hotaru/hotaru/shared/httpserve"
	"github.com/hotaru/hotaru/shared/rpc"
	"github.com/hotaru/hotaru/shared/settings"
)

const (
	defaultShards    = 32
	defaultRetention = 30 * 24 * time.Hour
)

// Bus carries messages to and from the gateways.
type Bus = app.Bus

// EventBus carries execution events to users' consumers.
type EventBus = app.EventBus

// KafkaHealth says how the topics stand.
type KafkaHealth = app.KafkaHealth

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
	stores, err := reserveConnections(store)
	if err != nil {
		return err
	}
	clock, err := app.NewClock(ctx, stores.Leases, cfg.Log)
	if err != nil {
		return unlessStopped(ctx, err)
	}

	if cfg.OnDuty == nil {
		cfg.OnDuty = func(bool) {}
	}
	id := settings.NodeID()
	rulings := app.NewRulings(store, cfg.Log)
	cfg.Retention = cmp.Or(cfg.Retention, defaultRetention)
	uses := integrationsOf(cfg)
	var node *app.Node
	made := make(chan struct{})
	meter := cfg.Telemetry.meter(func(ctx context.Context) app.Gauges {
		<-made
		uses.Scrapes.Note(nil)
		return node.Gauges(ctx)
	})
	node = app.NewNode(app.NodeConfig{
		ID: id, Shards: store.Shards, Lanes: store.Lanes, AllOrNone: cfg.AllOrNone,
		Retention: cfg.Retention, Meter: meter, OnDuty: cfg.OnDuty, Events: cfg.Events, Uses: uses,
	}, stores, cfg.Bus, clock, rulings, cfg.Log.With("node", id))
	close(made)
	requester := app.Requester{Desk: store, Outcomes: node.Outcomes, Notify: node.NotifyOwner, Clock: clock, Shards: store.Shards, Setback: &node.Setback}
	coordinator := app.Coordinator{Requester: requester, Decisions: store}
	ledger := app.Ledger{Records: store, Jobs: store, Requester: requester, Rulings: rulings, Retention: cfg.Retention}
	rules := app.Rules{Rulings: rulings, Coordinator: coordinator}
	zones := app.Zones{Rules: rules, Jobs: store}
	if err := zones.AdoptBuiltIn(ctx, cfg.Log); err != nil {
		return unlessStopped(ctx, err)
	}
	vacuum := &app.VacuumWatch{Store: store, Now: clock.Now}
	server := rpc.NewServer(cfg.Secret, cfg.Log)
	calls.Register(server, calls.UseCases{
		Node:       node,
		Jobs:       app.Jobs{Reader: store, Coordinator: coordinator, Rulings: rulings, Executors: node.Executors},
		Executions: app.Executions{Reader: store, Requester: requester, Connected: node.Connected},
		Rules:      rules,
		Zones:      zones,
		Logs:       app.NewLogs(store, store, clock),
		Receipts:   store,
		Ledger:     ledger,
		Activity:   &app.Activity{Survey: store, Rules: rulings.Current, Now: clock.Now},
		Watch:      &app.Watch{Symptoms: store, Ledger: ledger, Node: node, Vacuum: vacuum},
	})
	control.NoteGatewayStatus.Handle(server, node.NoteGatewayStatus)
	cfg.Health = cmp.Or(cfg.Health, health.New())
	cfg.Health.Set("database leases", node.Ready)
	cfg.Health.Started("scheduler")

	group, ctx := errgroup.WithContext(ctx)
	// Calls that are under way when ctx ends still wait for their outcomes.
	answering, stopAnswering := context.WithCancel(context.WithoutCancel(ctx))
	group.Go(func() error {
		defer stopAnswering()
		return httpserve.Run(ctx, cfg.Calls, server, cfg.Log)
	})
	group.Go(func() error {
		coordinator.AbandonExpired(ctx, cfg.Log)
		return nil
	})
	group.Go(func() error {
		vacuum.Run(ctx)
		return nil
	})
	group.Go(func() error {
		node.Outcomes.Run(answering)
		return nil
	})
	group.Go(func() error {
		node.Run(ctx)
		return nil
	})
	return group.Wait()
}

func reserveConnections(store *sqlstore.Store) (app.Stores, error) {
	firing, err := store.Reserve(app.FiringConnections)
	if err != nil {
		return app.Stores{}, fmt.Errorf("reserve connections for firing: %w", err)
	}
	leases, err := store.Reserve(app.LeaseConnections)
	if err != nil {
		return app.Stores{}, fmt.Errorf("reserve connections for leases: %w", err)
	}
	return app.Stores{API: store, Firing: firing, Leases: leases}, nil
}

func integrationsOf(cfg Config) app.Integrations {
	uses := app.Integrations{Database: "SQLite", Kafka: cfg.Kafka, Redis: cfg.Redis}
	if cfg.Database.URL != "" {
		uses.Database = "PostgreSQL"
	}
	if cfg.Telemetry.Metrics != nil {
		uses.Scrapes = &app.Evidence{}
	}
	if traces := cfg.Telemetry.traces; traces != nil {
		uses.Spans = &app.Evidence{}
		traces.TellOutcomes(uses.Spans.Note)
	}
	return uses
}

// MarkRestored makes a database that was restored from a backup safe to start on. No node may be running.
func MarkRestored(ctx context.Context, db database.Config) error {
	return markRestored(ctx, db, app.MarkedByCommand)
}

// MarkBackupFolder is MarkRestored for a backup that is about to be served without a restore. Operators are told so.
func MarkBackupFolder(ctx context.Context, db database.Config) error {
	return markRestored(ctx, db, app.BackupFolder)
}

func markRestored(ctx context.Context, db database.Config, evidence app.RestoreEvidence) error {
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
