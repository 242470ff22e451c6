package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/deployments/internal/cli/format"
	"github.com/hotaru/hotaru/deployments/internal/cli/output"
	"github.com/hotaru/hotaru/deployments/internal/cli/remote"
	"github.com/hotaru/hotaru/shared/loop"
)

type clusterCommand struct {
	Nodes   nodesCommand   `cmd:"" default:"1" help:"List the scheduler nodes, the integrations and the outbox."`
	Shards  shardsCommand  `cmd:"" help:"List the shards of schedulers and gateways, with owners and tokens."`
	Drain   drainCommand   `cmd:"" help:"Move a node's shards to the others, and wait until it has none."`
	Undrain undrainCommand `cmd:"" help:"Let a drained node take its share again."`
	Release releaseCommand `cmd:"" help:"End the hold on firing that a restore begins."`
}

type nodesCommand struct{}

func (*nodesCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	cluster, err := hotaru.Cluster(ctx)
	if err != nil {
		return err
	}
	out.Result(cluster, func() {
		var rows [][]string
		for _, node := range cluster.Nodes {
			clock := format.Millis(node.ClockOffsetMillis)
			if node.ClockJumpMillis != 0 {
				clock += fmt.Sprintf(" (jumped %s; firing is held)", format.Millis(node.ClockJumpMillis))
			}
			rows = append(rows, []string{node.ID, node.State, strconv.Itoa(node.Shards), format.Time(node.StartedAt), clock})
		}
		out.Table("No node is live.", []string{"NODE", "STATE", "SHARDS", "STARTED", "CLOCK OFFSET"}, rows)
		showState(out, cluster)
	})
	return nil
}

func showState(out *output.Printer, cluster api.Cluster) {
	var integrations, outbox [][]string
	for _, integration := range cluster.Integrations {
		integrations = append(integrations, []string{integration.Name, integration.State, integration.Detail})
	}
	for _, backlog := range cluster.Outbox {
		outbox = append(outbox, []string{
			backlog.Topic, strconv.Itoa(backlog.Rows), format.If(backlog.Rows > 0, format.Millis(backlog.AgeMillis)),
		})
	}
	out.ExtraTable([]string{"INTEGRATION", "STATE", "DETAIL"}, integrations)
	out.ExtraTable([]string{"OUTBOX", "ROWS", "OLDEST"}, outbox)
	if cluster.Zones != "" {
		out.Line("")
		out.Line("Time zone data: IANA %s", cluster.Zones)
	}
	if cluster.Held {
		out.Note("%s Run `hotaru cluster release` to end the hold.", cluster.HeldReason)
	}
}

type shardsCommand struct{}

func (*shardsCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	cluster, err := hotaru.Cluster(ctx)
	if err != nil {
		return err
	}
	out.Result(cluster, func() {
		var rows [][]string
		list := func(service string, shards []api.Shard) {
			for _, shard := range shards {
				rows = append(rows, []string{service, strconv.Itoa(shard.Number), shard.Owner, strconv.FormatInt(shard.Token, 10)})
			}
		}
		list("scheduler", cluster.Shards)
		list("gateway", cluster.GatewayShards)
		out.Table("There are no shards.", []string{"SERVICE", "SHARD", "OWNER", "TOKEN"}, rows)
	})
	return nil
}

type nodeArgument struct {
	Node   string `arg:"" help:"The node, as listed."`
	Reason string `help:"Why."`
}

func (a nodeArgument) Validate() error { return checkPathSegment("a node's id", a.Node) }

type drainCommand struct{ nodeArgument }

func (c *drainCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	const timeout = time.Minute
	if err := hotaru.Drain(ctx, c.Node, c.Reason); err != nil {
		return err
	}
	for began := time.Now(); time.Since(began) < timeout; loop.Sleep(ctx, 100*time.Millisecond) {
		cluster, err := hotaru.Cluster(ctx)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(cluster.Shards, func(s api.Shard) bool { return s.Owner == c.Node || s.Owner == "" }) {
			out.Result(cluster, func() { out.Line("Drained %s.", c.Node) })
			return nil
		}
	}
	return fmt.Errorf("the shards of %s have not all moved after %s; it stays marked as draining", c.Node, timeout)
}

type undrainCommand struct{ nodeArgument }

func (c *undrainCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	if err := hotaru.Undrain(ctx, c.Node, c.Reason); err != nil {
		return err
	}
	out.Result(map[string]string{"undrained": c.Node}, func() { out.Line("%s may hold shards again.", c.Node) })
	return nil
}

type releaseCommand struct {
	Reason string `help:"Why."`
}

func (c *releaseCommand) Run(ctx context.Context, hotaru *remote.Server, out *output.Printer) error {
	if err := hotaru.ReleaseFiring(ctx, c.Reason); err != nil {
		return err
	}
	out.Result(map[string]bool{"released": true}, func() { out.Line("Firing is released.") })
	return nil
}
