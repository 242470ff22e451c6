// Command admin-svc is one API node of a cluster.
package main

import (
	"context"

	admin "github.com/hotaru/hotaru/admin-svc"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/health"
	"github.com/hotaru/hotaru/shared/settings"
)

type flags struct {
	DatabaseURL   string   `env:"HOTARU_DATABASE_URL" required:"" help:"A PostgreSQL URL."`
	CallsAddr     string   `env:"HOTARU_CALLS_ADDR" default:"127.0.0.1:9731" help:"Where gateways call this node."`
	SchedulerURLs []string `name:"scheduler-urls" env:"HOTARU_SCHEDULER_URLS" default:"http://127.0.0.1:9730" help:"The --calls-addr of each scheduler-svc, as URLs."`

	settings.Admin   `embed:""`
	settings.Cluster `embed:""`
	settings.Logging `embed:""`
}

func main() { settings.Main("Serves Hotaru's API and web console.", &flags{}) }

func (f *flags) Run(ctx context.Context) error {
	store, err := database.Postgres(f.DatabaseURL)
	if err != nil {
		return err
	}
	scheduler, err := f.Client("scheduler-urls", f.SchedulerURLs)
	if err != nil {
		return err
	}
	calls, err := f.ListenForCalls(f.CallsAddr)
	if err != nil {
		return err
	}
	api, err := settings.Listen("api-addr", f.APIAddr)
	if err != nil {
		return err
	}
	console, err := f.ListenForConsole()
	if err != nil {
		return err
	}
	probes, err := settings.Listen("metrics-addr", f.MetricsAddr)
	if err != nil {
		return err
	}
	log, checks := f.Logger().With("service", "admin"), health.New("admin")
	log.Info("serving", "api", api.Addr().String(), "console", settings.Address(console))
	return checks.ServeDuring(ctx, probes, log, func(ctx context.Context) error {
		return admin.Run(ctx, admin.Config{
			Database: store, API: api, Console: console, Calls: calls, Secret: f.ClusterSecret, Scheduler: scheduler,
			Health: checks, Log: log,
			AdminPassword: f.AdminPassword, IntegrationKey: f.IntegrationKey,
			OnFirstStart: func(made admin.Generated) { settings.ShowSecrets(made.AdminPassword, made.IntegrationKey) },
		})
	})
}
