package scheduler

import (
	"context"
	"fmt"
	"time"

	"github.com/hotaru/hotaru/scheduler-svc/internal/adapters/calls"
	"github.com/hotaru/hotaru/scheduler-svc/internal/adapters/sqlstore"
	"github.com/hotaru/hotaru/scheduler-svc/internal/adapters/telemetry"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/command"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/diagnostics"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/query"
	"github.com/hotaru/hotaru/shared/settings"
)

// service is a node and its use cases, connected to their adapters. Nothing in it runs yet.
type service struct {
	node        *engine.Node
	commands    calls.Commands
	queries     calls.Queries
	diagnostics calls.Diagnostics
}

func wire(ctx context.Context, cfg Config, store *sqlstore.Store) (*service, error) {
	firing, err := store.Reserve(engine.FiringConnections)
	if err != nil {
		return nil, fmt.Errorf("reserve connections for firing: %w", err)
	}
	leases, err := store.Reserve(engine.LeaseConnections)
	if err != nil {
		return nil, fmt.Errorf("reserve connections for leases: %w", err)
	}
	stores := engine.Stores{
		Membership: leases,
		Leases:     firing, Shards: firing, Requests: firing, Results: firing,
		Commands: firing, Rules: firing, Restores: firing, Notifier: firing,
		Events: store, Pruner: store,
	}
	clock, err := engine.NewClock(ctx, leases, cfg.Log)
	if err != nil {
		return nil, err
	}
	rules := engine.NewRulesCache(store, cfg.Log)

	// The node needs its meter, whose gauges read the node. A scrape that comes in between waits.
	svc, wired := &service{}, make(chan struct{})
	defer close(wired)
	meter := telemetry.NewMeter(cfg.Telemetry.Metrics, func(ctx context.Context) diagnostics.Gauges {
		<-wired
		svc.diagnostics.Cluster.Integrations.Scrapes.Record(nil)
		return svc.diagnostics.Cluster.Gauges(ctx)
	}, cfg.Telemetry.traces)

	if cfg.OnDuty == nil {
		cfg.OnDuty = func(bool) {}
	}
	id := settings.NodeID()
	svc.node = engine.NewNode(engine.NodeConfig{
		ID: id, Shards: store.Shards, CommitLoops: store.CommitLoops(), AllOrNone: cfg.AllOrNone,
		Retention: cfg.Retention, Meter: meter, OnDuty: cfg.OnDuty, Events: cfg.Events,
	}, stores, cfg.Bus, clock, rules, cfg.Log.With("node", id))
	svc.queries = newQueries(store, svc.node, clock, rules, cfg.Retention)
	svc.commands = newCommands(store, svc.node, clock, rules, svc.queries)
	svc.diagnostics = newDiagnostics(store, svc.node, clock, rules, svc.queries, integrationsOf(cfg))
	return svc, nil
}

func newQueries(
	store *sqlstore.Store, node *engine.Node, clock *engine.Clock, rules *engine.RulesCache, retention time.Duration,
) calls.Queries {
	executors := query.Executors{Rosters: &node.Rosters, RulesCache: rules, Clock: clock}
	return calls.Queries{
		Jobs:       query.Jobs{Finder: store, Lister: store, RulesCache: rules, Clock: clock},
		Executions: query.Executions{Reader: store, Results: store, Connected: executors.Connected},
		Executors:  executors,
		Slots:      query.Slots{Store: store, Jobs: store, Zones: store, RulesCache: rules, Clock: clock, Retention: retention},
		Logs:       query.Logs{Store: store, Executions: store, Clock: clock},
		Zones:      query.Zones{Store: store, Jobs: store, RulesCache: rules},
		Audit:      query.Audit{Store: store},
		Activity:   &query.Activity{Store: store, Rules: rules.Current, Now: clock.Now},
		Rules:      store,
	}
}

func newCommands(
	store *sqlstore.Store, node *engine.Node, clock *engine.Clock, rules *engine.RulesCache, queries calls.Queries,
) calls.Commands {
	requester := command.Requester{
		Submitter: store, Results: node.Results, Notify: node.NotifyOwner,
		Clock: clock, Shards: store.Shards, LastStoreError: &node.LastStoreError,
	}
	coordinator := command.Coordinator{Requester: requester, Decisions: store, RulesCache: rules}
	return calls.Commands{
		Jobs:       command.Jobs{Coordinator: coordinator, Calendars: store, Query: queries.Jobs, Executors: queries.Executors.List},
		Executions: command.Executions{Requester: requester, Query: queries.Executions, Slots: queries.Slots},
		Rules:      command.Rules{Coordinator: coordinator, Calendars: store},
		Zones:      command.Zones{Coordinator: coordinator, Query: queries.Zones},
		Cluster:    command.Cluster{Coordinator: coordinator, Notifier: store},
		Logs:       command.NewLogs(store, clock),
		Receipts:   store,
	}
}

func newDiagnostics(
	store *sqlstore.Store, node *engine.Node, clock *engine.Clock, rules *engine.RulesCache,
	queries calls.Queries, integrations *diagnostics.Integrations,
) calls.Diagnostics {
	cluster := diagnostics.Cluster{
		Store: store, Node: node, RulesCache: rules, Clock: clock, Executors: queries.Executors, Integrations: integrations,
	}
	return calls.Diagnostics{
		Cluster:  cluster,
		Troubles: &diagnostics.Troubles{Store: store, Jobs: store, Slots: queries.Slots, Rosters: &node.Rosters},
		Doctor: diagnostics.Doctor{
			Cluster: cluster, Troubles: store, Jobs: store, Rosters: &node.Rosters, Rules: rules.Current,
			Vacuum: &diagnostics.VacuumMonitor{Store: store, Now: clock.Now},
		},
	}
}

func integrationsOf(cfg Config) *diagnostics.Integrations {
	integrations := &diagnostics.Integrations{Database: "SQLite", Kafka: cfg.Kafka, Redis: cfg.Redis}
	if cfg.Database.URL != "" {
		integrations.Database = "PostgreSQL"
	}
	if cfg.Telemetry.Metrics != nil {
		integrations.Scrapes = &diagnostics.LastProbe{}
	}
	if traces := cfg.Telemetry.traces; traces != nil {
		integrations.Spans = &diagnostics.LastProbe{}
		traces.OnUpload(integrations.Spans.Record)
	}
	return integrations
}
