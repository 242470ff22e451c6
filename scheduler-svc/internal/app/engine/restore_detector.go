package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hotaru/hotaru/shared/domain/committoken"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/loop"
	"github.com/hotaru/hotaru/shared/message"
)

// RestoreStore is what a node needs in order to notice that the database has lost commits.
type RestoreStore interface {
	// CommitHistory has every commit from before the call.
	CommitHistory(ctx context.Context) (*committoken.History, error)
	// HoldForRestore does what `hotaru restore` does, beside running nodes. It
	// does nothing, and reports false, if an earlier restore has accounted for lostSerial.
	HoldForRestore(ctx context.Context, evidence RestoreEvidence, lostSerial int64, now time.Time) (held bool, err error)
	// RestoreEvidence returns that of the latest restore.
	RestoreEvidence(ctx context.Context) (RestoreEvidence, error)
}

var errCommitLost = errors.New("the database lacks a commit that has dispatched work")

// restoreDetector holds firing when a commit token shows that the database was
// restored from a backup.
//
// Every roster passes through it, and nothing is dispatched without a roster. So
// the tokens of a gateway and of an instance are checked before the instance gets
// any work. The hold fences every owner, so that what they have decided from the
// restored data can no longer be committed.
type restoreDetector struct {
	store RestoreStore
	clock *Clock
	log   *slog.Logger
	// node is this node's hash, and startSerial the serial at its start.
	node        uint32
	startSerial int64
	// history is nil until it has been read. It is read again only when it lacks a token's commit.
	history atomic.Pointer[committoken.History]
	wake    loop.Signal

	mu sync.Mutex
	// waiting has the rosters that are still to be checked, and is nil if there is none.
	waiting *rosterBatch
	// dispatched has the serial of each shard's latest commit of commands by this node, and newest the latest of all.
	dispatched map[int]int64
	newest     committoken.Token
	// seen has the serial of each shard's latest commit, by any node, that a gateway has reported.
	seen map[int]int64
}

// rosterBatch is the latest roster of each gateway shard.
type rosterBatch struct {
	rosters RosterSet
	// gatewayToken is the highest that a roster had, including those that a later one replaced.
	gatewayToken string
}

// lostCommit is the token of a commit that the database lacks, and where it was found.
type lostCommit struct {
	token    committoken.Token
	evidence RestoreEvidence
	// logAttrs names the executor and instance that had the token, if one did.
	logAttrs []any
}

func newRestoreDetector(store RestoreStore, nodeID string, clock *Clock, log *slog.Logger) *restoreDetector {
	return &restoreDetector{
		store: store, clock: clock, log: log,
		node: committoken.NodeHash(nodeID), startSerial: shard.SerialAt(clock.Now()),
		wake: loop.NewSignal(), dispatched: map[int]int64{}, seen: map[int]int64{},
	}
}

// submit queues a roster for its check. It never waits, so a slow database does not hold up the bus.
func (d *restoreDetector) submit(roster message.Roster) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.waiting == nil {
		d.waiting = &rosterBatch{}
	}
	d.waiting.rosters.Put(&roster)
	d.waiting.gatewayToken = max(d.waiting.gatewayToken, roster.CommitToken)
	d.wake.Notify()
}

// run checks the submitted rosters, and passes each to accept, until ctx ends.
func (d *restoreDetector) run(ctx context.Context, accept func(*message.Roster)) {
	failure := loop.FailureLog{Log: d.log, Action: "check whether the database was restored"}
	for d.wake.Wait(ctx, time.Hour) {
		d.mu.Lock()
		batch := d.waiting
		d.waiting = nil
		d.mu.Unlock()
		if batch == nil {
			continue
		}
		for {
			err := d.check(ctx, batch)
			failure.Note(ctx, err)
			if err == nil {
				break
			}
			if !loop.Sleep(ctx, readRetry) {
				return
			}
		}
		for i := range batch.rosters {
			if roster := batch.rosters[i].Load(); roster != nil {
				d.recordSeen(roster.CommitToken)
				accept(roster)
			}
		}
	}
}

