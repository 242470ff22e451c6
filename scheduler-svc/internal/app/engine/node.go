package engine

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hotaru/hotaru/shared/domain/scheduling/balance"
	"github.com/hotaru/hotaru/shared/loop"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	// rulesPoll is how often the rules are checked when no request says that they have changed.
	rulesPoll       = time.Second
	concurrentLoads = 3

	// FiringConnections is the size of the pool for firing. Loads leave one connection free.
	FiringConnections = concurrentLoads + 1
	// LeaseConnections is the size of the pool for leases: one for renewals, and a spare for while that one reconnects.
	LeaseConnections = 2
)

// Stores is the ports of one database. Each group has a connection pool of its own, so that no load on one delays another.
type Stores struct {
	// The pool for leases, of LeaseConnections.
	Membership Membership

	// The pool for firing, of FiringConnections.
	Leases   LeaseStore
	Shards   ShardStore
	Requests RequestQueue
	Results  ResultReader
	Commands CommandOutbox
	Rules    RulesStore
	Restores RestoreStore
	Notifier Notifier

	// The pool that serves the API, where work may have to wait.
	Events EventOutbox
	Pruner Pruner
}

// NodeConfig describes a node.
type NodeConfig struct {
	// ID is new at each start.
	ID     string
	Shards int
	// CommitLoops is how many commits may be under way at once.
	CommitLoops int
	AllOrNone   bool
	// Retention is how long history is kept.
	Retention time.Duration
	// OnDuty is called whenever the node starts or stops holding shards.
	OnDuty func(active bool)
	// Events is nil if none are wanted.
	Events EventBus
	Meter  Meter
}

// Node holds a share of the shards and fires their jobs.
type Node struct {
	// LastStoreError and Results serve the calls that wait for a commit. Results must run for as long as calls are answered.
	LastStoreError LastStoreError
	Results        *ResultWatcher
	// Rosters has the rosters that the shards see. Only the node puts any in it.
	Rosters RosterSet

	self       balance.Node
	retention  time.Duration
	reportDuty func(active bool)
	stores     Stores
	bus        Bus
	events     EventBus
	meter      Meter
	clock      *Clock
	rulesCache *RulesCache
	log        *slog.Logger

	restores *restoreDetector
	loops    []*commitLoop
	relay    *commandRelay
	// loadSlots limits how many shards are loaded at once.
	loadSlots chan struct{}

	// Only maintainLeases writes these. sessions has the latest session of each shard.
	sessions     []atomic.Pointer[leaseSession]
	sessionGroup sync.WaitGroup
	lastRenewal  atomic.Pointer[time.Time]
	onDuty       bool

	wakeLeases, wakeRequestReader, wakeEventRelay, wakeNotifier loop.Signal
}

// NewNode returns a node that does nothing until it is run.
func NewNode(cfg NodeConfig, stores Stores, bus Bus, clock *Clock, rulesCache *RulesCache, log *slog.Logger) *Node {
	restores := newRestoreDetector(stores.Restores, cfg.ID, clock, log)
	n := &Node{
		Results:    NewResultWatcher(stores.Results),
		self:       balance.Node{ID: cfg.ID, StartedAt: clock.Now(), AllOrNone: cfg.AllOrNone},
		retention:  cfg.Retention,
		reportDuty: cfg.OnDuty,
		stores:     stores,
		bus:        bus,
		events:     cfg.Events,
		meter:      cfg.Meter,
		clock:      clock,
		rulesCache: rulesCache,
		log:        log,
		restores:   restores,
		relay: &commandRelay{
			outbox: stores.Commands, bus: bus, restores: restores, clock: clock, log: log,
			wake: loop.NewSignal(), published: map[int]int64{},
		},
		loadSlots:         make(chan struct{}, concurrentLoads),
		sessions:          make([]atomic.Pointer[leaseSession], cfg.Shards),
		wakeLeases:        loop.NewSignal(),
		wakeRequestReader: loop.NewSignal(),
		wakeEventRelay:    loop.NewSignal(),
		wakeNotifier:      loop.NewSignal(),
	}
	for range cfg.CommitLoops {
		n.loops = append(n.loops, &commitLoop{
			store: stores.Shards, results: n.Results, clock: clock, rosters: &n.Rosters, rulesCache: rulesCache, relay: n.relay,
			wakeEventRelay: n.wakeEventRelay, wakeNotifier: n.wakeNotifier, wakeRequestReader: n.wakeRequestReader, log: log,
			maxFiresAhead: maxNodeFiresAhead / cfg.CommitLoops, meter: cfg.Meter, lastStoreError: &n.LastStoreError,
			additions: make(chan *ownedShard), removals: make(chan *ownedShard), wake: loop.NewSignal(),
		})
	}
	return n
}

