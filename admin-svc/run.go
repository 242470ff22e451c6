// Package admin serves the API and the console, decides who may do what, and sends alerts.
// Run wires the use cases in internal/app to the adapters in internal/adapters.
package admin

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/hotaru/hotaru/admin-svc/internal/adapters/argonhash"
	"github.com/hotaru/hotaru/admin-svc/internal/adapters/calls"
	"github.com/hotaru/hotaru/admin-svc/internal/adapters/casbinpolicy"
	"github.com/hotaru/hotaru/admin-svc/internal/adapters/console"
	"github.com/hotaru/hotaru/admin-svc/internal/adapters/httpapi"
	"github.com/hotaru/hotaru/admin-svc/internal/adapters/jwttoken"
	"github.com/hotaru/hotaru/admin-svc/internal/adapters/notify"
	"github.com/hotaru/hotaru/admin-svc/internal/adapters/sqlstore"
	"github.com/hotaru/hotaru/admin-svc/internal/app/alerts"
	"github.com/hotaru/hotaru/admin-svc/internal/app/audit"
	"github.com/hotaru/hotaru/admin-svc/internal/app/cluster"
	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/admin-svc/internal/app/jobs"
	"github.com/hotaru/hotaru/shared/control"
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
	firstStart := identity.FirstStart{Store: store, Passwords: passwords, ShowSecrets: func(generated identity.Secrets) {
		if cfg.OnFirstStart != nil {
			cfg.OnFirstStart(Generated(generated))
		}
	}}
	signingKey, err := firstStart.Ensure(ctx, identity.Secrets{AdminPassword: cfg.AdminPassword, IntegrationKey: cfg.IntegrationKey})
	if err != nil {
		return fmt.Errorf("set up the first login: %w", err)
	}
	sessions, err := jwttoken.New(signingKey)
	if err != nil {
		return err
	}

	scheduler := control.SchedulerClient{RPC: cfg.Scheduler, Now: store.Clock().Now}
	cfg.Health.Set("database", store.Ready)
	cfg.Health.Set("scheduler", func(ctx context.Context) error {
		_, err := control.Call(ctx, scheduler, control.SchedulerReady, struct{}{})
		return err
	})

	policy, refusals := casbinpolicy.Policy{}, &audit.RefusalLog{Writer: store, Log: cfg.Log}
	logins := identity.Logins{
		Users: store, Accounts: store, Passwords: passwords, Sessions: sessions, Policy: policy, Refusals: refusals,
		Failures: &identity.FallbackCounter{Shared: store}, PendingChecks: identity.NewPendingChecks(),
	}
	users := identity.Users{Reader: store, Accounts: store, Passwords: passwords}
	tokens := identity.Tokens{Reader: store, Accounts: store}
	keys := identity.Keys{Store: store, Policy: policy, Refusals: refusals}
	auditLog := audit.Log{Store: store, Scheduler: scheduler}
	alerting := &alerts.Service{
		Configs: store, Polls: store, Queue: store, History: store, Sender: notify.New(nil), Timing: alerts.DefaultTiming(), Log: cfg.Log,
		Troubles: func(ctx context.Context, query control.TroubleQuery) (control.Troubles, error) {
			return control.Call(ctx, scheduler, control.ListTroubles, query)
		},
	}
	zones, nodes := &cluster.Zones{Scheduler: scheduler}, cluster.Service{Scheduler: scheduler}
	doctor := cluster.Doctor{Scheduler: scheduler, Ready: cfg.Health.Ready, Alerts: alerting.Findings}
	calendars := jobs.Calendars{Scheduler: scheduler, ZoneData: zones.Current}
	jobService := jobs.Service{Scheduler: scheduler, Calendars: calendars, ChannelNames: alerting.ChannelNames}
	executions := jobs.Executions{Scheduler: scheduler}
	bulk := jobs.Bulk{Jobs: jobService, Executions: executions}
	declarations := jobs.Declarations{Keys: keys, Jobs: jobService}

	handler, err := httpapi.New(httpapi.UseCases{
		Logins: logins, Users: users, Tokens: tokens, Keys: keys, Audit: auditLog, Alerts: alerting,
		Jobs: jobService, Executions: executions, Bulk: bulk, Calendars: calendars, Zones: zones, Cluster: nodes, Doctor: doctor,
		Firefly: jobs.Firefly{Declarations: declarations}, Ready: cfg.Health.Ready,
	}, cfg.Health.Metrics(), cfg.Log)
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
		pages := console.New(ctx, console.UseCases{
			Logins: logins, Users: users, Tokens: tokens, Keys: keys, Audit: auditLog, Alerts: alerting,
			Jobs: jobService, Executions: executions, Bulk: bulk, Calendars: calendars, Zones: zones, Cluster: nodes, Doctor: doctor,
		}, cfg.Log)
		group.Go(func() error { return httpserve.Run(ctx, cfg.Console, httpserve.BoundBodies(pages), cfg.Log) })
	}
	group.Go(func() error { return alerting.Run(ctx) })
	var background sync.WaitGroup
	defer background.Wait()
	background.Go(func() { zones.Run(ctx, cfg.Log) })
	background.Go(func() { refusals.Run(ctx) })
	background.Go(func() { audit.Prune(ctx, store, cfg.Log) })
	return group.Wait()
}
