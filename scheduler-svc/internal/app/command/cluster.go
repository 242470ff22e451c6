package command

import (
	"context"
	"fmt"
	"slices"

	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/auditlog"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/scheduling/balance"
)

// Cluster drains nodes, and confirms jumps of the clock.
type Cluster struct {
	Coordinator
	Notifier engine.Notifier
}

// Drain has a node hand its shards to the others, or take its share again.
func (c Cluster) Drain(ctx context.Context, call control.Drain) (struct{}, error) {
	if err := c.changeOnce(ctx, call.Origin, func(tx Transaction) error { return c.markDraining(ctx, tx, call) }); err != nil {
		return struct{}{}, err
	}
	_ = c.Notifier.Notify(ctx, engine.LeasesChanged) // If this fails, the next renewal sees the change.
	return struct{}{}, nil
}

// markDraining reads the nodes in the transaction, so that the last two cannot both be drained.
func (c Cluster) markDraining(ctx context.Context, tx Transaction, call control.Drain) error {
	nodes, err := tx.LiveNodes(ctx, c.Requester.Clock.DatabaseNow())
	switch {
	case err != nil:
		return err
	case !slices.ContainsFunc(nodes, func(node balance.Node) bool { return node.ID == call.Node }):
		return fault.New(fault.NotFound, "node-not-found", "there is no live node %.256q", call.Node)
	case call.Draining && !slices.ContainsFunc(nodes, func(node balance.Node) bool { return node.ID != call.Node && !node.Draining }):
		return fault.New(fault.Conflict, "node-is-last", "no other node could take the shards of %s", call.Node)
	}
	action := auditlog.UndrainNode
	if call.Draining {
		action = auditlog.DrainNode
	}
	if err := tx.Audit(ctx, c.auditEntry(call.Origin, action, call.Node, nil, nil)); err != nil {
		return err
	}
	// This comes last, since the node cannot renew its leases while its row is locked.
	return tx.SetDraining(ctx, call.Node, call.Draining)
}

// ConfirmClock has every node accept the database's clock as it is now.
func (c Cluster) ConfirmClock(ctx context.Context, origin control.Origin) (struct{}, error) {
	before := map[string]string{"jump": c.Requester.Clock.Estimate().Jump.String()}
	return struct{}{}, c.changeOnce(ctx, origin, func(tx Transaction) error {
		if err := tx.ConfirmClock(ctx); err != nil {
			return fmt.Errorf("confirm the clock: %w", err)
		}
		return tx.Audit(ctx, c.auditEntry(origin, auditlog.ConfirmClock, "clock", before, nil))
	})
}
