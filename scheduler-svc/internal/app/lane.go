package app

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/loop"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	// batchSize is about how many fires, or reports, one commit takes at most.
	batchSize = 2000
	// burstSize is how many fires in one commit make it a burst, whose fires go to the journal.
	burstSize = 64
	// A burst's fires go ahead of its results, since every later slot waits for them.
	// These bound that on a node: all that was fired stays in memory until its result is read.
	headStart = 20 * time.Second
	headFires = 800_000
	// tick spaces small commits, which cost much the same whatever they hold. The first
	// in a tick goes at once. Lanes share the ticks, so the relay publishes for them together.
	tick = 5 * time.Millisecond
	// linger is how long changes that nobody waits for may wait for company.
	linger = 10 * time.Millisecond
	// storeTimeout bounds each call to the store.
	storeTimeout = 15 * time.Second
	// maxSleep bounds how long a step of the clock goes unnoticed.
	maxSleep = time.Second
)

// lane is the one goroutine that changes its shards. It gathers what is ready,
// commits it in one transaction, and hands the commands to the relay. While it
// commits, the next batch builds up, so batches grow only under load. That commit
// is the only I/O that it waits for: other goroutines read its inputs.
type lane struct {
	shards     Shards
	outcomes   *OutcomeWatcher
	clock      *Clock
	rosters    *rosterBoard
	rulings    *Rulings
	relay      *relay
	meter      Meter
	setback    *Setback
	eventsSoon loop.Signal
	hintSoon   loop.Signal
	pollSoon   loop.Signal
	log        *slog.Logger

	arrivals   chan *seat
	departures chan *seat
	wake       loop.Signal

	seats []*seat
	seen  [ident.GatewayShards]*message.Roster
	// reportTurn and requestTurn are the indexes of the seats that were served last.
	reportTurn, requestTurn int
	// gathered counts the work since the last commit, and commitBy is when that
	// must be committed at the latest.
	gathered int
	commitBy time.Time
	// burstFrom is when a burst began that has kept reports waiting since, or zero.
	burstFrom time.Time
	// burstFires counts the fires since then, of the maxBurstFires that are this lane's share.
	burstFires, maxBurstFires int
	// restUntil is the end of the tick of the last commit, if that was a small one.
	restUntil time.Time
}

// run returns when ctx ends. Shards that have not departed by then lose what
// they had not committed, as in a crash.
func (l *lane) run(ctx context.Context) {
	defer func() {
		for len(l.seats) > 0 {
			l.vacate(l.seats[0])
		}
	}()
	timer := time.NewTimer(maxSleep)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case s := <-l.arrivals:
			l.seats = append(l.seats, s)
			clear(l.seen[:])
		case s := <-l.departures:
			l.commit(ctx)
			l.vacate(s)
		case <-l.wake:
		case <-timer.C:
		}
		time.Sleep(min(time.Until(l.restUntil), tick))
		timer.Reset(l.step(ctx))
	}
}

// step does one batch of work, and returns how long there is nothing more to do.
func (l *lane) step(ctx context.Context) time.Duration {
	l.showRules()
	l.showRosters()
	for _, s := range l.seats {
		s.history.collect()
	}
	// Reports come before slots, since a result may free the place that a slot needs.
	hurrying := l.hurrying()
	if !hurrying {
		l.readReports()
	}
	if hurrying || l.burstFrom.IsZero() || l.gathered < batchSize {
		l.advance(hurrying)
	}
	l.applyRequests()

	urgency := shard.NoChanges
	for _, s := range l.seats {
		urgency = max(urgency, s.Urgency())
	}
	switch {
	case urgency == shard.NoChanges:
		l.gathered = 0
	case urgency == shard.CommitNow || l.gathered >= batchSize:
		l.commit(ctx)
	case l.commitBy.IsZero():
		l.commitBy = time.Now().Add(linger)
	case time.Until(l.commitBy) <= 0:
		l.commit(ctx)
	}
	l.askForRequests()

	sleep := l.untilNextInput()
	if urgency != shard.NoChanges && !l.commitBy.IsZero() {
		sleep = min(sleep, time.Until(l.commitBy))
	}
	return sleep
}

// untilNextInput returns how long no shard has a timer due, or an input that it could take.
func (l *lane) untilNextInput() time.Duration {
	sleep, now, hurrying := maxSleep, l.clock.Now(), l.hurrying()
	for _, s := range l.seats {
		if !hurrying && s.canReadReports() {
			return 0
		}
		if wake := s.NextWake(); !wake.IsZero() {
			sleep = min(sleep, wake.Sub(now))
		}
		if at, ok := s.nextRequestAt(); ok {
			sleep = min(sleep, time.Until(at))
		}
	}
	return sleep
}

func (l *lane) showRules() {
	rules, now := l.rulings.current.Load(), l.clock.Now()
	for _, s := range l.seats {
		s.ApplyRules(rules, now)
		// New zone data can move many cursors, so the shards that do not fit this commit wait for the next.
		if l.gathered < batchSize {
			l.gathered += s.ApplyZones(now)
		}
	}
}

