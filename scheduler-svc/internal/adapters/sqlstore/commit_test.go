package sqlstore

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

func TestJobsAndCursorsLoadAsCommitted(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		lease := f.acquire("a", 1)
		moved, paused, deleted := newJob(1, 1), newJob(1, 2), newJob(1, 3)
		f.write(shard.Changes{Lease: lease, Serial: 7, ReportPosition: 3, Jobs: []job.Record{moved, paused, deleted}})
		equal(t, "new jobs", f.load(lease), shard.Snapshot{Lease: lease, Serial: 7, ReportPosition: 3, Jobs: []job.Record{moved, paused, deleted}})

		move := shard.CursorMove{Job: moved.Key, From: moved.Cursor.Next, To: job.Cursor{Next: at(21), Last: at(11)}}
		moved.Cursor = move.To
		paused.Pause = &job.Pause{Actor: "ann", Reason: "audit", At: at(5).Add(time.Microsecond)}
		deleted.DeletedAt, deleted.UpdatedBy, deleted.Cursor = at(6), "ann", job.Cursor{Last: at(4)}
		f.write(shard.Changes{Lease: lease, Serial: 8, LatestSlot: at(11), Jobs: []job.Record{paused, deleted}, Cursors: []shard.CursorMove{move}})
		equal(t, "changed jobs", f.load(lease), shard.Snapshot{Lease: lease, Serial: 8, Jobs: []job.Record{moved, paused, deleted}})
	})
}

func TestExecutionIsStoredInOnePlaceAtATime(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		lease, record := f.acquire("a", 1), newJob(1, 1)
		e := newExecution(record, 1, 10, execution.Dispatched)
		for _, step := range []struct {
			state    execution.State
			from, to shard.Table
		}{
			{execution.Dispatched, shard.NoTable, shard.Unfinished},
			{execution.Running, shard.Unfinished, shard.Unfinished},
			{execution.Failed, shard.Unfinished, shard.History},
			{execution.Succeeded, shard.History, shard.History},
		} {
			e.State = step.state
			if e.State.Finished() {
				e.EndedAt = at(12)
			}
			f.write(shard.Changes{Lease: lease, Executions: []shard.ExecutionWrite{{Execution: e, From: step.from, To: step.to}}})
			want := map[shard.Table][]*execution.Execution{step.to: {e}}
			equal(t, "unfinished when "+string(e.State), f.load(lease).Unfinished, want[shard.Unfinished])
			equal(t, "history when "+string(e.State), must(f.Finished(f.ctx, []ident.Execution{e.ID, e.ID, e.ID + 1})), want[shard.History])
			equal(t, "by id", must(f.Execution(f.ctx, e.ID)), e)
		}
		equal(t, "an unknown id", must(f.Execution(f.ctx, e.ID+1)), nil)
	})
}

func TestLoadHasTheSupersededVersionsStillInUse(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		lease, record := f.acquire("a", 1), newJob(1, 1)
		running := newExecution(record, 1, 10, execution.Running)
		record.Version = 3
		versions := []job.Version{{Key: record.Key, Version: 1, Document: "one"}, {Key: record.Key, Version: 2, Document: "two"}}
		f.write(shard.Changes{Lease: lease, Jobs: []job.Record{record}, Superseded: versions, Executions: created(running)})
		equal(t, "versions", f.load(lease).Versions, versions[:1])
	})
}

func TestShardsOfOneCommitLoadApart(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		var changes []shard.Changes
		var want []shard.Snapshot
		for number := range testShards {
			lease, record := f.acquire("a", number), newJob(number, 1)
			older, newer := newExecution(record, number, 10, execution.Running), newExecution(record, number, 20, execution.Waiting)
			changes = append(changes, shard.Changes{Lease: lease, Serial: int64(number), Jobs: []job.Record{record}, Executions: created(newer, older)})
			want = append(want, shard.Snapshot{Lease: lease, Serial: int64(number), Jobs: []job.Record{record}, Unfinished: []*execution.Execution{older, newer}})
		}
		f.write(changes...)
		for _, snapshot := range want {
			equal(t, "snapshot", f.load(snapshot.Lease), snapshot)
		}
	})
}

func TestRefusedCommitWritesNothing(t *testing.T) {
	for name, test := range map[string]struct {
		spoil func(*fixture, *shard.Changes)
		want  error
	}{
		"stale token":     {func(f *fixture, c *shard.Changes) { f.acquire("b", c.Shard) }, engine.ErrFenced},
		"stale cursor":    {func(_ *fixture, c *shard.Changes) { c.Cursors[0].From = at(999) }, engine.ErrStale},
		"unknown request": {func(_ *fixture, c *shard.Changes) { c.Results[0].Key = "other" }, engine.ErrStale},
		"early slot":      {func(_ *fixture, c *shard.Changes) { c.LatestSlot = time.Now().Add(time.Hour) }, engine.ErrEarly},
		"late answer":     {func(_ *fixture, c *shard.Changes) { c.Deadline = time.Now().Add(-time.Second) }, engine.ErrLate},
	} {
		t.Run(name, func(t *testing.T) {
			onEachStore(t, func(t *testing.T, f *fixture) {
				changes := []shard.Changes{f.changeOfEveryKind(0), f.changeOfEveryKind(1)}
				test.spoil(f, &changes[1])
				before := f.contents()
				if err := f.Commit(f.ctx, changes); !errors.Is(err, test.want) {
					t.Errorf("got %v, want %v", err, test.want)
				}
				equal(t, "the store", f.contents(), before)

				f.write(changes[0])
				if cmp.Equal(f.contents(), before) {
					t.Error("the sound shard's changes, committed alone, left no trace")
				}
			})
		})
	}
}

