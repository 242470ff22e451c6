package app

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/scheduling/balance"
)

// Cluster says who holds which shard, and how the installation stands. It waits
// for the database alone.
func (n *Node) Cluster(ctx context.Context, _ struct{}) (api.Cluster, error) {
	now := n.clock.Now()
	cluster, err := n.store.Cluster(ctx, n.clock.databaseNow())
	if err != nil {
		return api.Cluster{}, err
	}
	rules, err := n.rulings.refresh(ctx)
	if err != nil {
		return api.Cluster{}, err
	}
	backlogs, err := n.store.Backlogs(ctx, now)
	if err != nil {
		return api.Cluster{}, fmt.Errorf("measure the outbox: %w", err)
	}
	view := api.Cluster{Nodes: []api.Node{}, Held: rules.Held, Zones: rules.Zones.Release, Integrations: n.integrations(ctx), Refused: n.gateways.refused()}
	view.HeldReason, err = heldReason(ctx, n.store, rules)
	if err != nil {
		return api.Cluster{}, err
	}
	for _, topic := range slices.Sorted(maps.Keys(backlogs)) {
		view.Outbox = append(view.Outbox, api.Backlog{Topic: topic, Rows: backlogs[topic].Rows, AgeMillis: backlogs[topic].Age.Milliseconds()})
	}
	held := map[string]int{}
	for number, holder := range cluster.Shards {
		if !slices.ContainsFunc(cluster.Nodes, func(node balance.Node) bool { return node.ID == holder.Owner }) {
			holder.Owner = ""
		}
		held[holder.Owner]++
		view.Shards = append(view.Shards, api.Shard{Number: number, Owner: holder.Owner, Token: holder.Token})
	}
	for _, node := range cluster.Nodes {
		view.Nodes = append(view.Nodes, api.Node{
			ID: node.ID, StartedAt: node.StartedAt, State: nodeState(node.Draining, held[node.ID]), Shards: held[node.ID],
			ClockOffsetMillis: node.ClockOffset.Milliseconds(), ClockJumpMillis: node.ClockJump.Milliseconds(),
		})
	}
	for number := range n.rosters {
		shard := api.Shard{Number: number}
		if roster := n.rosters[number].Load(); roster != nil {
			shard.Token = roster.Token
		}
		if roster := n.rosters.fresh(number, now); roster != nil {
			shard.Owner = roster.Holder
		}
		view.GatewayShards = append(view.GatewayShards, shard)
	}
	return view, nil
}

func nodeState(draining bool, shards int) string {
	switch {
	case draining && shards > 0:
		return "draining"
	case draining:
		return "drained"
	case shards > 0:
		return "active"
	default:
		return "standby"
	}
}

// Drain has a node hand its shards to the others, or take its share again.
func (n *Node) Drain(ctx context.Context, call control.Drain) (struct{}, error) {
	if err := changeOnce(ctx, n.store, n.clock, call.Origin, func(tx Transaction) error { return n.markDraining(ctx, tx, call) }); err != nil {
		return struct{}{}, err
	}
	_ = n.store.Hint(ctx, LeasesHint) // Without it, the next beat sees the mark.
	return struct{}{}, nil
}

// markDraining reads the nodes in the transaction, so that the last two cannot both be drained.
func (n *Node) markDraining(ctx context.Context, tx Transaction, call control.Drain) error {
	nodes, err := tx.LiveNodes(ctx, n.clock.databaseNow())
	switch {
	case err != nil:
		return err
	case !slices.ContainsFunc(nodes, func(node balance.Node) bool { return node.ID == call.Node }):
		return fault.New(fault.NotFound, "there is no live node %.256q", call.Node)
	case call.Draining && !slices.ContainsFunc(nodes, func(node balance.Node) bool { return node.ID != call.Node && !node.Draining }):
		return fault.New(fault.Conflict, "no other node could take the shards of %s", call.Node)
	}
	action := "node.undrain"
	if call.Draining {
		action = "node.drain"
	}
	if err := tx.Audit(ctx, newEntry(call.Origin, action, call.Node, nil, nil, n.clock.Now())); err != nil {
		return err
	}
	// This comes last, since the node cannot renew its leases while its row is locked.
	return tx.SetDraining(ctx, call.Node, call.Draining)
}