// ShardCounts returns how many shards this node has loaded, and how many there are.
func (n *Node) ShardCounts() (held, total int) {
	for number := range n.sessions {
		if n.owned(number) != nil {
			held++
		}
	}
	return held, len(n.sessions)
}

func (n *Node) loopOf(shard int) *commitLoop { return n.loops[shard%len(n.loops)] }

// owned returns nil unless the node has the shard loaded.
func (n *Node) owned(shard int) *ownedShard {
	if t := n.sessions[shard].Load(); t != nil {
		return t.shard.Load()
	}
	return nil
}

// Run works until ctx ends, and then hands the node's shards over.
func (n *Node) Run(ctx context.Context) {
	// The commit loops and the relay outlive ctx, since a handover needs a last commit.
	inner, stopInner := context.WithCancel(context.WithoutCancel(ctx))
	defer stopInner()
	var workers sync.WaitGroup
	for _, l := range n.loops {
		workers.Go(func() { l.run(inner) })
	}
	workers.Go(func() { n.relay.run(inner) })
	workers.Go(func() { n.repeat(ctx, "delete from the outbox", nil, deleteInterval, n.relay.deletePublished) })
	workers.Go(func() { n.repeat(ctx, "poll for requests", n.wakeRequestReader, requestPoll, n.readRequests) })
	workers.Go(func() { n.repeat(ctx, "check the rules", nil, rulesPoll, n.refreshRules) })
	workers.Go(func() { n.repeat(ctx, "tell of requests", n.wakeNotifier, time.Hour, n.notifyOfRequests) })
	workers.Go(func() { n.prune(ctx) })
	if n.events != nil {
		workers.Go(func() { n.relayEvents(ctx) })
	}
	workers.Go(func() { n.logHold(ctx) })
	workers.Go(func() { n.restores.run(ctx, n.acceptRoster) })
	workers.Go(func() { loop.Resubscribe(ctx, n.log, "follow rosters", n.followRosters) })
	workers.Go(func() { loop.Resubscribe(ctx, n.log, "listen for notifications", n.listen) })

	// A store that hangs must not keep the process from stopping.
	giveUp := context.AfterFunc(ctx, func() {
		if loop.Sleep(inner, handoverTimeout) {
			n.log.Warn("the last commits are taking too long; abandoning them")
			stopInner()
		}
	})
	defer giveUp()
	n.maintainLeases(ctx)
	stopInner()
	workers.Wait()
	n.leave(ctx)
}

// leave ends the node's leases, and publishes what is left in the relay. If a step fails, the next owners make up for it.
func (n *Node) leave(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), handoverTimeout)
	defer cancel()
	for _, step := range []func(context.Context) error{
		func(ctx context.Context) error { return n.stores.Membership.Leave(ctx, n.self.ID) },
		func(ctx context.Context) error { return n.stores.Membership.Notify(ctx, LeasesChanged) },
		n.relay.publish,
		n.relay.deletePublished,
	} {
		if err := step(ctx); err != nil {
			n.log.Warn("cannot leave the cluster cleanly", "error", err)
			return
		}
	}
}

// repeat calls work every interval, and whenever wake is signalled.
func (n *Node) repeat(ctx context.Context, action string, wake loop.Signal, interval time.Duration, work func(context.Context) error) {
	failure := loop.FailureLog{Log: n.log, Action: action}
	for wake.Wait(ctx, interval) {
		callCtx, cancel := context.WithTimeout(ctx, StoreTimeout)
		failure.Note(ctx, work(callCtx))
		cancel()
	}
}

func (n *Node) followRosters(ctx context.Context) error {
	return n.bus.FollowRosters(ctx, n.restores.submit)
}

// acceptRoster takes a roster that has been checked for signs of a restore.
func (n *Node) acceptRoster(roster *message.Roster) {
	if n.Rosters.Put(roster) {
		for _, l := range n.loops {
			l.wake.Notify()
		}
	}
}

func (n *Node) listen(ctx context.Context) error {
	return n.stores.Notifier.Listen(ctx, func(notification Notification) {
		if notification == LeasesChanged {
			n.wakeLeases.Notify()
		} else {
			n.wakeRequestReader.Notify()
		}
	})
}
