package engine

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
	// batchSize is about the most fires, or reports, that one commit takes.
	batchSize = 2000
	// minBurstFires is how many fires in one commit make it a burst. The fires of a burst are written to the journal.
	minBurstFires = 64
	// While slots are overdue, fires go ahead of reports, because every later slot waits for them. These two limit that on a node,
	// because each fire stays in memory until its result is read.
	maxFiresFirstTime = 20 * time.Second
	maxNodeFiresAhead = 800_000
	// smallCommitInterval spaces small commits, which cost much the same whatever they hold. The first in an interval goes
	// at once. The intervals of all loops are aligned, so that the relay publishes their commands together.
	smallCommitInterval = 5 * time.Millisecond
	// maxBatchDelay is how long a change that is not urgent waits, so that it can share a commit.
	maxBatchDelay = 10 * time.Millisecond
	// StoreTimeout bounds each call that background work makes to the store.
	StoreTimeout = 15 * time.Second
	// maxSleep bounds how long a step of the clock goes unnoticed.
	maxSleep = time.Second
)

// commitLoop is the only goroutine that changes its shards. It applies the inputs that are ready, commits the changes in
// one transaction, and hands the commands to the relay. While it commits, the next batch builds up, so batches grow only
// under load. The commit is the only I/O that it waits for: other goroutines read its inputs.
type commitLoop struct {
	store             ShardStore
	results           *ResultWatcher
	clock             *Clock
	rosters           *RosterSet
	rulesCache        *RulesCache
	relay             *commandRelay
	meter             Meter
	lastStoreError    *LastStoreError
	wakeEventRelay    loop.Signal
	wakeNotifier      loop.Signal
	wakeRequestReader loop.Signal
	log               *slog.Logger

	// additions and removals bring shards into the loop and take them out. A removal is preceded by a last commit.
	additions chan *ownedShard
	removals  chan *ownedShard
	wake      loop.Signal

	shards         []*ownedShard
	appliedRosters [ident.GatewayShards]*message.Roster
	// reportTurn and requestTurn are the indexes of the shards that were served last.
	reportTurn, requestTurn int
	// pendingWork counts the work since the last commit, and commitBy is when that must be committed at the latest.
	pendingWork int
	commitBy    time.Time
	// firesFirstSince is when the current burst began to keep reports waiting, or zero.
	firesFirstSince time.Time
	// firesAhead counts the fires since firesFirstSince. maxFiresAhead is this loop's share of maxNodeFiresAhead.
	firesAhead, maxFiresAhead int
	// nextStepAt is the end of the smallCommitInterval in which the last small commit was made.
	nextStepAt time.Time
}

// run returns when ctx ends. Shards that are still in the loop then lose their uncommitted changes, as in a crash.
func (l *commitLoop) run(ctx context.Context) {
	defer func() {
		for len(l.shards) > 0 {
			l.remove(l.shards[0])
		}
	}()
	timer := time.NewTimer(maxSleep)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case s := <-l.additions:
			l.shards = append(l.shards, s)
			clear(l.appliedRosters[:])
		case s := <-l.removals:
			l.commit(ctx)
			l.remove(s)
		case <-l.wake:
		case <-timer.C:
		}
		time.Sleep(min(time.Until(l.nextStepAt), smallCommitInterval))
		timer.Reset(l.step(ctx))
	}
}

// step does one batch of work, and returns how long the loop may sleep.
func (l *commitLoop) step(ctx context.Context) time.Duration {
	l.applyRules()
	l.applyRosters()
	for _, s := range l.shards {
		s.history.collect()
	}
	// Reports come before slots, since a result may free the place that a slot needs.
	firesFirst := l.firesFirst()
	if !firesFirst {
		l.applyReports()
	}
	if firesFirst || l.firesFirstSince.IsZero() || l.pendingWork < batchSize {
		l.advance(firesFirst)
	}
	l.applyRequests()

	urgency := shard.NoChanges
	for _, s := range l.shards {
		urgency = max(urgency, s.Urgency())
	}
	switch {
	case urgency == shard.NoChanges:
		l.pendingWork = 0
	case urgency == shard.CommitNow || l.pendingWork >= batchSize:
		l.commit(ctx)
	case l.commitBy.IsZero():
		l.commitBy = time.Now().Add(maxBatchDelay)
	case time.Until(l.commitBy) <= 0:
		l.commit(ctx)
	}
	l.releaseAnsweredRequests()

	sleep := l.untilNextInput()
	if urgency != shard.NoChanges && !l.commitBy.IsZero() {
		sleep = min(sleep, time.Until(l.commitBy))
	}
	return sleep
}

