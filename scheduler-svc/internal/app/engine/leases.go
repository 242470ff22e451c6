package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/scheduling/balance"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/loop"
)

const (
	// leaseTTL is how long the shards of a dead node wait for a new owner.
	leaseTTL      = 5 * time.Second
	renewInterval = 500 * time.Millisecond
	// handoverTimeout bounds each step of giving shards up. If one fails, the lease runs out instead.
	handoverTimeout = 3 * time.Second
)

// maintainLeases renews the node's leases and moves it towards its share of the
// shards. When ctx ends it returns once every shard is handed over.
func (n *Node) maintainLeases(ctx context.Context) {
	failure := loop.FailureLog{Log: n.log, Action: "renew leases"}
	for ok := true; ok; ok = n.wakeLeases.Wait(ctx, renewInterval) {
		err := n.renewLeases(ctx)
		n.LastStoreError.Record(err)
		failure.Note(ctx, err)
		if err != nil && ctx.Err() == nil {
			n.meter.LeaseFailed()
		}
	}
	n.sessionGroup.Wait()
}

func (n *Node) renewLeases(ctx context.Context) error {
	callCtx, cancel := context.WithTimeout(ctx, leaseTTL)
	defer cancel()
	if err := n.clock.sync(callCtx); err != nil {
		return err
	}
	self, estimate := n.self, n.clock.current.Load()
	self.ClockOffset, self.ClockJump = estimate.Offset, estimate.Jump
	cluster, err := n.stores.Membership.Renew(callCtx, self, leaseTTL)
	if err != nil {
		return err
	}

	wanted := cluster.Wanted(self.ID)
	for number, holder := range cluster.Shards {
		if err := n.reconcileShard(ctx, number, holder, wanted[number]); err != nil {
			return err
		}
	}
	onDuty := slices.Contains(wanted, true)
	if onDuty != n.onDuty {
		n.onDuty = onDuty
		n.log.Info("duty changed", "holdsShards", onDuty)
		n.reportDuty(onDuty)
	}
	n.lastRenewal.Store(new(time.Now()))
	return nil
}

// reconcileShard starts or ends the node's session on a shard, according to whether the node should own it.
func (n *Node) reconcileShard(ctx context.Context, number int, holder balance.Holder, wanted bool) error {
	session := n.sessions[number].Load()
	switch running := session != nil && !session.done.Load(); {
	case running:
		// A shard with nothing to commit would not notice that its token has risen.
		if token := session.token.Load(); !wanted || token != 0 && token < holder.Token {
			session.end()
		}
	case wanted:
		n.startSession(ctx, number)
	case holder.Owner == n.self.ID:
		releaseCtx, cancel := context.WithTimeout(ctx, handoverTimeout)
		defer cancel()
		if err := n.stores.Membership.Release(releaseCtx, shard.Lease{Shard: number, Token: holder.Token}); err != nil {
			return fmt.Errorf("release shard %d: %w", number, err)
		}
	}
	return nil
}

func (n *Node) startSession(ctx context.Context, number int) {
	session := &leaseSession{}
	ctx, session.end = context.WithCancel(ctx)
	n.sessions[number].Store(session)
	n.sessionGroup.Go(func() {
		defer session.end()
		if err := n.runSession(ctx, session, number); err != nil && ctx.Err() == nil {
			n.log.Warn("cannot hold shard", "shard", number, "error", err)
		}
		session.shard.Store(nil)
		session.done.Store(true)
	})
}

// Ready returns the cause if the node cannot do its work.
func (n *Node) Ready(context.Context) error {
	if err := n.LastStoreError.Recent(); err != nil {
		return err
	}
	if last := n.lastRenewal.Load(); last == nil || time.Since(*last) > leaseTTL/2 {
		return fault.New(fault.Unavailable, "scheduler-leases-failing", "the scheduler cannot renew its leases in the database")
	}
	return nil
}
