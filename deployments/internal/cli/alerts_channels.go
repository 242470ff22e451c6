package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/deployments/internal/cli/exit"
	"github.com/hotaru/hotaru/deployments/internal/cli/input"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/cli/remote"
)

type channelsCommand struct {
	List   listChannelsCommand  `cmd:"" default:"1" help:"List the channels. This is the default."`
	Add    addChannelCommand    `cmd:"" help:"Create a channel, or replace the one of that name."`
	Delete deleteChannelCommand `cmd:"" help:"Delete a channel, and give up its pending deliveries."`
	Test   testChannelCommand   `cmd:"" help:"Send a test notice now."`
}

type channelArgument struct {
	Name string `arg:"" help:"The channel's name."`
}

func (a channelArgument) Validate() error { return checkPathSegment("a channel's name", a.Name) }

func adviseOnChannel(err error) error {
	return exit.Advise(err, "`hotaru alerts channels` lists the channels.", exit.NotFound)
}

type listChannelsCommand struct{}

func (*listChannelsCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	channels, err := fetchList(ctx, out, hotaru.Channels(), 0)
	if err != nil {
		return err
	}
	out.Result(channels, func() {
		var rows [][]string
		for _, c := range channels {
			var kinds []string
			for _, kind := range c.Kinds {
				kinds = append(kinds, string(kind))
			}
			rows = append(rows, []string{
				c.Name, string(c.Type), c.URL, cmp.Or(strings.Join(c.Groups, ","), "(all)"), cmp.Or(strings.Join(kinds, ","), "(all)"),
				strings.Join(c.To, ","),
			})
		}
		header := []string{"NAME", "TYPE", "ADDRESS", "GROUPS", "KINDS", "TO"}
		out.Table("No channels found. `hotaru alerts channels add` creates one.", header, rows)
	})
	return nil
}

type addChannelCommand struct {
	channelArgument
	Type        api.ChannelType   `enum:"webhook,email,slack,dingtalk,wecom,feishu" default:"webhook" help:"One of: ${enum}."`
	Address     string            `required:"" env:"HOTARU_CHANNEL_ADDRESS" placeholder:"URL" help:"The receiver's URL. For email: smtp://HOST (STARTTLS), smtps://HOST or smtp+plain://HOST."`
	Secret      string            `env:"HOTARU_CHANNEL_SECRET" help:"The signing secret, or the SMTP password."`
	SecretStdin bool              `help:"Read the secret from standard input."`
	Username    string            `help:"For email: who to log in as."`
	From        string            `placeholder:"ADDRESS" help:"For email: the sender."`
	To          []string          `placeholder:"ADDRESS" help:"For email: the recipients."`
	EHLO        string            `name:"ehlo" placeholder:"NAME" help:"For email: the name to greet the server with. Default: that of Hotaru's host."`
	Group       []string          `help:"Only the troubles of these groups, and of jobs that name the channel."`
	Kind        []api.TroubleKind `help:"Only these of failed, missed, deadline, offline, unstopped and silent."`
	Reason      string            `help:"Why, for the audit log."`
}

func (c *addChannelCommand) Run(ctx context.Context, hotaru *remote.Server, streams Streams, out *output.Printer) (err error) {
	if c.SecretStdin {
		c.Secret, err = input.Password(ctx, streams.In)
		if err != nil {
			return err
		}
		if c.Secret == "" {
			return exit.Invalidf("the secret is empty")
		}
	}
	channel, err := hotaru.PutChannel(ctx, api.Channel{
		Name: c.Name, Type: c.Type, URL: c.Address, Secret: c.Secret, Username: c.Username, From: c.From, To: c.To, EHLO: c.EHLO,
		Groups: c.Group, Kinds: c.Kind,
	}, c.Reason)
	if err != nil {
		return exit.Advise(err, "`hotaru alerts allow HOST` allows a host.", exit.Conflict)
	}
	out.Result(channel, func() { out.Line("Saved the channel %s. `hotaru alerts channels test %[1]s` tries it.", c.Name) })
	return nil
}

type deleteChannelCommand struct {
	channelArgument
	Reason string `help:"Why, for the audit log."`
}

func (c *deleteChannelCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	if err := hotaru.DeleteChannel(ctx, c.Name, c.Reason); err != nil {
		return adviseOnChannel(err)
	}
	out.Result(map[string]any{"name": c.Name, "deleted": true}, func() { out.Line("Deleted the channel %s.", c.Name) })
	return nil
}

type testChannelCommand struct{ channelArgument }

func (c *testChannelCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	delivery, err := hotaru.TestChannel(ctx, c.Name)
	if err != nil {
		return adviseOnChannel(err)
	}
	if delivery.State != api.DeliverySent {
		out.Result(delivery, func() {})
		return fmt.Errorf("the test notice did not reach %s: %s", c.Name, delivery.LastError)
	}
	out.Result(delivery, func() { out.Line("Sent a test notice to %s.", c.Name) })
	return nil
}
