package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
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

func (*nodesCommand) Run(ctx context.Context, hotaru *server, out *output) error {
	cluster, err := hotaru.Cluster(ctx)
	if err != nil {
		return err
	}
	out.result(cluster, func() {
		var rows [][]string
		for _, node := range cluster.Nodes {
			clock := (time.Duration(node.ClockOffsetMillis) * time.Millisecond).String()
			if node.ClockJumpMillis != 0 {
				clock += fmt.Sprintf(" (jumped %s; firing is held)", time.Duration(node.ClockJumpMillis)*time.Millisecond)
			}
			rows = append(rows, []string{node.ID, node.State, strconv.Itoa(node.Shards), stamp(node.StartedAt), clock})
		}
		out.table("No node is live.", []string{"NODE", "STATE", "SHARDS", "STARTED", "CLOCK OFFSET"}, rows)
		showState(out, cluster)
	})
	return nil
}

func showState(out *output, cluster api.Cluster) {
	var integrations, outbox [][]string
	for _, integration := range cluster.Integrations {
		integrations = append(integrations, []string{integration.Name, integration.State, integration.Detail})
	}
	for _, backlog := range cluster.Outbox {
		age := time.Duration(backlog.AgeMillis) * time.Millisecond
		outbox = append(outbox, []string{backlog.Topic, strconv.Itoa(backlog.Rows), when(backlog.Rows > 0, age.String())})
	}
	out.further([]string{"INTEGRATION", "STATE", "DETAIL"}, integrations)
	out.further([]string{"OUTBOX", "ROWS", "OLDEST"}, outbox)
	if cluster.Zones != "" {
		out.line("")
		out.line("Time zone data: IANA %s", cluster.Zones)
	}
	if cluster.Held {
		out.note("%s Run `hotaru cluster release` to end the hold.", cluster.HeldReason)
	}
}

type shardsCommand struct{}

func (*shardsCommand) Run(ctx context.Context, hotaru *server, out *output) error {
	cluster, err := hotaru.Cluster(ctx)
	if err != nil {
		return err
	}
	out.result(cluster, func() {
		var rows [][]string
		list := func(service string, shards []api.Shard) {
			for _, shard := range shards {
				rows = append(rows, []string{service, strconv.Itoa(shard.Number), shard.Owner, strconv.FormatInt(shard.Token, 10)})
			}
		}
		list("scheduler", cluster.Shards)
		list("gateway", cluster.GatewayShards)
		out.table("There are no shards.", []string{"SERVICE", "SHARD", "OWNER", "TOKEN"}, rows)
	})
	return nil
}

type nodeArgument struct {
	Node   string `arg:"" help:"The node, as listed."`
	Reason string `help:"Why."`
}

func (a nodeArgument) Validate() error { return checkSegment("a node's id", a.Node) }

type drainCommand struct{ nodeArgument }

func (c *drainCommand) Run(ctx context.Context, hotaru *server, out *output) error {
	const patience = time.Minute
	if err := hotaru.Drain(ctx, c.Node, c.Reason); err != nil {
		return err
	}
	for began := time.Now(); time.Since(began) < patience; loop.Sleep(ctx, 100*time.Millisecond) {
		cluster, err := hotaru.Cluster(ctx)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(cluster.Shards, func(s api.Shard) bool { return s.Owner == c.Node || s.Owner == "" }) {
			out.result(cluster, func() { out.line("Drained %s.", c.Node) })
			return nil
		}
	}
	return fmt.Errorf("the shards of %s have not all moved after %s; it stays marked as draining", c.Node, patience)
}

type undrainCommand struct{ nodeArgument }

func (c *undrainCommand) Run(ctx context.Context, hotaru *server, out *output) error {
	if err := hotaru.Undrain(ctx, c.Node, c.Reason); err != nil {
		return err
	}
	out.result(map[string]string{"undrained": c.Node}, func() { out.line("%s may hold shards again.", c.Node) })
	return nil
}

type releaseCommand struct {
	Reason string `help:"Why."`
}

func (c *releaseCommand) Run(ctx context.Context, hotaru *server, out *output) error {
	if err := hotaru.ReleaseFiring(ctx, c.Reason); err != nil {
		return err
	}
	out.result(map[string]bool{"released": true}, func() { out.line("Firing is released.") })
	return nil
}
