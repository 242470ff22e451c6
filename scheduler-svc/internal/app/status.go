package app

import (
	"context"
	"fmt"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

// Ready returns the cause if the node cannot do its work.
func (n *Node) Ready(context.Context) error {
	if err := n.Setback.recent(); err != nil {
		return err
	}
	if last := n.lastBeat.Load(); last == nil || time.Since(*last) > leaseTTL/2 {
		return fault.New(fault.Unavailable, "the scheduler cannot renew its leases in the database")
	}
	return nil
}

// Executors lists the executors that have an instance connected.
func (n *Node) Executors() api.Page[api.Executor] {
	return api.Page[api.Executor]{Items: n.rosters.executors(n.rulings.current.Load(), n.clock.Now())}
}

// ConfirmClock has every node accept the database's clock as it is now.
func (n *Node) ConfirmClock(ctx context.Context, origin control.Origin) (struct{}, error) {
	before := map[string]string{"jump": n.clock.current.Load().Jump.String()}
	return struct{}{}, changeOnce(ctx, n.store, n.clock, origin, func(tx Transaction) error {
		if err := tx.ConfirmClock(ctx); err != nil {
			return fmt.Errorf("confirm the clock: %w", err)
		}
		return tx.Audit(ctx, newEntry(origin, "clock.confirm", "clock", before, nil, n.clock.Now()))
	})
}
