// Command scheduler-svc is one scheduler node of a cluster.
package main

import (
	"context"
	"time"

	scheduler "github.com/hotaru/hotaru/scheduler-svc"
	"github.com/hotaru/hotaru/shared/bus/kafkabus"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/health"
	"github.com/hotaru/hotaru/shared/settings"
)

type flags struct {
	DatabaseURL string `env:"HOTARU_DATABASE_URL" required:"" help:"A PostgreSQL URL."`
	CallsAddr   string `env:"HOTARU_CALLS_ADDR" default:"127.0.0.1:9730" help:"Where admin-svc and gateways call this node."`
	Events      bool   `env:"HOTARU_EVENTS" default:"true" negatable:"" help:"Publish execution events."`

	settings.Scheduler `embed:""`
	settings.Cluster   `embed:""`
	settings.Kafka     `embed:""`
	settings.Tracing   `embed:""`
	settings.Logging   `embed:""`
}

func main() { settings.Main("Fires Hotaru's jobs, and follows their executions.", &flags{}) }

func (f *flags) Run(ctx context.Context) error {
	store, err := database.Postgres(f.DatabaseURL)
	if err != nil {
		return err
	}
	calls, err := f.ListenForCalls(f.CallsAddr)
	if err != nil {
		return err
	}
	probes, err := settings.Listen("metrics-addr", f.MetricsAddr)
	if err != nil {
		return err
	}
	log := f.Logger().With("service", "scheduler")
	checks := health.New("scheduler")
	telemetry, err := scheduler.OpenTelemetry(ctx, checks.Metrics(), f.Tracing, log)
	if err != nil {
		return err
	}
	defer telemetry.Close()
	topics := []kafkabus.Topic{kafkabus.Commands, kafkabus.Reports, kafkabus.Rosters}
	if f.Events {
		topics = append(topics, kafkabus.Events)
	}
	bus, err := f.Bus(ctx, log, topics...)
	if err != nil {
		return err
	}
	defer bus.Close()

	checks.Set("kafka", bus.Ready)
	cfg := scheduler.Config{
		Database: store, Shards: f.Shards, Retention: time.Duration(f.Retention), Bus: bus, Calls: calls, Secret: f.ClusterSecret,
		Kafka: bus, Redis: true, Telemetry: telemetry, Health: checks, Log: log,
	}
	if f.Events {
		cfg.Events = bus
	}
	return checks.ServeDuring(ctx, probes, log, func(ctx context.Context) error { return scheduler.Run(ctx, cfg) })
}
