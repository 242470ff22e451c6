package app

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/domain/scheduling/balance"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/loop"
)

const (
	// leaseTTL is how long the shards of a node that has died stand still.
	leaseTTL     = 5 * time.Second
	beatInterval = 500 * time.Millisecond
	// handoverTimeout bounds each step of giving shards up. If one fails, the lease runs out instead.
	handoverTimeout = 3 * time.Second
)

// keepLeases renews the node's leases and moves it towards its share of the
// shards. When ctx ends it returns once every shard is handed over.
func (n *Node) keepLeases(ctx context.Context) {
	failure := loop.FailureLog{Log: n.log, Action: "renew leases"}
	for ok := true; ok; ok = n.beatSoon.Wait(ctx, beatInterval) {
		err := n.beat(ctx)
		n.Setback.note(err)
		failure.Note(ctx, err)
		if err != nil && ctx.Err() == nil {
			n.meter.LeaseFailed()
		}
	}
	n.holders.Wait()
}

func (n *Node) beat(ctx context.Context) error {
	callCtx, cancel := context.WithTimeout(ctx, leaseTTL)
	defer cancel()
	if err := n.clock.sync(callCtx); err != nil {
		return err
	}
	self, reckoned := n.self, n.clock.current.Load()
	self.ClockOffset, self.ClockJump = reckoned.Offset, reckoned.Jump
	cluster, err := n.leases.Renew(callCtx, self, leaseTTL)
	if err != nil {
		return err
	}

	wanted := cluster.Wanted(self.ID)
	for number, holder := range cluster.Shards {
		if err := n.steer(ctx, number, holder, wanted[number]); err != nil {
			return err
		}
	}
	if onDuty := slices.Contains(wanted, true); onDuty != n.onDuty.Swap(onDuty) {
		n.log.Info("duty changed", "holdsShards", onDuty)
		n.tellDuty(onDuty)
	}
	n.lastBeat.Store(new(time.Now()))
	return nil
}

// steer starts or ends the node's tenure of a shard.
func (n *Node) steer(ctx context.Context, number int, holder balance.Holder, wanted bool) error {
	t := n.tenures[number].Load()
	switch running := t != nil && !t.done.Load(); {
	case running:
		// A shard with nothing to commit would not notice that its token has risen.
		if token := t.token.Load(); !wanted || token != 0 && token < holder.Token {
			t.end()
		}
	case wanted:
		n.startTenure(ctx, number)
	case holder.Owner == n.self.ID:
		releaseCtx, cancel := context.WithTimeout(ctx, handoverTimeout)
		defer cancel()
		if err := n.leases.Release(releaseCtx, shard.Lease{Shard: number, Token: holder.Token}); err != nil {
			return fmt.Errorf("release shard %d: %w", number, err)
		}
	}
	return nil
}

func (n *Node) startTenure(ctx context.Context, number int) {
	t := &tenure{}
	ctx, t.end = context.WithCancel(ctx)
	n.tenures[number].Store(t)
	n.holders.Go(func() {
		defer t.end()
		if err := n.hold(ctx, t, number); err != nil && ctx.Err() == nil {
			n.log.Warn("cannot hold shard", "shard", number, "error", err)
		}
		t.seat.Store(nil)
		t.done.Store(true)
	})
}
