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
	"github.com/hotaru/hotaru/shared/domain/delivery"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/roster"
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
	floors            [ident.GatewayShards]atomic.Int64
	// completeFrom has the CompleteFrom of each shard's latest roster, in Unix nanoseconds.
	completeFrom [ident.GatewayShards]atomic.Int64

	// refusals and lastListing make the status, and tellSoon is raised when that has news.
	refusals    refusalList
	lastListing atomic.Pointer[control.Outcome]
	tellSoon    loop.Signal

	// mu also orders a trigger with the drain or the end of its session.
	mu       sync.Mutex
	sessions map[string]*Session
	// nameBytes is the sum of the sessions'.
	nameBytes int
	// onRelease has what waits in Commit, by the name that stands for its session.
	onRelease map[string]func()
	versions  [ident.GatewayShards]int64
	// loadChanged marks the shards in which nothing but a load has changed.
	loadChanged [ident.GatewayShards]bool
	opened      int64
	ledger      delivery.Ledger
	// closed is why no session may open, or nil.
	closed   error
	standing roster.Standing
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
		workers.Go(func() { g.keepTelling(ctx) })
		stopping := context.AfterFunc(ctx, func() { g.turnAway(errStopping) })
		defer stopping()
		serve(ctx)
		g.reports.awaitEmpty(inner, goodbyeTimeout)
	}
	stop()
	workers.Wait()
	if started {
		g.withdraw(context.WithoutCancel(ctx))
	}
}

var (
	errStopping = errors.New("this gateway is stopping")
	errStandby  = fault.New(fault.Unavailable, "this Hotaru is a standby")
	// errOfStanding is nil for a gateway that is in step.
	errOfStanding = map[roster.Standing]error{
		roster.Isolated: errors.New("this gateway reaches neither Redis nor Kafka"),
		roster.LeftOut:  errors.New("this gateway cannot list its sessions, and others can"),
	}
)

// turnAway hangs up on every session and admits no other, until it is called with nil.
func (g *Gateway) turnAway(cause error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if errors.Is(g.closed, errStopping) {
		return
	}
	if g.closed = cause; cause != nil {
		for _, s := range g.sessions {
			s.link.Close(cause)
		}
	}
}

// stand hangs up on the sessions that the gateway may no longer have.
func (g *Gateway) stand(standing roster.Standing) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if standing == g.standing {
		return
	}
	g.standing = standing
	for _, s := range g.sessions {
		if !standing.Keeps(s.entry.Instance.Native) {
			s.link.Close(errOfStanding[standing])
		}
	}
}

// Ready returns the cause if the gateway cannot do its work.
func (g *Gateway) Ready(context.Context) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case g.keys.current.Load() == nil:
		return errors.New("admin-svc has not yet given the gateway its keys")
	case g.Standby():
		return errStandby
	case g.standing != roster.InStep:
		return errOfStanding[g.standing]
	case since(&g.heardAt) > roster.LeaseTTL:
		return errors.New("no roster reaches the gateway")
	}
	return g.closed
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
