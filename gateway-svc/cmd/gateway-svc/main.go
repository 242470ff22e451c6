// Command gateway-svc is one gateway node of a cluster.
package main

import (
	"context"
	"errors"

	gateway "github.com/hotaru/hotaru/gateway-svc"
	"github.com/hotaru/hotaru/shared/bus/kafkabus"
	"github.com/hotaru/hotaru/shared/health"
	"github.com/hotaru/hotaru/shared/rpc"
	"github.com/hotaru/hotaru/shared/settings"
)

type flags struct {
	RedisURL      string   `env:"HOTARU_REDIS_URL" required:"" help:"A Redis, Sentinel or Cluster URL."`
	AdminURLs     []string `name:"admin-urls" env:"HOTARU_ADMIN_URLS" default:"http://127.0.0.1:9731" help:"The --calls-addr of each admin-svc, as URLs."`
	SchedulerURLs []string `name:"scheduler-urls" env:"HOTARU_SCHEDULER_URLS" default:"http://127.0.0.1:9730" help:"The --calls-addr of each scheduler-svc, as URLs. Handlers' logs and the gateway's status go there."`

	settings.Gateway `embed:""`
	settings.XXL     `embed:""`
	settings.Cluster `embed:""`
	settings.Kafka   `embed:""`
	settings.Tracing `embed:""`
	settings.Logging `embed:""`
}

func main() { settings.Main("Is what Hotaru's executors dial.", &flags{}) }

func (f *flags) Run(ctx context.Context) error {
	if f.RedisURL == "" {
		return errors.New("--redis-url is empty")
	}
	admin, err := f.Client("admin-urls", f.AdminURLs)
	if err != nil {
		return err
	}
	scheduler, err := f.Client("scheduler-urls", f.SchedulerURLs)
	if err != nil {
		return err
	}
	nodes := make([]*rpc.Client, len(f.SchedulerURLs))
	for i, url := range f.SchedulerURLs {
		nodes[i], err = f.Client("scheduler-urls", []string{url})
		if err != nil {
			return err
		}
	}
	tls, err := f.TLS()
	if err != nil {
		return err
	}
	_, traced, err := f.Traces()
	if err != nil {
		return err
	}
	executors, err := settings.Listen("gateway-addr", f.GatewayAddr)
	if err != nil {
		return err
	}
	xxl, xxlNetworks, err := f.ListenForXXL()
	if err != nil {
		return err
	}
	probes, err := settings.Listen("metrics-addr", f.MetricsAddr)
	if err != nil {
		return err
	}
	log := f.Logger().With("service", "gateway")
	bus, err := f.Bus(ctx, log, kafkabus.Commands, kafkabus.Reports, kafkabus.Rosters)
	if err != nil {
		return err
	}
	defer bus.Close()

	checks := health.New("gateway")
	checks.Set("kafka", bus.Ready)
	return checks.ServeDuring(ctx, probes, log, func(ctx context.Context) error {
		return gateway.Run(ctx, gateway.Config{
			Listener: executors, TLS: tls, Bus: bus, RedisURL: f.RedisURL, Admin: admin, Scheduler: scheduler, SchedulerNodes: nodes,
			XXL: xxl, XXLNetworks: xxlNetworks, Traced: traced, Metrics: checks.Metrics(), Health: checks, Log: log,
		})
	})
}
