package simulation_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hotaru/hotaru/scheduler-svc/internal/adapters/sqlstore"
	"github.com/hotaru/hotaru/shared/database"
)

var (
	histories = flag.Uint64("histories", 1000, "how many histories to run, from seed 1")
	replay    = flag.Uint64("seed", 0, "run only this history, and print every step of it")
	all       = flag.Bool("all", false, "go on after a violation, to list every seed that has one")
	realStore = flag.Bool("sqlite", false, "keep the histories in the real store, which is much slower")
)

func onSQLite(t *testing.T) opener {
	return func(now func() time.Time) store {
		opened := must(sqlstore.Open(t.Context(), database.Config{DataDir: t.TempDir(), Clock: now}, shards))
		t.Cleanup(func() { _ = opened.Close() })
		return opened
	}
}

func TestPromisesHold(t *testing.T) {
	open := inMemory
	if *realStore {
		open = onSQLite(t)
	}
	if *replay != 0 {
		if h := simulate(t.Context(), *replay, open, func(format string, args ...any) { fmt.Printf(format+"\n", args...) }); h.violation != "" {
			t.Fatal(h.violation)
		}
		return
	}
	count := *histories
	if testing.Short() {
		count = 100
	}
	// Little outlives a history, so the usual pace of collection would take a third of the time.
	defer debug.SetGCPercent(debug.SetGCPercent(2000))
	var next atomic.Uint64
	var workers sync.WaitGroup
	var mu sync.Mutex
	counts := map[string]int{}
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for seed := next.Add(1); seed <= count && (!t.Failed() || *all); seed = next.Add(1) {
				h := simulate(t.Context(), seed, open, nil)
				if h.violation != "" {
					t.Errorf("%s\nReplay it with: make simulate SEED=%d", h.violation, seed)
				}
				mu.Lock()
				for what, times := range h.counts {
					counts[what] += times
				}
				mu.Unlock()
			}
		})
	}
	workers.Wait()
	if t.Failed() {
		return
	}
	for _, what := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%11d %s", counts[what], what)
	}
	for _, what := range mustHappen {
		if counts[what] == 0 {
			t.Errorf("no history has %q, so nothing is shown about it", what)
		}
	}
}

// mustHappen keeps the histories from passing because nothing hard comes up in them.
var mustHappen = []string{
	"message lost", "message late", "message repeated", "commit in doubt", "interrupted within a step",
	"scheduler crashed", "scheduler frozen", "gateway crashed", "gateway frozen", "executor restarted", "Redis flushed",
	"former owner fenced", "hold changed", "early commit refused", "fire journaled", "command expired", "undelivered", "disowned", "withdraw",
	"turned away: isolated", "turned away: left out",
	"given up: lost", "given up: timeout", "late result", "gap: misfire", "gap: paused", "asked to delete", "ended: skipped overlap",
	"put on hold", "start", "pong overdue", "trouble: silent", "trouble: unstopped", "came back",
}

func traceOf(t *testing.T, seed uint64, open opener) (lines []string, stored string) {
	t.Helper()
	h := simulate(t.Context(), seed, open, func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) })
	if h.violation != "" {
		t.Fatalf("seed %d: %s", seed, h.violation)
	}
	return lines, string(must(json.Marshal(h.stored)))
}

// expectSame runs each seed in the model and in another store.
func expectSame(t *testing.T, seeds uint64, other opener) {
	for seed := uint64(1); seed <= seeds; seed++ {
		want, wantStored := traceOf(t, seed, inMemory)
		got, gotStored := traceOf(t, seed, other)
		for i := range min(len(got), len(want)) {
			if got[i] != want[i] {
				t.Fatalf("seed %d parts at step %d:\n%s\n%s", seed, i, want[i], got[i])
			}
		}
		if len(got) != len(want) || gotStored != wantStored {
			t.Fatalf("seed %d ends differently:\n%s\n%s", seed, wantStored, gotStored)
		}
	}
}

func TestASeedReplaysItsHistoryStepForStep(t *testing.T) { expectSame(t, 10, inMemory) }

func TestTheModelOfTheStoreGivesTheSameHistoriesAsSQLite(t *testing.T) {
	if testing.Short() {
		t.Skip("it writes to disk")
	}
	expectSame(t, 8, onSQLite(t))
}
