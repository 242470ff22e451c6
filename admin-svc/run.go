// Package admin is the service that people and programs ask: it serves the
// API and the console, and decides who may do what.
package admin

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/hotaru/hotaru/admin-svc/internal/adapters/alertstore"
	"github.com/hotaru/hotaru/admin-svc/internal/adapters/argonhash"
	"github.com/hotaru/hotaru/admin-svc/internal/adapters/calls"
	"github.com/hotaru/hotaru/admin-svc/internal/adapters/casbinpolicy"
	"github.com/hotaru/hotaru/admin-svc/internal/adapters/console"
	"github.com/hotaru/hotaru/admin-svc/internal/adapters/httpapi"
	"github.com/hotaru/hotaru/admin-svc/internal/adapters/jwttoken"
	"github.com/hotaru/hotaru/admin-svc/internal/adapters/notify"
	"github.com/hotaru/hotaru/admin-svc/internal/adapters/scheduler"
	"github.com/hotaru/hotaru/admin-svc/internal/adapters/sqlstore"
	"github.com/hotaru/hotaru/admin-svc/internal/app"
	"github.com/hotaru/hotaru/admin-svc/internal/app/alerts"
	"github.com/hotaru/hotaru/admin-svc/internal/app/usecases"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/health"
	"github.com/hotaru/hotaru/shared/httpserve"
	"github.com/hotaru/hotaru/shared/rpc"
)

// Config is all that an admin node needs.
type Config struct {
	Database database.Config
	// API is where the JSON API is served.
	API net.Listener
	// Console is where the web console is served, or nil.
	Console net.Listener
	// Calls is where gateways reach the node, and Secret what they must present.
	Calls     net.Listener
	Secret    string
	Scheduler *rpc.Client
	// AdminPassword and IntegrationKey apply at the first start only. One that
	// is empty is generated.
	AdminPassword, IntegrationKey string
	// OnFirstStart is given the secrets that were generated, if any were, on one
	// node and before that node serves. Only their hashes are kept.
	OnFirstStart func(Generated)
	// Health is what /readyz asks. It is given the node's checks and metrics, and is then told that "admin" has started.
	Health *health.Checks
	Log    *slog.Logger
}

// Generated holds the secrets made at the first start. One that Config gave is empty.
type Generated struct {
	// AdminPassword is that of the user "admin".
	AdminPassword  string
	IntegrationKey string
}

// Run serves until ctx ends, and then returns nil. It closes the listeners.
func Run(ctx context.Context, cfg Config) error {
	defer cfg.API.Close()
	defer cfg.Calls.Close()
	if cfg.Console != nil {
		defer cfg.Console.Close()
	}
	cfg.Health = cmp.Or(cfg.Health, health.New())
	err := serve(ctx, cfg)
	select {
	case <-ctx.Done():
		return nil // An error now only says that the start was interrupted.
	default:
		return err
	}
}

func serve(ctx context.Context, cfg Config) error {
	cfg.Database.Log = cfg.Log
	store, err := sqlstore.Open(ctx, cfg.Database)
	if err != nil {
		return err
	}
	defer store.Close()

	passwords := argonhash.New()
	firstStart := app.FirstStart{Installation: store, Passwords: passwords, Show: func(generated app.Secrets) {
		if cfg.OnFirstStart != nil {
			cfg.OnFirstStart(Generated(generated))
		}
	}}
	signingKey, err := firstStart.Ensure(ctx, app.Secrets{AdminPassword: cfg.AdminPassword, IntegrationKey: cfg.IntegrationKey})
	if err != nil {
		return fmt.Errorf("set up the first login: %w", err)
	}
	sessions, err := jwttoken.New(signingKey)
	if err != nil {
		return err
	}

	clock := sqlstore.NewClock(store.DB())
	schedulers := scheduler.Client{RPC: cfg.Scheduler, Now: clock.Now}
	cfg.Health.Set("database", store.Ready)
	cfg.Health.Set("scheduler", schedulers.Ready)

	policy, refusals := casbinpolicy.Policy{}, &app.Refusals{Writer: store, Log: cfg.Log}
	keys, alertStore := app.Keys{Store: store}, alertstore.Store{DB: store.DB(), Audit: store.InsertAudit}
	alerting := &alerts.Service{
		Setups: alertStore, Watches: alertStore, Outbox: alertStore, History: alertStore,
		Troubles: schedulers.Troubles, Sender: notify.New(nil), Timing: alerts.DefaultTiming(), Log: cfg.Log,
	}
	jobs := app.Jobs{Reader: schedulers, History: schedulers, Editor: schedulers, Operator: schedulers, ChannelNames: alerting.ChannelNames}
	executions := app.Executions{Reader: schedulers, Operator: schedulers, Jobs: schedulers}
	declarations := app.Declarations{Keys: store, Jobs: jobs, Policy: policy, Refusals: refusals}
	logins := app.Logins{
		Users: store, Accounts: store, Passwords: passwords, Sessions: sessions, Policy: policy, Refusals: refusals,
		Failures: &app.FallbackFailures{Shared: store}, Guesses: app.NewGuesses(),
	}
	zones := &app.Zones{Keeper: schedulers}
	useCases := usecases.All{
		Logins:     logins,
		Users:      app.Users{Reader: store, Accounts: store, Passwords: passwords},
		Tokens:     app.Tokens{Reader: store, Accounts: store},
		Keys:       keys,
		Audit:      app.Audit{Parts: []app.AuditReader{store, schedulers}},
		Jobs:       jobs,
		Executions: executions,
		Bulk:       app.Bulk{Jobs: jobs, Executions: executions},
		Calendars:  app.Calendars{Keeper: schedulers, Zones: zones},
		Zones:      zones,
		Cluster:    app.Cluster{Control: schedulers},
		Doctor:     app.Doctor{Examiner: schedulers, Ready: cfg.Health.Ready, Alerts: alerting.Findings},
		Alerts:     alerting,
		Firefly:    app.Firefly{Declarations: declarations},
		Ready:      cfg.Health.Ready,
	}
	handler, err := httpapi.New(useCases, cfg.Health.Metrics(), cfg.Log)
	if err != nil {
		return err
	}
	server := rpc.NewServer(cfg.Secret, cfg.Log)
	calls.Register(server, keys, declarations)
	cfg.Health.Started("admin")

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return httpserve.Run(ctx, cfg.API, httpserve.BoundBodies(handler), cfg.Log) })
	group.Go(func() error { return httpserve.Run(ctx, cfg.Calls, server, cfg.Log) })
	if cfg.Console != nil {
		pages := console.New(ctx, useCases, cfg.Log)
		group.Go(func() error { return httpserve.Run(ctx, cfg.Console, httpserve.BoundBodies(pages), cfg.Log) })
	}
	group.Go(func() error { return alerting.Run(ctx) })
	var chores sync.WaitGroup
	defer chores.Wait()
	chores.Go(func() { zones.Follow(ctx, cfg.Log) })
	chores.Go(func() { refusals.Run(ctx) })
	chores.Go(func() { app.PruneAudit(ctx, store, cfg.Log) })
	return group.Wait()
}
