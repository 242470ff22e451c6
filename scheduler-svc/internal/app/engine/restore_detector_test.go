package engine

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hotaru/hotaru/shared/domain/clocksync"
	"github.com/hotaru/hotaru/shared/domain/committoken"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

const detectorKey committoken.Key = "key"

// historyStore has one shard, all of whose commits the node "owner" has made.
type historyStore struct {
	RestoreStore
	serial, accepted int64
	// failures is how many holds fail before one succeeds.
	failures int
	reads    int
	holds    []RestoreEvidence
}

func (s *historyStore) CommitHistory(context.Context) (*committoken.History, error) {
	s.reads++
	commits := committoken.Shard{Serial: s.serial, Loads: []committoken.Load{{Node: committoken.NodeHash("owner")}}}
	return &committoken.History{Key: detectorKey, Accepted: s.accepted, Shards: []committoken.Shard{commits}}, nil
}

func (s *historyStore) HoldForRestore(_ context.Context, evidence RestoreEvidence, serial int64, _ time.Time) (bool, error) {
	if s.failures > 0 {
		s.failures--
		return false, errors.New("the database does not answer")
	}
	if serial <= s.accepted {
		return false, nil
	}
	s.accepted, s.holds = serial, append(s.holds, evidence)
	return true, nil
}

// detection is a running detector, whose node started when the shard's serial was at start.
type detection struct {
	*restoreDetector
	store    *historyStore
	start    int64
	sequence int64
	passed   chan *message.Roster
}

func withDetector(t *testing.T, test func(*testing.T, *detection)) {
	synctest.Test(t, func(t *testing.T) {
		clock := &Clock{started: time.Now()}
		clock.current.Store(new(clocksync.Estimate{}.WithSample(clocksync.Sample{Database: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)})))
		start := shard.SerialAt(clock.Now())
		d := &detection{store: &historyStore{serial: start - 100}, start: start, passed: make(chan *message.Roster)}
		d.restoreDetector = newRestoreDetector(d.store, "node", clock, slog.New(slog.DiscardHandler))
		go d.run(t.Context(), func(roster *message.Roster) { d.passed <- roster })
		test(t, d)
	})
}

// pass returns once a roster with those tokens has been let through.
func (d *detection) pass(gatewayToken, instanceToken string) {
	d.sequence++
	instances := []message.Instance{{ID: "a", CommitToken: instanceToken}}
	d.submit(message.Roster{Sequence: d.sequence, CommitToken: gatewayToken, Executors: map[string][]message.Instance{"billing": instances}})
	<-d.passed
}

func ownersToken(key committoken.Key, serial int64) string {
	return key.Sign(committoken.Token{Serial: serial, Node: committoken.NodeHash("owner")})
}

func TestARosterWithALostCommitWaitsUntilFiringIsHeld(t *testing.T) {
	withDetector(t, func(t *testing.T, d *detection) {
		d.store.failures = 3
		for range 2 {
			d.pass("", ownersToken(detectorKey, d.start-50))
			if holds := d.store.holds; len(holds) != 1 || holds[0] != SeenByExecutor {
				t.Fatalf("holds: %v", holds)
			}
		}
	})
}

func TestALostCommitFromAheadOfTheClockHoldsFiring(t *testing.T) {
	withDetector(t, func(t *testing.T, d *detection) {
		d.pass(ownersToken(detectorKey, d.start+time.Hour.Microseconds()), "")
		if holds := d.store.holds; len(holds) != 1 || holds[0] != SeenByGateway {
			t.Errorf("holds: %v", holds)
		}
	})
}

func TestStoredCommitsAndStrangeTokensHoldNothing(t *testing.T) {
	withDetector(t, func(t *testing.T, d *detection) {
		d.pass(ownersToken("another installation", d.start-50), "made up")
		for range 10 {
			<-time.After(time.Second)
			d.store.serial = shard.SerialAt(d.clock.Now())
			d.pass(ownersToken(detectorKey, d.store.serial), ownersToken(detectorKey, d.start-100))
		}
		if d.store.reads != 1 {
			t.Errorf("ordinary rosters made it read the history %d times", d.store.reads)
		}

		// The clock was a day ahead for one commit, which is newer than the history that it has read.
		d.store.serial += 24 * time.Hour.Microseconds()
		d.pass(ownersToken(detectorKey, d.store.serial), ownersToken(detectorKey, d.store.serial))
		if len(d.store.holds) > 0 {
			t.Errorf("holds: %v", d.store.holds)
		}
	})
}

func TestAShardThatLacksTheNodesOwnDispatchHoldsFiring(t *testing.T) {
	withDetector(t, func(t *testing.T, d *detection) {
		d.recordDispatch(0, 200)
		// A commit that was in doubt may have raised the serial.
		for _, stored := range []int64{200, 300} {
			if err := d.checkLoaded(t.Context(), &shard.Snapshot{Serial: stored}); err != nil {
				t.Errorf("at serial %d: %v", stored, err)
			}
		}
		if err := d.checkLoaded(t.Context(), &shard.Snapshot{Serial: 100}); !errors.Is(err, errCommitLost) || len(d.store.holds) != 1 {
			t.Errorf("got %v, and the holds %v", err, d.store.holds)
		}
		if err := d.checkLoaded(t.Context(), &shard.Snapshot{Serial: 100}); err != nil {
			t.Errorf("after the hold: %v", err)
		}
	})
}

func TestAShardThatLacksAnotherNodesDispatchHoldsFiring(t *testing.T) {
	withDetector(t, func(t *testing.T, d *detection) {
		<-time.After(time.Minute)
		dispatched := shard.SerialAt(d.clock.Now())
		d.pass(ownersToken(detectorKey, dispatched), "")
		synctest.Wait()
		if err := d.checkLoaded(t.Context(), &shard.Snapshot{Serial: dispatched}); err != nil {
			t.Errorf("with the commit: %v", err)
		}
		err := d.checkLoaded(t.Context(), &shard.Snapshot{Serial: dispatched - 1})
		if holds := d.store.holds; !errors.Is(err, errCommitLost) || len(holds) != 1 || holds[0] != SeenByGateway {
			t.Errorf("got %v, and the holds %v", err, holds)
		}
	})
}
