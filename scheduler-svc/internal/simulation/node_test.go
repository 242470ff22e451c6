package simulation_test

import (
	"errors"
	"slices"
	"time"

	"github.com/hotaru/hotaru/scheduler-svc/internal/app"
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

var errDoubtful = errors.New("the connection broke during the commit")

// node is a scheduler with one lane. It does in steps what package app does in goroutines.
type node struct {
	actor
	watch watch
	self  balance.Node
	// hostOffset is how far its wall clock is ahead of the true time.
	hostOffset                    time.Duration
	databaseCutUntil, busCutUntil time.Duration
	// noted is set while it has a jump of the clock on record.
	noted bool

	seats  [shards]*seat
	roster *message.Roster
	// committing is set while the lane waits for the store, and so takes no input.
	committing bool
	// wakeAt is when the lane's timer goes off, or zero.
	wakeAt time.Duration

	relay     []app.Parcel
	published map[int]int64
}

type seat struct {
	lease shard.Lease
	// Shard is nil until it is loaded.
	*shard.Shard
	position                      int64
	reading, hasRequests, leaving bool
	readings                      []reading
}

type reading struct {
	batch message.ReportBatch
	began time.Time
}

func (w *world) startNode(place int) {
	n := &node{actor: w.newActor("scheduler"), watch: watch{w: w, startedAt: w.now}, published: map[int]int64{}}
	if w.has[hostClocks] {
		n.hostOffset = w.between(-time.Hour, time.Hour)
	}
	w.nodes[place] = n
	n.after(max(w.databaseDownUntil-w.now, 0), func() {
		n.readClock()
		if jump := w.clock.noted; jump != 0 {
			n.watch.Estimate, n.noted = n.watch.WithJump(jump), true
			n.readClock()
		}
		// One that starts before any other has seen the jump cannot know of it.
		w.clock.doubted = w.clock.doubted && n.watch.Jump != 0
		n.self = balance.Node{ID: n.id, StartedAt: n.watch.now()}
		n.every(nodeBeat, n.beat)
	})
}

func (n *node) reachesDatabase() bool {
	return n.w.now >= max(n.w.databaseDownUntil, n.databaseCutUntil)
}
func (n *node) reachesBus() bool { return n.w.now >= max(n.w.bus.downUntil, n.busCutUntil) }

func (n *node) readClock() {
	c := &n.w.clock
	n.watch.read(c.epoch.Add(n.w.now+n.hostOffset), c.confirmations)
	if held := n.watch.Jump != 0; held != n.noted {
		n.w.note("hold changed", n.id, n.watch.Jump)
		c.noted, n.noted = n.watch.Jump, held
	}
}

func (n *node) beat() {
	if n.reachesDatabase() {
		n.readClock()
		n.keepLeases()
		for _, number := range n.w.shardsWithRequests(n.watch.now()) {
			if s := n.seats[number]; s != nil {
				s.hasRequests = true
			}
		}
		must(0, n.w.store.DeleteParcels(n.w.ctx, n.published))
		clear(n.published)
	}
	for _, s := range n.seats {
		if s != nil {
			n.read(s)
		}
	}
	n.publish()
	n.step()
}

func (n *node) keepLeases() {
	cluster := must(n.w.store.Renew(n.w.ctx, n.self, leaseTTL))
	for number, wanted := range cluster.Wanted(n.id) {
		switch s, holder := n.seats[number], cluster.Shards[number]; {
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
	w.witness.acquired(n.id, lease)
	s := &seat{lease: lease, hasRequests: true}
	n.seats[number] = s
	n.after(w.hop(), func() {
		if !n.reachesDatabase() {
			n.seats[number] = nil
			return
		}
		snapshot := must(w.store.Load(w.ctx, lease))
		n.relay = append(n.relay, must(w.store.Parcels(w.ctx, number))...)
		s.Shard, s.position = shard.Load(snapshot, w.random.Uint64, n.watch.now()), snapshot.ReportPosition
		n.step()
	})
	n.stumble()
}

// stumble may strike the node between two steps that belong together.
func (n *node) stumble() {
	if n.w.strikes(stumbles) {
		oneOf(n.w, n.freeze, n.crash)()
	}
}

func (n *node) post(r *message.Roster) {
	if n.roster == nil || r.Supersedes(n.roster) {
		n.roster = r
		n.step()
	}
}

// read fetches the shard's next reports, unless it is at that already.
func (n *node) read(s *seat) {
	if s.Shard == nil || s.reading || !n.reachesBus() {
		return
	}
	log := n.w.bus.reports[s.lease.Shard]
	end := min(int64(len(log)), s.position+int64(n.w.batchSize))
	r := reading{message.ReportBatch{Reports: log[s.position:end], Position: end, Drained: end == int64(len(log))}, n.watch.now()}
	s.position, s.reading = end, true
	n.after(n.w.hop(), func() {
		s.readings, s.reading = append(s.readings, r), false
		if n.seats[s.lease.Shard] == s && s.position < int64(len(n.w.bus.reports[s.lease.Shard])) {
			n.read(s)
		}
		n.step()
	})
}

// step gives each shard its inputs in the lane's order, and commits what they decide.
func (n *node) step() {
	if n.committing || !n.running() {
		return
	}
	now, burst := n.watch.now(), n.w.has[bursts] && n.w.chance(70)
	var changes []shard.Changes
	for number, s := range n.seats {
		switch {
		case s == nil || s.Shard == nil:
		case s.leaving:
			n.seats[number] = nil
		case !n.feed(s, now):
			n.seats[number] = nil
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

// feed reports false if the shard needs the store, and cannot reach it.
func (n *node) feed(s *seat, now time.Time) bool {
	w := n.w
	if n.roster != nil {
		s.ApplyRoster(n.roster, now)
	}
	for ; len(s.readings) > 0; s.readings = s.readings[1:] {
		r := s.readings[0]
		var history []*execution.Execution
		if ids := s.UnloadedExecutions(r.batch); len(ids) > 0 {
			if !n.reachesDatabase() {
				return false
			}
			history = must(w.store.Finished(w.ctx, ids))
		}
		s.ApplyReports(r.batch, history, r.began, now)
	}
	s.SetFiringHeld(n.watch.Jump != 0)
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
			changes[i].Deadline = changes[i].Deadline.Add(n.watch.Jump)
		}
	}
	answer := func(err error) { n.after(w.hop(), func() { n.committed(changes, err) }) }
	n.after(0, func() {
		switch {
		case !n.reachesDatabase():
			answer(errDoubtful)
		case w.strikes(doubtfulCommits):
			// The node drops these shards, so the changes stay as they are however late they are made.
			answer(errDoubtful)
			if w.chance(70) {
				w.after(oneOf(w, w.hop(), w.between(0, 2*second)), func() { _ = w.witness.commit(changes) })
			}
		default:
			w.after(w.hop(), func() {
				answer(w.witness.commit(changes))
				n.stumble()
			})
		}
	})
	n.stumble()
}

func (n *node) committed(changes []shard.Changes, err error) {
	n.committing = false
	for i := range changes {
		if c := &changes[i]; err != nil {
			n.seats[c.Shard] = nil
		} else if len(c.Commands)+len(c.Transient) > 0 {
			n.relay = append(n.relay, app.Parcel{Shard: c.Shard, Serial: c.Serial, Commands: slices.Concat(c.Commands, c.Transient)})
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
	for _, parcel := range n.relay {
		for _, command := range parcel.Commands {
			n.w.bus.publishCommand(command)
		}
		n.published[parcel.Shard] = max(n.published[parcel.Shard], parcel.Serial)
	}
	n.relay = n.relay[:0]
}

func (n *node) freeze() { n.frozenUntil = max(n.frozenUntil, n.w.outage("scheduler frozen", n.id)) }

func (n *node) crash() {
	if w := n.w; !n.dead {
		n.dead, n.seats = true, [shards]*seat{}
		w.schedule(w.outage("scheduler crashed", n.id), nil, func() { w.startNode(slices.Index(w.nodes[:], n)) })
	}
}
