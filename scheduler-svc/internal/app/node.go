package app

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

	// FiringConnections is how many connections Stores.Firing needs: loads leave one free.
	FiringConnections = concurrentLoads + 1
	// LeaseConnections is how many Stores.Leases needs: one for the beat, and one while that is replaced.
	LeaseConnections = 2
)

// Stores is one database behind separate connections, so that no load on one delays another.
type Stores struct {
	// API is for callers, and for whatever else may wait.
	API Store
	// Firing loads and commits shards, and reads their requests, rules, history and outbox.
	// It also has the one poll for outcomes, which a queue of readers must not hold up.
	Firing Store
	// Leases is for the beat alone.
	Leases Store
}

// NodeConfig describes a node.
type NodeConfig struct {
	// ID is new at each start.
	ID     string
	Shards int
	// Lanes is how many commits may be under way at once.
	Lanes     int
	AllOrNone bool
	// Retention is how long history is kept.
	Retention time.Duration
	OnDuty    func(active bool)
	// Events is nil if none are wanted.
	Events EventBus
	Meter  Meter
	Uses   Integrations
}

// Node holds a share of the shards and fires their jobs.
type Node struct {
	// Setback and Outcomes are for the node's Requester. Outcomes must run for as long as calls are answered.
	Setback  Setback
	Outcomes *OutcomeWatcher

	self      balance.Node
	retention time.Duration
	tellDuty  func(active bool)
	// store, firing and leases are those of Stores.
	store   Store
	firing  Store
	leases  Store
	bus     Bus
	events  EventBus
	meter   Meter
	clock   *Clock
	rulings *Rulings
	log     *slog.Logger

	uses     Integrations
	kafka    Evidence
	gateways statusBoard

	restores *restoreDetector
	rosters  rosterBoard
	lanes    []*lane
	relay    *relay
	// tenures has the latest tenure of each shard. Only the keeper stores to it.
	tenures    []atomic.Pointer[tenure]
	holders    sync.WaitGroup
	loading    chan struct{}
	beatSoon   loop.Signal
	pollSoon   loop.Signal
	eventsSoon loop.Signal
	hintSoon   loop.Signal
	lastBeat   atomic.Pointer[time.Time]
	onDuty     atomic.Bool
}

// NewNode returns a node that does nothing until it is run.
func NewNode(cfg NodeConfig, stores Stores, bus Bus, clock *Clock, rulings *Rulings, log *slog.Logger) *Node {
	restores := newRestoreDetector(stores.Firing, cfg.ID, clock, log)
	n := &Node{
		restores:   restores,
		Outcomes:   NewOutcomeWatcher(stores.Firing),
		self:       balance.Node{ID: cfg.ID, StartedAt: clock.Now(), AllOrNone: cfg.AllOrNone},
		retention:  cfg.Retention,
		tellDuty:   cfg.OnDuty,
		store:      stores.API,
		firing:     stores.Firing,
		leases:     stores.Leases,
		bus:        bus,
		events:     cfg.Events,
		meter:      cfg.Meter,
		uses:       cfg.Uses,
		eventsSoon: loop.NewSignal(),
		clock:      clock,
		rulings:    rulings,
		hintSoon:   loop.NewSignal(),
		log:        log,
		relay:      &relay{outbox: stores.Firing, bus: bus, restores: restores, clock: clock, log: log, wake: loop.NewSignal(), published: map[int]int64{}},
		tenures:    make([]atomic.Pointer[tenure], cfg.Shards),
		loading:    make(chan struct{}, concurrentLoads),
		beatSoon:   loop.NewSignal(),
		pollSoon:   loop.NewSignal(),
	}
	for range cfg.Lanes {
		n.lanes = append(n.lanes, &lane{
			shards: stores.Firing, outcomes: n.Outcomes, clock: clock, rosters: &n.rosters, rulings: rulings, relay: n.relay,
			eventsSoon: n.eventsSoon, hintSoon: n.hintSoon, pollSoon: n.pollSoon, log: log,
			maxBurstFires: headFires / cfg.Lanes, meter: cfg.Meter, setback: &n.Setback,
			arrivals: make(chan *seat), departures: make(chan *seat), wake: loop.NewSignal(),
		})
	}
	return n
}

