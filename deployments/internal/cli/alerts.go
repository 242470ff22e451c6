package cli

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/format"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/cli/remote"
)

type alertsCommand struct {
	Deliveries deliveriesCommand   `cmd:"" default:"withargs" help:"List the notices, and what became of each. This is the default."`
	Channels   channelsCommand     `cmd:"" help:"List, add, delete or test the channels that alerts go to."`
	Hosts      allowedHostsCommand `cmd:"" help:"List the hosts that channels may call."`
	Allow      allowHostCommand    `cmd:"" help:"Let channels call a host."`
	Disallow   disallowHostCommand `cmd:"" help:"Stop channels from calling a host."`
}

type deliveriesCommand struct {
	Channel string `placeholder:"NAME" help:"Only this channel's."`
	State   string `enum:",pending,sent,failed,merged" default:"" help:"Only those that are pending, sent, failed or merged."`
	Limit   int    `default:"50" help:"The most to list; 0 is all."`
}

func (c *deliveriesCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	filter := client.DeliveryFilter{Channel: c.Channel, State: api.DeliveryState(c.State)}
	deliveries, err := fetchList(ctx, out, hotaru.Deliveries(filter), c.Limit)
	if err != nil {
		return err
	}
	out.Result(deliveries, func() {
		var rows [][]string
		for _, d := range deliveries {
			rows = append(rows, []string{
				format.Time(d.CreatedAt), d.Channel, string(d.State), strconv.Itoa(d.Tries), format.Brief(d.Summary), d.LastError,
			})
		}
		header := []string{"CREATED", "CHANNEL", "STATE", "TRIES", "NOTICE", "LAST ERROR"}
		out.Table("No deliveries found. `hotaru alerts channels` lists where alerts go.", header, rows)
	})
	return nil
}

type allowedHostsCommand struct{}

func (*allowedHostsCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	hosts, err := fetchList(ctx, out, hotaru.AllowedHosts(), 0)
	if err != nil {
		return err
	}
	out.Result(hosts, func() {
		var rows [][]string
		for _, allowed := range hosts {
			rows = append(rows, []string{allowed.Host})
		}
		out.Table("No host is allowed. `hotaru alerts allow HOST` adds one.", []string{"HOST"}, rows)
	})
	return nil
}

type allowedHostArgument struct {
	Host   string `arg:"" help:"A name or an IP address, with :PORT for only that port."`
	Reason string `help:"Why, for the audit log."`
}

// Validate keeps a pasted URL, with its token, out of the request's path.
func (a allowedHostArgument) Validate() error {
	if strings.ContainsAny(a.Host, "/?@") {
		return errors.New("expected a host such as hooks.slack.com, not a URL")
	}
	return checkPathSegment("a host", a.Host)
}

type allowHostCommand struct{ allowedHostArgument }

func (c *allowHostCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	allowed, err := hotaru.AllowHost(ctx, c.Host, c.Reason)
	if err != nil {
		return err
	}
	out.Result(allowed, func() { out.Line("Allowed %s.", allowed.Host) })
	return nil
}

type disallowHostCommand struct{ allowedHostArgument }

func (c *disallowHostCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	if err := hotaru.DisallowHost(ctx, c.Host, c.Reason); err != nil {
		return exit.Advise(err, "`hotaru alerts hosts` lists the allowed hosts.", exit.NotFound)
	}
	out.Result(map[string]any{"host": c.Host, "deleted": true}, func() { out.Line("Took %s off the allowed hosts.", c.Host) })
	return nil
}
