package cli

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/client"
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

func (c *deliveriesCommand) Run(ctx context.Context, hotaru *server, out *output) error {
	deliveries, err := fetch(ctx, out, hotaru.Deliveries(client.DeliveryFilter{Channel: c.Channel, State: api.DeliveryState(c.State)}), c.Limit)
	if err != nil {
		return err
	}
	out.result(deliveries, func() {
		var rows [][]string
		for _, d := range deliveries {
			rows = append(rows, []string{stamp(d.CreatedAt), d.Channel, string(d.State), strconv.Itoa(d.Tries), brief(d.Summary), d.LastError})
		}
		out.table("No deliveries found. `hotaru alerts channels` lists where alerts go.", []string{"CREATED", "CHANNEL", "STATE", "TRIES", "NOTICE", "LAST ERROR"}, rows)
	})
	return nil
}

type allowedHostsCommand struct{}

func (*allowedHostsCommand) Run(ctx context.Context, hotaru *server, out *output) error {
	hosts, err := fetch(ctx, out, hotaru.AllowedHosts(), 0)
	if err != nil {
		return err
	}
	out.result(hosts, func() {
		var rows [][]string
		for _, allowed := range hosts {
			rows = append(rows, []string{allowed.Host})
		}
		out.table("No host is allowed. `hotaru alerts allow HOST` adds one.", []string{"HOST"}, rows)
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
	return checkSegment("a host", a.Host)
}

type allowHostCommand struct{ allowedHostArgument }

func (c *allowHostCommand) Run(ctx context.Context, hotaru *server, out *output) error {
	allowed, err := hotaru.AllowHost(ctx, c.Host, c.Reason)
	if err != nil {
		return err
	}
	out.result(allowed, func() { out.line("Allowed %s.", allowed.Host) })
	return nil
}

type disallowHostCommand struct{ allowedHostArgument }

func (c *disallowHostCommand) Run(ctx context.Context, hotaru *server, out *output) error {
	if err := hotaru.DisallowHost(ctx, c.Host, c.Reason); err != nil {
		return advise(err, "`hotaru alerts hosts` lists the allowed hosts.", exitNotFound)
	}
	out.result(map[string]any{"host": c.Host, "deleted": true}, func() { out.line("Took %s off the allowed hosts.", c.Host) })
	return nil
}
