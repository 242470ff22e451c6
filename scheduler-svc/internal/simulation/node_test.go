package simulation_test

import (
	"errors"
	"slices"
	"time"

	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/scheduling/balance"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	leaseTTL = 5 * second
	nodeBeat = 500 * ms
)

var errInDoubt = errors.New("the connection broke during the commit")

// node is a scheduler with one commit loop. It does in steps what package engine does in goroutines.
type node struct {
	actor
	clock localClock
	self  balance.Node
	// hostOffset is how far its wall clock is ahead of the true time.
	hostOffset                    time.Duration
	databaseCutUntil, busCutUntil time.Duration
	// jumpStored is set while it has a jump of the clock on record.
	jumpStored bool

	owned  [shards]*ownedShard
	roster *message.Roster
	// committing is set while the commit loop waits for the store, and so takes no input.
	committing bool
	// wakeAt is when the commit loop's timer goes off, or zero.
	wakeAt time.Duration

	relay     []engine.CommandBatch
	published map[int]int64
}

type ownedShard struct {
	lease shard.Lease
	// Shard is nil until it is loaded.
	*shard.Shard
	position                       int64
	fetching, hasRequests, leaving bool
	reports                        []fetchedReports
}

type fetchedReports struct {
	batch message.ReportBatch
	began time.Time
}

func (w *world) startNode(place int) {
	n := &node{actor: w.newActor("scheduler"), clock: localClock{w: w, startedAt: w.now}, published: map[int]int64{}}
	if w.has[hostClocks] {
		n.hostOffset = w.between(-time.Hour, time.Hour)
	}
	w.nodes[place] = n
	n.after(max(w.databaseDownUntil-w.now, 0), func() {
		n.readClock()
		if jump := w.clock.storedJump; jump != 0 {
			n.clock.Estimate, n.jumpStored = n.clock.WithJump(jump), true
			n.readClock()
		}
		// One that starts before any other has seen the jump cannot know of it.
		w.clock.untrusted = w.clock.untrusted && n.clock.Jump != 0
		n.self = balance.Node{ID: n.id, StartedAt: n.clock.now()}
		n.every(nodeBeat, n.beat)
	})
}

func (n *node) reachesDatabase() bool {
	return n.w.now >= max(n.w.databaseDownUntil, n.databaseCutUntil)
}
func (n *node) reachesBus() bool { return n.w.now >= max(n.w.bus.downUntil, n.busCutUntil) }

func (n *node) readClock() {
	c := &n.w.clock
	n.clock.read(c.epoch.Add(n.w.now+n.hostOffset), c.confirmations)
	if held := n.clock.Jump != 0; held != n.jumpStored {
		n.w.record("hold changed", n.id, n.clock.Jump)
		c.storedJump, n.jumpStored = n.clock.Jump, held
	}
}

func (n *node) beat() {
	if n.reachesDatabase() {
		n.readClock()
		n.maintainLeases()
		for _, number := range n.w.shardsWithRequests(n.clock.now()) {
			if s := n.owned[number]; s != nil {
				s.hasRequests = true
			}
		}
		must(0, n.w.store.DeleteCommandBatches(n.w.ctx, n.published))
		clear(n.published)
	}
	for _, s := range n.owned {
		if s != nil {
			n.fetchReports(s)
		}
	}
	n.publish()
	n.step()
}

func (n *node) maintainLeases() {
	cluster := must(n.w.store.Renew(n.w.ctx, n.self, leaseTTL))
	for number, wanted := range cluster.Wanted(n.id) {
		switch s, holder := n.owned[number], cluster.Shards[number]; {
		case s != nil:
			s.leaving = s.leaving || !wanted || s.lease.Token < holder.Token
		case wanted:
			n.acquire(number)
		case holder.Owner == n.id:
			must(0, n.w.store.Release(n.w.ctx, shard.Lease{Shard: number, Token: holder.Token}))
		}
	}
}

func (n *node) acquire(number int) {
	w := n.w
	lease, acquired, err := w.store.Acquire(w.ctx, n.id, number)
	if !must(acquired, err) {
		return
	}
	w.checker.acquired(n.id, lease)
	s := &ownedShard{lease: lease, hasRequests: true}
	n.owned[number] = s
	n.after(w.latency(), func() {
		if !n.reachesDatabase() {
			n.owned[number] = nil
			return
		}
		snapshot := must(w.store.Load(w.ctx, lease))
		n.relay = append(n.relay, must(w.store.CommandBatches(w.ctx, number))...)
		s.Shard, s.position = shard.Load(snapshot, w.random.Uint64, n.clock.now()), snapshot.ReportPosition
		n.step()
	})
	n.maybeInterrupt()
}

// maybeInterrupt may freeze or crash the node between two steps that belong together.
func (n *node) maybeInterrupt() {
	if n.w.rollFault(interruptions) {
		oneOf(n.w, n.freeze, n.crash)()
	}
}

func (n *node) acceptRoster(r *message.Roster) {
	if n.roster == nil || r.Supersedes(n.roster) {
		n.roster = r
		n.step()
	}
}