// untilNextInput returns how long it is until a shard has a timer due, or an input that it can take.
func (l *commitLoop) untilNextInput() time.Duration {
	sleep, now, firesFirst := maxSleep, l.clock.Now(), l.firesFirst()
	for _, s := range l.shards {
		if !firesFirst && s.hasReportsReady() {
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

func (l *commitLoop) applyRules() {
	rules, now := l.rulesCache.current.Load(), l.clock.Now()
	for _, s := range l.shards {
		s.ApplyRules(rules, now)
		// New zone data can move many cursors, so the shards that do not fit this commit wait for the next.
		if l.pendingWork < batchSize {
			l.pendingWork += s.ApplyZones(now)
		}
	}
}

func (l *commitLoop) applyRosters() {
	for i := range l.appliedRosters {
		if roster := l.rosters[i].Load(); roster != l.appliedRosters[i] {
			l.appliedRosters[i] = roster
			now := l.clock.Now()
			for _, s := range l.shards {
				s.ApplyRoster(roster, now)
			}
		}
	}
}

// applyReports takes one batch of reports from each shard in turn, until the commit is full.
func (l *commitLoop) applyReports() {
	for range reportBuffer * len(l.shards) {
		if l.pendingWork >= batchSize {
			return
		}
		l.reportTurn = (l.reportTurn + 1) % len(l.shards)
		if s := l.shards[l.reportTurn]; s.hasReportsReady() {
			l.applyNextReports(s)
		}
	}
}

// applyNextReports gives the shard its next batch of reports. If any is about a finished execution that is not in memory,
// the batch stays blocked until that is loaded from history.
func (l *commitLoop) applyNextReports(s *ownedShard) {
	if s.blockedReports == nil {
		s.blockedReports = new(<-s.reports)
	}
	r := s.blockedReports
	unloaded := s.UnloadedExecutions(r.batch)
	if !s.history.has(unloaded...) {
		s.history.load(unloaded)
		return
	}
	s.ApplyReports(r.batch, s.history.take(unloaded...), r.began, l.clock.Now())
	s.blockedReports = nil
	s.batchesApplied++
	s.moreReports = r.batch.More
	l.pendingWork += len(r.batch.Reports)
	if count := len(r.batch.Reports); count > 0 {
		l.meter.ReportsRead(l.clock.Now().Sub(r.batch.Reports[count-1].At))
	}
}

// firesFirst reports whether fires go ahead of reports. When that reaches one of its limits, the reports that have piled
// up are applied, and then fires may go first again.
func (l *commitLoop) firesFirst() bool {
	return !l.firesFirstSince.IsZero() && time.Since(l.firesFirstSince) < maxFiresFirstTime && l.firesAhead < l.maxFiresAhead
}

// advance gives each shard that has something due an even share of a batch.
func (l *commitLoop) advance(firesFirst bool) {
	now, held := l.clock.Now(), l.clock.hasJumped() || l.rulesCache.current.Load().Held
	budget := batchSize
	for i, s := range l.shards {
		s.SetFiringHeld(held)
		advance := s.Advance
		if firesFirst {
			advance = s.FireSlots
		}
		steps := advance(now, max(1, budget/(len(l.shards)-i)))
		budget -= steps
		l.pendingWork += steps
		for _, corrupt := range s.TakeCorruptJobs() {
			l.log.Error("a corrupt job is set aside until it is saved again", "job", corrupt.Job, "error", corrupt.Cause)
		}
	}
	switch {
	case !slices.ContainsFunc(l.shards, func(s *ownedShard) bool { return s.SlotsDue(now) }):
		l.firesFirstSince = time.Time{}
	case !firesFirst:
		l.firesFirstSince = time.Now()
		l.firesAhead = 0
	}
	l.firesAhead += batchSize - budget
}

func (l *commitLoop) commit(ctx context.Context) {
	if l.pendingWork < minBurstFires {
		l.nextStepAt = time.Now().Truncate(smallCommitInterval).Add(smallCommitInterval)
	}
	l.pendingWork = 0
	l.commitBy = time.Time{}
	now := l.clock.Now()
	var changed []*ownedShard
	var changes []shard.Changes
	fired := 0
	for _, s := range l.shards {
		fired += s.UncommittedFires()
	}
	for _, s := range l.shards {
		if s.Urgency() != shard.NoChanges {
			changed = append(changed, s)
			changes = append(changes, s.TakeChanges(now, fired >= minBurstFires))
		}
	}
	if len(changes) == 0 {
		return
	}
	for i := range changes {
		changes[i].Deadline = l.clock.toDatabase(changes[i].Deadline)
	}
	ctx, cancel := context.WithTimeout(ctx, StoreTimeout)
	defer cancel()
	began := time.Now()
	if err := l.store.Commit(ctx, changes); err != nil {
		l.meter.LeaseFailed()
		l.lastStoreError.Record(err)
		l.drop(fmt.Errorf("commit: %w", err), changed...)
		return
	}
	l.relay.enqueueCommitted(changes)
	for i, s := range changed {
		s.history.invalidate(changes[i].Executions)
		for _, result := range changes[i].Results {
			l.results.deliver(changes[i].Shard, result)
		}
	}
	l.meter.Committed(changes, l.clock.Now(), time.Since(began))
	l.wakeEventRelay.Notify()
	if slices.ContainsFunc(changes, func(c shard.Changes) bool { return len(c.FollowUps) > 0 }) {
		l.wakeNotifier.Notify()
	}
}

// drop forgets shards whose memory may differ from the store. maintainLeases loads them again under a higher token, if
// they are still this node's.
func (l *commitLoop) drop(cause error, shards ...*ownedShard) {
	numbers := make([]int, len(shards))
	for i, s := range shards {
		numbers[i] = s.Lease().Shard
		l.remove(s)
	}
	l.log.Warn("dropped shards from memory", "shards", numbers, "error", cause)
}

func (l *commitLoop) remove(s *ownedShard) {
	if at := slices.Index(l.shards, s); at >= 0 {
		l.shards = slices.Delete(l.shards, at, at+1)
		close(s.removed)
	}
}
