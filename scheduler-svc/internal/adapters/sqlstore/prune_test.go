package sqlstore

import (
	"testing"
	"time"

	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

func TestPruningDeletesOnlyWhatEndedBeforeInSteps(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		record := newJob(0, 1)
		running, slow := newExecution(record, 0, 1, execution.Running), newExecution(record, 0, 2, execution.Failed)
		recent := newExecution(record, 0, 200, execution.Succeeded)
		slow.EndedAt = at(100)
		changes := shard.Changes{Lease: f.acquire("a", 0), Executions: created(running, slow, recent), Gaps: []job.Gap{newGap(record, 90, 100)}}
		for second := 10; second < 13; second++ {
			changes.Executions = append(changes.Executions, created(newExecution(record, 0, second, execution.Succeeded))...)
			changes.Gaps = append(changes.Gaps, newGap(record, second, second))
		}
		f.write(changes)

		equal(t, "more after one step", must(f.PruneHistory(f.ctx, at(100), at(200), 2)), true)
		equal(t, "executions after one step", len(must(f.ListExecutions(f.ctx, control.ExecutionQuery{}, firstPage))), 4)
		equal(t, "more after two steps, for gaps", must(f.PruneHistory(f.ctx, at(100), at(200), 2)), true)
		equal(t, "more after three steps", must(f.PruneHistory(f.ctx, at(100), at(200), 2)), false)
		equal(t, "executions", must(f.ListExecutions(f.ctx, control.ExecutionQuery{}, firstPage)), []*execution.Execution{recent, slow, running})
		equal(t, "gaps", must(f.ListGaps(f.ctx, record.Key, firstPage)), []job.Gap{changes.Gaps[0]})
	})
}

func TestAJobsOwnRetentionHoldsForItsExecutionsLogsAndGaps(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		brief, long := newJob(0, 1), newJob(0, 2)
		brief.Retention, long.Retention = 10*time.Second, time.Hour
		unfinished, gone := newExecution(brief, 0, 3, execution.Running), newExecution(brief, 0, 150, execution.Succeeded)
		fresh := newExecution(brief, 0, 195, execution.Succeeded)
		kept := newExecution(long, 0, 10, execution.Succeeded)
		gaps := []job.Gap{newGap(brief, 160, 170), newGap(long, 20, 30)}
		f.write(shard.Changes{Lease: f.acquire("a", 0), Jobs: []job.Record{brief, long}, Executions: created(unfinished, gone, fresh, kept), Gaps: gaps})
		for _, e := range []*execution.Execution{unfinished, gone, kept} {
			f.ok(f.AppendLogs(f.ctx, []message.LogChunk{{Attempt: ident.Attempt{Execution: e.ID, Nonce: 1}, Number: 1, Text: "line\n"}}))
		}

		equal(t, "more", must(f.PruneHistory(f.ctx, at(100), at(200), 10)), false)
		equal(t, "executions", must(f.ListExecutions(f.ctx, control.ExecutionQuery{}, firstPage)), []*execution.Execution{fresh, kept, unfinished})
		equal(t, "gaps of the brief one", must(f.ListGaps(f.ctx, brief.Key, firstPage)), nil)
		equal(t, "gaps of the long one", must(f.ListGaps(f.ctx, long.Key, firstPage)), []job.Gap{gaps[1]})
		for e, want := range map[*execution.Execution]int{unfinished: 1, gone: 0, kept: 1} {
			equal(t, "chunks of "+e.ID.String(), len(must(f.Logs(f.ctx, e.ID, 0, 10))), want)
		}
	})
}

func TestPruningKeepsTroublesThatLastAndRecentAudit(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		lease, old, recent := f.acquire("a", 0), newEntry(), newEntry()
		recent.At = at(60)
		troubles := []shard.TroubleRecord{{ID: 1, Since: at(1)}, {ID: 2, Since: at(1), ResolvedAt: at(40)}, {ID: 3, Since: at(1), ResolvedAt: at(10)}}
		f.write(shard.Changes{Lease: lease, Audit: []shard.AuditEntry{old, recent}, Troubles: troubles})
		equal(t, "more", must(f.PruneRecords(f.ctx, at(20), at(50), 10)), false)
		equal(t, "troubles", must(f.Troubles(f.ctx, epoch, 10)), troubles[:2])
		equal(t, "troubles of the next owner", f.load(lease).Troubles, troubles[:1])
		equal(t, "audit", must(f.ListAudit(f.ctx, control.AuditQuery{Limit: 10})), []shard.AuditEntry{recent})
	})
}

func TestPruningDeletesOldRequestsInSteps(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		kept := newRequest(0, "kept", 9)
		f.ok(f.Submit(f.ctx, []shard.Request{newRequest(0, "a", 1), newRequest(0, "b", 2), newRequest(0, "c", 3)}, at(20)))
		f.ok(f.Submit(f.ctx, []shard.Request{kept}, at(30)))
		f.join("live", time.Hour)
		equal(t, "more after one step", must(f.PruneRequests(f.ctx, at(30), 2)), true)
		equal(t, "more after two steps", must(f.PruneRequests(f.ctx, at(30), 2)), false)
		equal(t, "requests", f.waiting(0, epoch, 10), []shard.Request{kept})
		equal(t, "live nodes", len(f.join("other", time.Hour).Nodes), 2)
	})
}
