package app

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/gateway/delivery"
	"github.com/hotaru/hotaru/shared/domain/gateway/roster"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/loop"
)

const (
	callTimeout = 5 * time.Second
	// goodbyeTimeout bounds each step of stopping. If one fails, leases run out instead.
	goodbyeTimeout = 2 * time.Second
)

// Config describes a gateway.
type Config struct {
	// ID is new at each start.
	ID         string
	Bus        Bus
	Directory  Directory
	Admin      Admin
	KeepLogs   LogKeeper
	TellStatus StatusTeller
	// Standby reports whether executors must go elsewhere for now.
	Standby func() bool
	Log     *slog.Logger
}

// Gateway is one node.
type Gateway struct {
	Config
	Tally   Tally
	keys    keyring
	reports *reportQueue
	// following is closed once commands can reach the gateway.
	following chan struct{}
	listSoon  loop.Signal
	// listedAt and heardAt are when the directory and the bus last worked.
	listedAt, heardAt atomic.Pointer[time.Time]
	failedProbes      atomic.Int64
	floors            [ident.GatewayShards]atomic.Int64
	// completeFrom has the CompleteFrom of each shard's latest roster, in Unix nanoseconds.
	completeFrom [ident.GatewayShards]atomic.Int64

	commitToken highestToken

	// refusals and lastListing make the status, and tellSoon is raised when that has news.
	refusals    refusalList
	lastListing atomic.Pointer[control.ProbeResult]
	tellSoon    loop.Signal

	// mu also orders a trigger with the drain or the end of its session.
	mu       sync.Mutex
	sessions map[string]*Session
	ended    [ident.GatewayShards]roster.Ended
	// nameBytes is the sum of the sessions'.
	nameBytes int
	// onRelease has what waits in Commit, by the name that stands for its session.
	onRelease map[string]func()
	versions  [ident.GatewayShards]int64
	// loadChanged marks the shards in which nothing but a load has changed.
	loadChanged [ident.GatewayShards]bool
	opened      int64
	ledger      delivery.Ledger
	stopping    bool
	standing    roster.Standing
}

// New returns a gateway that admits nobody until it is run.
func New(cfg Config) *Gateway {
	g := &Gateway{Config: cfg, following: make(chan struct{}), listSoon: loop.NewSignal(), tellSoon: loop.NewSignal(), sessions: map[string]*Session{}}
	g.keys.loaded, g.keys.readSoon = make(chan struct{}), loop.NewSignal()
	g.keys.nextRead.Store(new(make(chan struct{})))
	g.onRelease = map[string]func(){}
	g.reports = newReportQueue(cfg.Bus, cfg.Log)
	return g
}

// Now returns the time on the database's clock. It is good once AwaitStart has returned.
func (g *Gateway) Now() time.Time { return g.keys.now() }

// AwaitStart returns true once executors can be admitted, or false if ctx ends first.
func (g *Gateway) AwaitStart(ctx context.Context) bool {
	for _, done := range []chan struct{}{g.keys.loaded, g.following} {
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
	workers.Go(func() { g.refreshKeys(inner) })
	workers.Go(func() { g.reports.run(inner) })
	workers.Go(func() { loop.Follow(inner, g.Log, "follow commands", g.followCommands) })
	workers.Go(func() { loop.Follow(inner, g.Log, "follow rosters", g.followRosters) })

	started := g.AwaitStart(ctx)
	if started {
		workers.Go(func() { g.keepListed(inner) })
		workers.Go(func() { g.keepProbing(inner) })
		workers.Go(func() { g.keepTelling(ctx) })
		defer context.AfterFunc(ctx, g.stopAdmitting)()
		serve(ctx)
		g.reports.awaitEmpty(inner, goodbyeTimeout)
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
	switch refusal := g.whyNotKeep(true); {
	case g.keys.current.Load() == nil:
		return errors.New("admin-svc has not yet given the gateway its keys")
	case refusal != nil:
		return refusal
	case since(&g.heardAt) > roster.LeaseTTL:
		return errors.New("no roster reaches the gateway")
	}
	return nil
}

// Listed returns an error while the directory does not answer.
func (g *Gateway) Listed(context.Context) error {
	if g.keys.current.Load() != nil && !g.Standby() && since(&g.listedAt) > roster.LeaseTTL/2 {
		return errors.New("the gateway cannot list its sessions there")
	}
	return nil
}

// since returns the longest of durations for what has never happened.
func since(at *atomic.Pointer[time.Time]) time.Duration {
	if last := at.Load(); last != nil {
		return time.Since(*last)
	}
	return math.MaxInt64
}
