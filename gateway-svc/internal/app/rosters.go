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
	// beatRest lets changes gather when many executors connect at once.
	beatRest = 20 * time.Millisecond
	// loadInterval keeps busy executors from having their rosters published at every beat.
	loadInterval = 500 * time.Millisecond
)

// herald lists the gateway's sessions, and publishes the rosters of the shards that it holds.
type herald struct {
	*Gateway
	listings      [ident.GatewayShards]Listing
	publisher     roster.Publisher
	loadsListedAt time.Time
	// outgoing has the rosters that wait for the bus. A slow bus must not cost the leases.
	outgoing [ident.GatewayShards]atomic.Pointer[message.Roster]
	sendSoon loop.Signal
}

func (g *Gateway) keepListed(ctx context.Context) {
	h := &herald{Gateway: g, publisher: roster.Publisher{Holder: g.ID}, sendSoon: loop.NewSignal()}
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		h.send(ctx)
	}()
	defer func() { <-sent }()

	failure := loop.FailureLog{Log: g.Log, Action: "list sessions"}
	activeSince, listed := time.Now(), false
	for ok := true; ok; ok = loop.Sleep(ctx, beatRest) && g.listSoon.Wait(ctx, roster.BeatInterval-beatRest) {
		if g.Standby() {
			g.takeStock(0)
			if listed {
				g.withdraw(ctx)
			}
			activeSince, listed = time.Now(), false
			continue
		}
		listed = true
		failure.Note(ctx, h.beat(ctx))
		g.takeStock(min(time.Since(activeSince), since(&g.listedAt)))
	}
}

func (h *herald) beat(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, roster.LeaseTTL/2)
	defer cancel()
	now := h.Now()
	h.list(now)
	holdings, err := h.Directory.Exchange(ctx, h.ID, h.listings[:], now, roster.LeaseTTL)
	if err == nil {
		h.listedAt.Store(new(time.Now()))
	} else {
		h.Tally.ListingFailures.Add(1)
	}
	h.noteListing(err)
	h.Tally.HeldShards.Store(int64(len(holdings)))
	for _, held := range holdings {
		if next := h.publisher.Next(held, now); next != nil {
			h.outgoing[held.Shard].Store(next)
			h.sendSoon.Notify()
		}
	}
	return err
}

// list brings the listings up to date.
func (h *herald) list(now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.ledger.Age(now)
	var stale [ident.GatewayShards]bool
	anyStale, withLoads := false, now.Sub(h.loadsListedAt).Abs() >= loadInterval
	if withLoads {
		h.loadsListedAt = now
	}
	for shard := range h.listings {
		listing := &h.listings[shard]
		listing.Shard, listing.Floor = shard, h.floors[shard].Load()
		listing.CommitToken = h.CommitToken()
		if withLoads && h.loadChanged[shard] {
			h.versions[shard], h.loadChanged[shard] = h.versions[shard]+1, false
		}
		before := len(h.ended[shard])
		h.ended[shard] = h.ended[shard].Recent(now)
		if len(h.ended[shard]) < before {
			h.versions[shard]++
		}
		if listing.Version != h.versions[shard] {
			listing.Version, listing.Entries = h.versions[shard], slices.Clone(h.ended[shard])
			stale[shard], anyStale = true, true
		}
	}
	if !anyStale {
		return
	}
	for _, s := range h.sessions {
		if shard := ident.GatewayShard(s.entry.Executor); stale[shard] {
			h.listings[shard].Entries = append(h.listings[shard].Entries, s.entry)
		}
	}
}

// send publishes only the latest roster of each shard. One that fails is soon followed by another.
func (h *herald) send(ctx context.Context) {
	failure := loop.FailureLog{Log: h.Log, Action: "publish rosters"}
	for h.sendSoon.Wait(ctx, time.Hour) {
		var rosters []message.Roster
		for shard := range h.outgoing {
			if next := h.outgoing[shard].Swap(nil); next != nil {
				rosters = append(rosters, *next)
			}
		}
		if len(rosters) > 0 {
			callCtx, cancel := context.WithTimeout(ctx, callTimeout)
			failure.Note(ctx, h.Bus.PublishRosters(callCtx, rosters))
			cancel()
		}
	}
}

// followRosters learns the highest tokens, which the directory may have lost.
func (g *Gateway) followRosters(ctx context.Context) error {
	return g.Bus.FollowRosters(ctx, func(r message.Roster) {
		if r.Shard >= 0 && r.Shard < len(g.floors) {
			g.floors[r.Shard].Store(max(g.floors[r.Shard].Load(), r.Token))
			g.completeFrom[r.Shard].Store(r.CompleteFrom.UnixNano())
			g.commitToken.note(r.CommitToken)
			g.heardAt.Store(new(time.Now()))
		}
	})
}

// Settled reports whether the executor's instances have had time to find a gateway since one last came or went.
func (g *Gateway) Settled(executor string) bool {
	return since(&g.heardAt) <= roster.LeaseTTL && g.Now().UnixNano() >= g.completeFrom[ident.GatewayShard(executor)].Load()
}

func (g *Gateway) withdraw(ctx context.Context) {
	g.Tally.HeldShards.Store(0)
	ctx, cancel := context.WithTimeout(ctx, goodbyeTimeout)
	defer cancel()
	if err := g.Directory.Withdraw(ctx, g.ID, g.Now()); err != nil && !errors.Is(err, context.Canceled) {
		g.Log.Warn("cannot withdraw from the directory; the leases will run out", "error", err)
	}
}
