package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/hotaru/hotaru/contracts/api"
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

func (a channelArgument) Validate() error { return checkSegment("a channel's name", a.Name) }

func adviseOnChannel(err error) error {
	return advise(err, "`hotaru alerts channels` lists the channels.", exitNotFound)
}

type listChannelsCommand struct{}

func (*listChannelsCommand) Run(ctx context.Context, hotaru *server, out *output) error {
	channels, err := fetch(ctx, out, hotaru.Channels(), 0)
	if err != nil {
		return err
	}
	out.result(channels, func() {
		var rows [][]string
		for _, c := range channels {
			var kinds []string
			for _, kind := range c.Kinds {
				kinds = append(kinds, string(kind))
			}
			rows = append(rows, []string{
				c.Name, string(c.Type), c.URL, cmp.Or(strings.Join(c.Groups, ","), "(all)"), cmp.Or(strings.Join(kinds, ","), "(all)"), strings.Join(c.To, ","),
			})
		}
		out.table("No channels found. `hotaru alerts channels add` creates one.", []string{"NAME", "TYPE", "ADDRESS", "GROUPS", "KINDS", "TO"}, rows)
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

func (c *addChannelCommand) Run(ctx context.Context, hotaru *server, streams Streams, out *output) (err error) {
	if c.SecretStdin {
		c.Secret, err = readPassword(ctx, streams)
		if err != nil {
			return err
		}
		if c.Secret == "" {
			return invalid("the secret is empty")
		}
	}
	channel, err := hotaru.PutChannel(ctx, api.Channel{
		Name: c.Name, Type: c.Type, URL: c.Address, Secret: c.Secret, Username: c.Username, From: c.From, To: c.To, EHLO: c.EHLO,
		Groups: c.Group, Kinds: c.Kind,
	}, c.Reason)
	if err != nil {
		return advise(err, "`hotaru alerts allow HOST` allows a host.", exitConflict)
	}
	out.result(channel, func() { out.line("Saved the channel %s. `hotaru alerts channels test %[1]s` tries it.", c.Name) })
	return nil
}

type deleteChannelCommand struct {
	channelArgument
	Reason string `help:"Why, for the audit log."`
}

func (c *deleteChannelCommand) Run(ctx context.Context, hotaru *server, out *output) error {
	if err := hotaru.DeleteChannel(ctx, c.Name, c.Reason); err != nil {
		return adviseOnChannel(err)
	}
	out.result(map[string]any{"name": c.Name, "deleted": true}, func() { out.line("Deleted the channel %s.", c.Name) })
	return nil
}

type testChannelCommand struct{ channelArgument }

func (c *testChannelCommand) Run(ctx context.Context, hotaru *server, out *output) error {
	delivery, err := hotaru.TestChannel(ctx, c.Name)
	if err != nil {
		return adviseOnChannel(err)
	}
	if delivery.State != api.DeliverySent {
		out.result(delivery, func() {})
		return fmt.Errorf("the test notice did not reach %s: %s", c.Name, delivery.LastError)
	}
	out.result(delivery, func() { out.line("Sent a test notice to %s.", c.Name) })
	return nil
}