// changeOfEveryKind prepares a shard, and returns a valid commit that writes to every table.
func (f *fixture) changeOfEveryKind(number int) shard.Changes {
	lease, record := f.acquire("a", number), newJob(number, 1)
	ending := newExecution(record, number, 5, execution.Running)
	f.write(shard.Changes{Lease: lease, Serial: 1, Jobs: []job.Record{record}, Executions: created(ending)})
	f.ok(f.Submit(f.ctx, []shard.Request{newRequest(number, "key", 0)}, at(60)))
	ending.State = execution.Succeeded
	return shard.Changes{
		Lease: lease, Serial: 2, ReportPosition: 9, LatestSlot: at(11),
		Jobs:       []job.Record{newJob(number, 2)},
		Superseded: []job.Version{{Key: record.Key, Version: 1, Document: "old"}},
		Cursors:    []shard.CursorMove{{Job: record.Key, From: record.Cursor.Next, To: job.Cursor{Next: at(21), Last: at(11)}}},
		Gaps:       []job.Gap{newGap(record, 2, 3)},
		Executions: append(created(newExecution(record, number, 11, execution.Dispatched)),
			shard.ExecutionWrite{Execution: ending, From: shard.Unfinished, To: shard.History}),
		Results:  []shard.RequestResult{{Key: "key"}},
		Commands: newCommands(1),
	}
}

// contents returns all that the ports show of the shards that changeOfEveryKind prepared.
func (f *fixture) contents() []any {
	all := []any{f.results("key"), must(f.ListExecutions(f.ctx, control.ExecutionQuery{}, firstPage))}
	for number := range testShards {
		all = append(all, f.load(shard.Lease{Shard: number}), must(f.CommandBatches(f.ctx, number)), must(f.ListGaps(f.ctx, newJob(number, 1).Key, firstPage)))
	}
	return all
}

func TestCommitRepeatedAfterADoubtIsRefused(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		changes := f.changeOfEveryKind(0)
		f.write(changes)
		before := f.contents()
		if err := f.Commit(f.ctx, []shard.Changes{changes}); err == nil {
			t.Error("the same slot was committed twice")
		}
		equal(t, "the store", f.contents(), before)
	})
}

func TestACommitThatFollowsALostOneIsRefused(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		lease := f.acquire("a", 0)
		f.ok(f.Commit(f.ctx, []shard.Changes{{Lease: lease, Serial: 10}}))
		err := f.Commit(f.ctx, []shard.Changes{{Lease: lease, PreviousSerial: 20, Serial: 30}})
		equal(t, "refused", errors.Is(err, engine.ErrFenced), true)
		f.ok(f.Commit(f.ctx, []shard.Changes{{Lease: lease, PreviousSerial: 10, Serial: 20}}))
	})
}

func TestNoCommitLandsAfterATakeover(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		for round := range 20 {
			old := f.acquire("a", 0)
			committing, refusal := make(chan struct{}), make(chan error, 1)
			go func() {
				var err error
				for serial := int64(1); err == nil; serial++ {
					if err = f.Commit(f.ctx, []shard.Changes{{Lease: old, Serial: serial}}); serial == 1 {
						close(committing)
					}
				}
				refusal <- err
			}()
			<-committing
			lease := f.acquire("b", 0)
			loaded := f.load(lease)
			if err := <-refusal; !errors.Is(err, engine.ErrFenced) {
				t.Fatalf("round %d: the former owner got %v", round, err)
			}
			equal(t, "the shard since its takeover", f.load(lease), loaded)
		}
	})
}

func TestLargeBatchIsWrittenWhole(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		const size = 2*idsPerQuery + 1
		changes := shard.Changes{Lease: f.acquire("a", 0)}
		var jobs []string
		var ids []ident.Execution
		for n := range size {
			record := newJob(0, n)
			e := newExecution(record, 0, n, execution.Succeeded)
			changes.Jobs, changes.Executions = append(changes.Jobs, record), append(changes.Executions, created(e)...)
			jobs, ids = append(jobs, record.ID), append(ids, e.ID)
		}
		f.write(changes)
		equal(t, "jobs", len(must(f.Jobs(f.ctx, jobs))), size)
		equal(t, "executions", len(must(f.Finished(f.ctx, ids))), size)
	})
}

func TestJournalLoadsAsCommittedAndIsFlushedOnce(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		lease := f.acquire("a", 1)
		fires := make([]shard.JournaledFire, 3)
		for i := range fires {
			fires[i] = shard.JournaledFire{
				Job: job.NewKey(1, int64(i)), Cursor: job.Cursor{Last: at(i)}, Execution: 1<<62 + 1, At: at(9), Backlog: i == 1, Nonce: 1<<64 - 1, Token: 7,
				To: shard.Target{Instance: "甲", Process: fmt.Sprint(i % 2), Native: true, Session: message.Session{Gateway: "g", ID: "1"}},
			}
		}
		f.write(shard.Changes{Lease: lease, Serial: 1, Journal: fires})
		f.write(shard.Changes{Lease: lease, Serial: 2, Journal: fires[:1]})
		equal(t, "entries", f.load(lease).Journal, []shard.JournalEntry{{Serial: 1, Fires: fires}, {Serial: 2, Fires: fires[:1]}})
		f.write(shard.Changes{Lease: lease, Serial: 3, Flushed: []int64{1}})
		equal(t, "what is left", len(f.load(lease).Journal), 1)
		if err := f.Commit(f.ctx, []shard.Changes{{Lease: lease, Serial: 4, Flushed: []int64{1}}}); !errors.Is(err, engine.ErrStale) {
			t.Errorf("flushing it again gave %v", err)
		}
	})
}