// check returns nil if the batch shows no lost commit, or once firing is held for one. It usually needs no read.
func (d *restoreDetector) check(ctx context.Context, batch *rosterBatch) error {
	if known := d.history.Load(); known != nil && d.findLost(known, batch) == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, StoreTimeout)
	defer cancel()
	history, err := d.store.CommitHistory(ctx)
	if err != nil {
		return err
	}
	d.history.Store(history)
	if lost := d.findLost(history, batch); lost != nil {
		_, err = d.hold(ctx, *lost)
	}
	return err
}

// findLost returns the latest token whose commit history lacks, or nil.
func (d *restoreDetector) findLost(history *committoken.History, batch *rosterBatch) *lostCommit {
	var lost *lostCommit
	isLatestLost := func(token committoken.Token) bool {
		return history.Lacks(token) && (lost == nil || token.Serial > lost.token.Serial)
	}
	for i := range batch.rosters {
		roster := batch.rosters[i].Load()
		if roster == nil {
			continue
		}
		for executor, instances := range roster.Executors {
			for _, instance := range instances {
				if token, ours := history.Key.Verify(instance.CommitToken); ours && isLatestLost(token) {
					lost = &lostCommit{token, SeenByExecutor, []any{"executor", executor, "instance", instance.ID}}
				}
			}
		}
	}
	if token, ours := history.Key.Verify(batch.gatewayToken); ours && !d.isSinceStart(token) && isLatestLost(token) {
		lost = &lostCommit{token: token, evidence: SeenByGateway}
	}
	return lost
}

// isSinceStart reports whether a commit was made while this node ran. A gateway's token
// follows the cluster's commits, and to check each of those would make every roster wait.
func (d *restoreDetector) isSinceStart(token committoken.Token) bool {
	// Nodes' clocks differ a little.
	const slack = time.Second
	return token.Serial > d.startSerial && token.Serial <= shard.SerialAt(d.clock.Now().Add(slack))
}

// recordSeen keeps a gateway's token for checkLoaded, since findLost skips most of them.
func (d *restoreDetector) recordSeen(text string) {
	token, ours := d.history.Load().Key.Verify(text)
	if !ours {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.seen[token.Shard] = max(d.seen[token.Shard], token.Serial)
}

// checkLoaded fails, after it has held firing, if a shard was loaded without a commit by which
// work was dispatched. That happens when the database is replaced under running nodes.
func (d *restoreDetector) checkLoaded(ctx context.Context, snapshot *shard.Snapshot) error {
	d.mu.Lock()
	own, seen := d.dispatched[snapshot.Shard], d.seen[snapshot.Shard]
	d.mu.Unlock()
	lost := lostCommit{token: committoken.Token{Shard: snapshot.Shard, Serial: max(own, seen)}, evidence: SeenByScheduler}
	if lost.token.Serial <= snapshot.Serial {
		return nil
	}
	if seen > own {
		lost.evidence = SeenByGateway
	}
	held, err := d.hold(ctx, lost)
	if err != nil || !held {
		return err // An earlier hold is in the snapshot, or has fenced its lease.
	}
	return errCommitLost
}

func (d *restoreDetector) hold(ctx context.Context, lost lostCommit) (held bool, err error) {
	held, err = d.store.HoldForRestore(ctx, lost.evidence, lost.token.Serial, d.clock.Now())
	if err != nil {
		return false, fmt.Errorf("hold firing, since %s: %w", lost.evidence.Explain(), err)
	}
	if held {
		d.log.With(lost.logAttrs...).Error(
			"the database was put back without `hotaru restore`; firing is held until `hotaru cluster release`",
			"evidence", lost.evidence.Explain())
	}
	return held, nil
}

// recordDispatch remembers a commit of this node that had commands.
func (d *restoreDetector) recordDispatch(number int, serial int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.dispatched[number] = serial
	if serial > d.newest.Serial {
		d.newest = committoken.Token{Serial: serial, Shard: number, Node: d.node}
	}
}

// addCommitToken puts the token of the node's latest dispatch on the first of each gateway's commands.
func (d *restoreDetector) addCommitToken(commands []message.Command) {
	d.mu.Lock()
	newest := d.newest
	d.mu.Unlock()
	history := d.history.Load()
	if history == nil || newest.Serial == 0 {
		return
	}
	text, stamped := history.Key.Sign(newest), map[string]bool{}
	for i := range commands {
		if gateway := commands[i].Session.Gateway; !stamped[gateway] {
			stamped[gateway] = true
			commands[i].CommitToken = text
		}
	}
}
