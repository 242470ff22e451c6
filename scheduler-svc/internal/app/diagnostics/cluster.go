package diagnostics

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/query"
	"github.com/hotaru/hotaru/shared/domain/scheduling/balance"
)

// ClusterReader reads the state that all nodes share.
type ClusterReader interface {
	// Cluster returns the nodes that are live at now, and the holder of each shard.
	Cluster(ctx context.Context, now time.Time) (balance.Cluster, error)
	// Backlogs returns what waits in the whole outbox, for each topic.
	Backlogs(ctx context.Context, now time.Time) (map[string]Backlog, error)
	// RestoreEvidence returns that of the latest restore.
	RestoreEvidence(ctx context.Context) (engine.RestoreEvidence, error)
}

// Cluster shows the installation as one node sees it.
type Cluster struct {
	Store        ClusterReader
	Node         *engine.Node
	RulesCache   *engine.RulesCache
	Clock        *engine.Clock
	Executors    query.Executors
	Integrations *Integrations
}

// Get says who holds which shard, and the state of each integration. It waits only for the database.
func (c Cluster) Get(ctx context.Context, _ struct{}) (api.Cluster, error) {
	now := c.Clock.Now()
	cluster, err := c.Store.Cluster(ctx, c.Clock.DatabaseNow())
	if err != nil {
		return api.Cluster{}, err
	}
	rules, err := c.RulesCache.Refresh(ctx)
	if err != nil {
		return api.Cluster{}, err
	}
	backlogs, err := c.Store.Backlogs(ctx, now)
	if err != nil {
		return api.Cluster{}, fmt.Errorf("measure the outbox: %w", err)
	}
	view := api.Cluster{
		Nodes: []api.Node{}, Held: rules.Held, Zones: rules.Zones.Release,
		Integrations: c.Integrations.list(c.Node.Ready(ctx)), Refused: c.Integrations.Gateways.refused(),
	}
	if rules.Held {
		evidence, err := c.Store.RestoreEvidence(ctx)
		if err != nil {
			return api.Cluster{}, fmt.Errorf("read why firing is held: %w", err)
		}
		reason := evidence.HeldReason(rules.RestoredAt)
		view.HeldReason, view.CodedHeldReason = reason.Text, reason.Coded.View()
	}
	for _, topic := range slices.Sorted(maps.Keys(backlogs)) {
		backlog := backlogs[topic]
		view.Outbox = append(view.Outbox, api.Backlog{Topic: topic, Rows: backlog.Rows, AgeMillis: backlog.Age.Milliseconds()})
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
	for number := range c.Node.Rosters {
		shard := api.Shard{Number: number}
		if roster := c.Node.Rosters[number].Load(); roster != nil {
			shard.Token = roster.Token
		}
		if roster := c.Node.Rosters.Fresh(number, now); roster != nil {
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