// fetchReports fetches the shard's next reports, unless it is at that already.
func (n *node) fetchReports(s *ownedShard) {
	if s.Shard == nil || s.fetching || !n.reachesBus() {
		return
	}
	log := n.w.bus.reports[s.lease.Shard]
	end := min(int64(len(log)), s.position+int64(n.w.batchSize))
	r := fetchedReports{message.ReportBatch{Reports: log[s.position:end], Position: end, Drained: end == int64(len(log))}, n.clock.now()}
	s.position, s.fetching = end, true
	n.after(n.w.latency(), func() {
		s.reports, s.fetching = append(s.reports, r), false
		if n.owned[s.lease.Shard] == s && s.position < int64(len(n.w.bus.reports[s.lease.Shard])) {
			n.fetchReports(s)
		}
		n.step()
	})
}

// step gives each shard its inputs in the commit loop's order, and commits what they decide.
func (n *node) step() {
	if n.committing || !n.running() {
		return
	}
	now, burst := n.clock.now(), n.w.has[bursts] && n.w.chance(70)
	var changes []shard.Changes
	for number, s := range n.owned {
		switch {
		case s == nil || s.Shard == nil:
		case s.leaving:
			n.owned[number] = nil
		case !n.applyInputs(s, now):
			n.owned[number] = nil
		case s.Urgency() != shard.NoChanges:
			changes = append(changes, s.TakeChanges(now, burst))
		case !s.NextWake().IsZero():
			n.wakeIn(max(s.NextWake().Sub(now), time.Microsecond))
		}
	}
	if len(changes) > 0 {
		n.commit(changes)
	}
}

// applyInputs reports false if the shard needs the store, and cannot reach it.
func (n *node) applyInputs(s *ownedShard, now time.Time) bool {
	w := n.w
	if n.roster != nil {
		s.ApplyRoster(n.roster, now)
	}
	for ; len(s.reports) > 0; s.reports = s.reports[1:] {
		r := s.reports[0]
		var history []*execution.Execution
		if ids := s.UnloadedExecutions(r.batch); len(ids) > 0 {
			if !n.reachesDatabase() {
				return false
			}
			history = must(w.store.Finished(w.ctx, ids))
		}
		s.ApplyReports(r.batch, history, r.began, now)
	}
	s.SetFiringHeld(n.clock.Jump != 0)
	s.Advance(now, w.batchSize)
	if s.hasRequests && n.reachesDatabase() {
		s.hasRequests = false
		for _, request := range must(w.store.Requests(w.ctx, []int{s.lease.Shard}, now, 100)) {
			if finished := must(w.store.Finished(w.ctx, []ident.Execution{request.Execution})); request.Kind == shard.Retry && len(finished) > 0 {
				request.Finished = finished[0]
			}
			s.ApplyRequest(request, now)
		}
	}
	return true
}

// wakeIn leaves a longer sleep to the next beat.
func (n *node) wakeIn(d time.Duration) {
	if at := n.w.now + d; d <= nodeBeat && (n.wakeAt <= n.w.now || at < n.wakeAt) {
		n.wakeAt = at
		n.after(d, n.step)
	}
}

// commit sends the changes to the store, which makes them whatever becomes of the node meanwhile.
func (n *node) commit(changes []shard.Changes) {
	w := n.w
	n.committing = true
	for i := range changes {
		if !changes[i].Deadline.IsZero() {
			changes[i].Deadline = changes[i].Deadline.Add(n.clock.Jump)
		}
	}
	answer := func(err error) { n.after(w.latency(), func() { n.committed(changes, err) }) }
	n.after(0, func() {
		switch {
		case !n.reachesDatabase():
			answer(errInDoubt)
		case w.rollFault(commitsInDoubt):
			// The node drops these shards, so the changes stay as they are however late they are made.
			answer(errInDoubt)
			if w.chance(70) {
				w.after(oneOf(w, w.latency(), w.between(0, 2*second)), func() { _ = w.checker.commit(changes) })
			}
		default:
			w.after(w.latency(), func() {
				answer(w.checker.commit(changes))
				n.maybeInterrupt()
			})
		}
	})
	n.maybeInterrupt()
}

func (n *node) committed(changes []shard.Changes, err error) {
	n.committing = false
	for i := range changes {
		if c := &changes[i]; err != nil {
			n.owned[c.Shard] = nil
		} else if len(c.Commands)+len(c.Transient) > 0 {
			n.relay = append(n.relay, engine.CommandBatch{Shard: c.Shard, Serial: c.Serial, Commands: slices.Concat(c.Commands, c.Transient)})
		}
	}
	n.publish()
	n.step()
}

// publish leaves it to the gateways to drop what has expired, as it must be if the node freezes after looking.
func (n *node) publish() {
	if !n.reachesBus() || !n.running() {
		return
	}
	for _, batch := range n.relay {
		for _, command := range batch.Commands {
			n.w.bus.publishCommand(command)
		}
		n.published[batch.Shard] = max(n.published[batch.Shard], batch.Serial)
	}
	n.relay = n.relay[:0]
}

func (n *node) freeze() {
	n.frozenUntil = max(n.frozenUntil, n.w.beginOutage("scheduler frozen", n.id))
}

func (n *node) crash() {
	if w := n.w; !n.dead {
		n.dead, n.owned = true, [shards]*ownedShard{}
		w.schedule(w.beginOutage("scheduler crashed", n.id), nil, func() { w.startNode(slices.Index(w.nodes[:], n)) })
	}
}