func (n *Node) laneOf(shard int) *lane { return n.lanes[shard%len(n.lanes)] }

// seatOf returns nil unless the node has the shard loaded.
func (n *Node) seatOf(shard int) *seat {
	if t := n.tenures[shard].Load(); t != nil {
		return t.seat.Load()
	}
	return nil
}

// Run works until ctx ends, and then hands the node's shards over.
func (n *Node) Run(ctx context.Context) {
	// Lanes and the relay outlive ctx, since a handover needs a last commit.
	inner, stopInner := context.WithCancel(context.WithoutCancel(ctx))
	defer stopInner()
	var workers sync.WaitGroup
	for _, l := range n.lanes {
		workers.Go(func() { l.run(inner) })
	}
	workers.Go(func() { n.relay.run(inner) })
	workers.Go(func() { n.repeat(ctx, "delete from the outbox", nil, sweepInterval, n.relay.sweep) })
	workers.Go(func() { n.repeat(ctx, "poll for requests", n.pollSoon, requestPoll, n.readRequests) })
	workers.Go(func() { n.repeat(ctx, "check the rules", nil, rulesPoll, n.refreshRules) })
	workers.Go(func() { n.repeat(ctx, "tell of requests", n.hintSoon, time.Hour, n.hintRequests) })
	workers.Go(func() { n.prune(ctx) })
	if n.events != nil {
		workers.Go(func() { n.relayEvents(ctx) })
	}
	if n.uses.Kafka != nil {
		workers.Go(func() { n.checkKafka(ctx) })
	}
	workers.Go(func() { n.logHold(ctx) })
	workers.Go(func() { n.restores.run(ctx, n.postRoster) })
	workers.Go(func() { loop.Follow(ctx, n.log, "follow rosters", n.followRosters) })
	workers.Go(func() { loop.Follow(ctx, n.log, "follow hints", n.followHints) })

	// A store that hangs must not keep the process from stopping.
	giveUp := context.AfterFunc(ctx, func() {
		if loop.Sleep(inner, handoverTimeout) {
			n.log.Warn("the last commits are taking too long; abandoning them")
			stopInner()
		}
	})
	defer giveUp()
	n.keepLeases(ctx)
	stopInner()
	workers.Wait()
	n.leave(ctx)
}

// leave frees what the node still has. Whatever fails here, the next owner makes good.
func (n *Node) leave(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), handoverTimeout)
	defer cancel()
	for _, step := range []func(context.Context) error{
		func(ctx context.Context) error { return n.leases.Leave(ctx, n.self.ID) },
		func(ctx context.Context) error { return n.leases.Hint(ctx, LeasesHint) },
		n.relay.publish,
		n.relay.sweep,
	} {
		if err := step(ctx); err != nil {
			n.log.Warn("cannot leave the cluster cleanly", "error", err)
			return
		}
	}
}

// repeat calls work every interval, and whenever soon is raised.
func (n *Node) repeat(ctx context.Context, action string, soon loop.Signal, interval time.Duration, work func(context.Context) error) {
	failure := loop.FailureLog{Log: n.log, Action: action}
	for soon.Wait(ctx, interval) {
		callCtx, cancel := context.WithTimeout(ctx, storeTimeout)
		failure.Note(ctx, work(callCtx))
		cancel()
	}
}

func (n *Node) followRosters(ctx context.Context) error {
	return n.bus.FollowRosters(ctx, n.restores.submit)
}

// postRoster takes a roster that has been checked for signs of a restore.
func (n *Node) postRoster(roster *message.Roster) {
	if n.rosters.post(roster) {
		for _, l := range n.lanes {
			l.wake.Notify()
		}
	}
}

func (n *Node) followHints(ctx context.Context) error {
	return n.store.FollowHints(ctx, func(hint Hint) {
		if hint == LeasesHint {
			n.beatSoon.Notify()
		} else {
			n.pollSoon.Notify()
		}
	})
}