func (l *lane) showRosters() {
	for i := range l.seen {
		if roster := l.rosters[i].Load(); roster != l.seen[i] {
			l.seen[i] = roster
			now := l.clock.Now()
			for _, s := range l.seats {
				s.ApplyRoster(roster, now)
			}
		}
	}
}

// readReports takes one reading of each shard in turn, until the batch is full.
func (l *lane) readReports() {
	for range readingsBuffer * len(l.seats) {
		if l.gathered >= batchSize {
			return
		}
		l.reportTurn = (l.reportTurn + 1) % len(l.seats)
		if s := l.seats[l.reportTurn]; s.canReadReports() {
			l.readNext(s)
		}
	}
}

// readNext gives the shard its next reading, or holds that back until its late results have their history.
func (l *lane) readNext(s *seat) {
	if s.heldReading == nil {
		s.heldReading = new(<-s.readings)
	}
	r := s.heldReading
	forgotten := s.UnloadedExecutions(r.batch)
	if !s.history.has(forgotten...) {
		s.history.load(forgotten)
		return
	}
	s.ApplyReports(r.batch, s.history.take(forgotten...), r.began, l.clock.Now())
	s.heldReading = nil
	s.readingsRead++
	s.moreReports = r.batch.More
	l.gathered += len(r.batch.Reports)
	if count := len(r.batch.Reports); count > 0 {
		l.meter.ReportsRead(l.clock.Now().Sub(r.batch.Reports[count-1].At))
	}
}

// hurrying reports whether fires go ahead of reports. When a burst's head start
// is over, the reports that have piled up go first, and then it gets another.
func (l *lane) hurrying() bool {
	return !l.burstFrom.IsZero() && time.Since(l.burstFrom) < headStart && l.burstFires < l.maxBurstFires
}

// advance gives each shard that has something due an even share of a batch.
func (l *lane) advance(hurrying bool) {
	now, held := l.clock.Now(), l.clock.held() || l.rulings.current.Load().Held
	budget := batchSize
	for i, s := range l.seats {
		s.SetFiringHeld(held)
		advance := s.Advance
		if hurrying {
			advance = s.FireSlots
		}
		steps := advance(now, max(1, budget/(len(l.seats)-i)))
		budget -= steps
		l.gathered += steps
		for _, corrupt := range s.TakeCorruptJobs() {
			l.log.Error("a corrupt job is set aside until it is saved again", "job", corrupt.Job, "error", corrupt.Cause)
		}
	}
	switch {
	case !slices.ContainsFunc(l.seats, func(s *seat) bool { return s.SlotsDue(now) }):
		l.burstFrom = time.Time{}
	case !hurrying:
		l.burstFrom, l.burstFires = time.Now(), 0
	}
	l.burstFires += batchSize - budget
}

func (l *lane) commit(ctx context.Context) {
	if l.gathered < burstSize {
		l.restUntil = time.Now().Truncate(tick).Add(tick)
	}
	l.gathered, l.commitBy = 0, time.Time{}
	now := l.clock.Now()
	var changed []*seat
	var changes []shard.Changes
	fired := 0
	for _, s := range l.seats {
		fired += s.Fired()
	}
	for _, s := range l.seats {
		if s.Urgency() != shard.NoChanges {
			changed, changes = append(changed, s), append(changes, s.TakeChanges(now, fired >= burstSize))
		}
	}
	if len(changes) == 0 {
		return
	}
	for i := range changes {
		changes[i].Deadline = l.clock.onDatabase(changes[i].Deadline)
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	began := time.Now()
	if err := l.shards.Commit(ctx, changes); err != nil {
		l.meter.LeaseFailed()
		l.setback.note(err)
		l.drop(fmt.Errorf("commit: %w", err), changed...)
		return
	}
	l.relay.committed(changes)
	for i, s := range changed {
		s.history.invalidate(changes[i].Executions)
		for _, outcome := range changes[i].Results {
			l.outcomes.deliver(changes[i].Shard, outcome)
		}
	}
	l.meter.Committed(changes, l.clock.Now(), time.Since(began))
	l.eventsSoon.Notify()
	if slices.ContainsFunc(changes, func(c shard.Changes) bool { return len(c.FollowUps) > 0 }) {
		l.hintSoon.Notify()
	}
}

// drop forgets shards whose memory may differ from the store. The keeper loads
// them again under a higher token, if they are still this node's.
func (l *lane) drop(cause error, seats ...*seat) {
	numbers := make([]int, len(seats))
	for i, s := range seats {
		numbers[i] = s.Lease().Shard
		l.vacate(s)
	}
	l.log.Warn("dropped shards from memory", "shards", numbers, "error", cause)
}

func (l *lane) vacate(s *seat) {
	if at := slices.Index(l.seats, s); at >= 0 {
		l.seats = slices.Delete(l.seats, at, at+1)
		close(s.vacated)
	}
}
