package app

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hotaru/hotaru/shared/domain/gateway/roster"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/loop"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	// minListInterval lets changes gather when many executors connect at once.
	minListInterval = 20 * time.Millisecond
	// loadInterval is how often changes of load are listed. Without it, busy executors would cause a roster at every exchange.
	loadInterval = 500 * time.Millisecond
)

// rosterPublisher lists the gateway's sessions in the directory, and publishes the rosters of the shards that the
// gateway leases.
type rosterPublisher struct {
	*Gateway
	listings      [ident.GatewayShards]Listing
	publisher     roster.Publisher
	loadsListedAt time.Time
	// outgoing has the rosters that wait for the bus. A slow bus must not cost the leases.
	outgoing    [ident.GatewayShards]atomic.Pointer[message.Roster]
	publishSoon loop.Signal
}

func (g *Gateway) listSessionsLoop(ctx context.Context) {
	p := &rosterPublisher{Gateway: g, publisher: roster.Publisher{Holder: g.ID}, publishSoon: loop.NewSignal()}
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		p.publishOutgoing(ctx)
	}()
	defer func() { <-sent }()

	failure := loop.FailureLog{Log: g.Log, Action: "list sessions"}
	activeSince, listed := time.Now(), false
	for {
		if g.Standby() {
			g.updateConnectivity(0)
			if listed {
				g.withdraw(ctx)
			}
			activeSince, listed = time.Now(), false
		} else {
			listed = true
			failure.Note(ctx, p.exchange(ctx))
			g.updateConnectivity(min(time.Since(activeSince), since(&g.listedAt)))
		}
		loop.Sleep(ctx, minListInterval)
		if !g.listSoon.Wait(ctx, roster.ExchangeInterval-minListInterval) {
			return
		}
	}
}

func (p *rosterPublisher) exchange(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, roster.LeaseTTL/2)
	defer cancel()
	now := p.Now()
	p.updateListings(now)
	leases, err := p.Directory.Exchange(ctx, p.ID, p.listings[:], now, roster.LeaseTTL)
	if err == nil {
		p.listedAt.Store(new(time.Now()))
	} else {
		p.Counters.ListingFailures.Add(1)
	}
	p.noteListing(err)
	p.Counters.HeldShards.Store(int64(len(leases)))
	for _, held := range leases {
		if next := p.publisher.Next(held, now); next != nil {
			p.outgoing[held.Shard].Store(next)
			p.publishSoon.Notify()
		}
	}
	return err
}

// updateListings rebuilds the listing of each shard whose sessions have changed.
func (p *rosterPublisher) updateListings(now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.triggers.Expire(now)
	var stale [ident.GatewayShards]bool
	anyStale, withLoads := false, now.Sub(p.loadsListedAt).Abs() >= loadInterval
	if withLoads {
		p.loadsListedAt = now
	}
	for shard := range p.listings {
		listing := &p.listings[shard]
		listing.Shard, listing.TokenFloor = shard, p.tokenFloors[shard].Load()
		listing.CommitToken = p.CommitToken()
		if withLoads && p.loadChanged[shard] {
			p.versions[shard]++
			p.loadChanged[shard] = false
		}
		before := len(p.ended[shard])
		p.ended[shard] = p.ended[shard].Prune(now)
		if len(p.ended[shard]) < before {
			p.versions[shard]++
		}
		if listing.Version != p.versions[shard] {
			listing.Version, listing.Entries = p.versions[shard], slices.Clone(p.ended[shard])
			stale[shard], anyStale = true, true
		}
	}
	if !anyStale {
		return
	}
	for _, s := range p.sessions {
		if shard := ident.GatewayShard(s.entry.Executor); stale[shard] {
			p.listings[shard].Entries = append(p.listings[shard].Entries, s.entry)
		}
	}
}

// publishOutgoing publishes the latest roster of each shard. It does not retry, since a newer roster soon follows.
func (p *rosterPublisher) publishOutgoing(ctx context.Context) {
	failure := loop.FailureLog{Log: p.Log, Action: "publish rosters"}
	for p.publishSoon.Wait(ctx, time.Hour) {
		var rosters []message.Roster
		for shard := range p.outgoing {
			if next := p.outgoing[shard].Swap(nil); next != nil {
				rosters = append(rosters, *next)
			}
		}
		if len(rosters) > 0 {
			callCtx, cancel := context.WithTimeout(ctx, callTimeout)
			failure.Note(ctx, p.Bus.PublishRosters(callCtx, rosters))
			cancel()
		}
	}
}

// followRosters learns the highest lease and commit tokens from the bus, since the directory may have lost them.
func (g *Gateway) followRosters(ctx context.Context) error {
	return g.Bus.FollowRosters(ctx, func(r message.Roster) {
		if r.Shard >= 0 && r.Shard < len(g.tokenFloors) {
			g.tokenFloors[r.Shard].Store(max(g.tokenFloors[r.Shard].Load(), r.Token))
			g.completeFrom[r.Shard].Store(r.CompleteFrom.UnixNano())
			g.commitToken.observe(r.CommitToken)
			g.rosterSeenAt.Store(new(time.Now()))
		}
	})
}

// RosterComplete reports whether the executor's instances have had time to reconnect since a gateway last came or went.
func (g *Gateway) RosterComplete(executor string) bool {
	return since(&g.rosterSeenAt) <= roster.LeaseTTL && g.Now().UnixNano() >= g.completeFrom[ident.GatewayShard(executor)].Load()
}

func (g *Gateway) withdraw(ctx context.Context) {
	g.Counters.HeldShards.Store(0)
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	if err := g.Directory.Withdraw(ctx, g.ID, g.Now()); err != nil && !errors.Is(err, context.Canceled) {
		g.Log.Warn("cannot withdraw from the directory; the leases will run out", "error", err)
	}
}
