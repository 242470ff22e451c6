package app

import (
	"context"
	"log/slog"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/gateway/delivery"
	"github.com/hotaru/hotaru/shared/domain/gateway/roster"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/loop"
)

const (
	callTimeout = 5 * time.Second
	// stopTimeout bounds each step of stopping. If a step fails, the leases expire instead.
	stopTimeout = 2 * time.Second
)

// Config describes a gateway.
type Config struct {
	// ID is new at each start.
	ID         string
	Bus        Bus
	Directory  Directory
	Admin      Admin
	StoreLogs  LogStore
	SendStatus StatusSender
	// Standby reports whether this installation is a standby, which admits no executors.
	Standby func() bool
	Log     *slog.Logger
}

// Gateway is one node.
type Gateway struct {
	Config
	Counters Counters
	keys     keyring
	reports  *reportQueue
	// subscribed is closed once commands can reach the gateway.
	subscribed chan struct{}
	listSoon   loop.Signal
	// listedAt is when the directory last stored the listings, and rosterSeenAt when a roster last arrived from the bus.
	listedAt, rosterSeenAt atomic.Pointer[time.Time]
	failedProbes           atomic.Int64
	tokenFloors            [ident.GatewayShards]atomic.Int64
	// completeFrom has the CompleteFrom of each shard's latest roster, in Unix nanoseconds.
	completeFrom [ident.GatewayShards]atomic.Int64

	commitToken highestToken

	// refusals and lastListing make up the status that is sent to the schedulers.
	refusals      refusalList
	lastListing   atomic.Pointer[control.ProbeResult]
	statusChanged loop.Signal

	// mu also orders a trigger with the drain or the end of its session.
	mu       sync.Mutex
	sessions map[string]*Session
	ended    [ident.GatewayShards]roster.Ended
	// nameBytes is the sum of Session.nameBytes.
	nameBytes int
	// onCommitted has a callback for each result that CommitResults waits for, by its session id.
	onCommitted map[string]func()
	versions    [ident.GatewayShards]int64
	// loadChanged marks the shards in which an instance's load has changed since the last listing.
	loadChanged   [ident.GatewayShards]bool
	lastSessionID int64
	triggers      delivery.TriggerLog
	stopping      bool
	connectivity  roster.Connectivity
}

// New returns a gateway that admits nobody until it is run.
func New(cfg Config) *Gateway {
	g := &Gateway{
		Config: cfg, reports: newReportQueue(cfg.Bus, cfg.Log),
		subscribed: make(chan struct{}), listSoon: loop.NewSignal(), statusChanged: loop.NewSignal(),
		sessions: map[string]*Session{}, onCommitted: map[string]func(){},
	}
	g.keys.loaded, g.keys.refreshSoon = make(chan struct{}), loop.NewSignal()
	g.keys.nextRefresh.Store(new(make(chan struct{})))
	return g
}

// Now returns the time on the database's clock. It is good once AwaitStart has returned.
func (g *Gateway) Now() time.Time { return g.keys.now() }

// AwaitStart returns true once executors can be admitted, or false if ctx ends first.
func (g *Gateway) AwaitStart(ctx context.Context) bool {
	for _, done := range []chan struct{}{g.keys.loaded, g.subscribed} {
		select {
		case <-done:
		case <-ctx.Done():
			return false
		}
	}
	return true
}

// Run works until ctx ends. serve must return once that has happened and every
// session that it opened is closed; their last reports are then published.
func (g *Gateway) Run(ctx context.Context, serve func(context.Context)) {
	g.Log.Info("gateway started")
	inner, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	var workers sync.WaitGroup
	workers.Go(func() { g.refreshKeysLoop(inner) })
	workers.Go(func() { g.reports.run(inner) })
	workers.Go(func() { loop.Resubscribe(inner, g.Log, "follow commands", g.followCommands) })
	workers.Go(func() { loop.Resubscribe(inner, g.Log, "follow rosters", g.followRosters) })

	started := g.AwaitStart(ctx)
	if started {
		workers.Go(func() { g.listSessionsLoop(inner) })
		workers.Go(func() { g.probeBusLoop(inner) })
		workers.Go(func() { g.sendStatusLoop(ctx) })
		defer context.AfterFunc(ctx, g.stopAdmitting)()
		serve(ctx)
		g.reports.awaitEmpty(inner, stopTimeout)
	}
	stop()
	workers.Wait()
	if started {
		g.withdraw(context.WithoutCancel(ctx))
	}
}

// Ready returns the cause if the gateway cannot do its work.
func (g *Gateway) Ready(context.Context) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch refusal := g.refusalFor(true); {
	case g.keys.current.Load() == nil:
		return text.Errorf("gateway-has-no-keys", "admin-svc has not yet given the gateway its keys")
	case refusal != nil:
		return refusal
	case since(&g.rosterSeenAt) > roster.LeaseTTL:
		return text.Errorf("gateway-has-no-roster", "no roster reaches the gateway")
	}
	return nil
}

// CheckDirectory returns an error while the directory does not answer.
func (g *Gateway) CheckDirectory(context.Context) error {
	if g.keys.current.Load() != nil && !g.Standby() && since(&g.listedAt) > roster.LeaseTTL/2 {
		return text.Errorf("gateway-directory-silent", "the gateway cannot list its sessions there")
	}
	return nil
}

// since returns the time since at, or the longest duration if at was never set.
func since(at *atomic.Pointer[time.Time]) time.Duration {
	if last := at.Load(); last != nil {
		return time.Since(*last)
	}
	return math.MaxInt64
}
