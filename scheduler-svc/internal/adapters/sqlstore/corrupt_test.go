package sqlstore

import (
	"testing"

	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

func TestCorruptJobSpoilsNoOther(t *testing.T) {
	for name, statement := range map[string]string{
		"document": `UPDATE jobs SET document = '{"id' WHERE job_key = $1`,
		"cursor":   `DELETE FROM cursors WHERE job_key = $1`,
	} {
		t.Run(name, func(t *testing.T) {
			onEachStore(t, func(t *testing.T, f *fixture) {
				lease, bad, good := f.acquire("a", 0), newJob(0, 1), newJob(0, 2)
				f.write(shard.Changes{Lease: lease, Jobs: []job.Record{bad, good}})
				f.damage(statement, int64(bad.Key))

				// Pausing writes the record back, which must not hide the damage.
				paused := f.load(lease).Jobs[0]
				paused.Pause = &job.Pause{Actor: "ann", At: at(5)}
				f.write(shard.Changes{Lease: lease, Jobs: []job.Record{paused}})

				jobs := f.load(lease).Jobs
				equal(t, "the sound job", jobs[1], good)
				equal(t, "shown as corrupt", jobs[0].View(nil, tzdb.BuiltIn()).Status.Corrupt != "", true)
				equal(t, "the list", must(f.ListJobs(f.ctx, control.JobQuery{}, firstPage)), []job.Record{good, jobs[0]})

				f.write(shard.Changes{Lease: lease, Jobs: []job.Record{bad}})
				equal(t, "saved again", f.load(lease).Jobs, []job.Record{bad, good})
			})
		})
	}
}

func TestCorruptExecutionSpoilsNoOther(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		lease, record := f.acquire("a", 0), newJob(0, 1)
		bad, good := newExecution(record, 0, 10, execution.Running), newExecution(record, 0, 20, execution.Running)
		f.write(shard.Changes{Lease: lease, Jobs: []job.Record{record}, Executions: created(bad, good)})
		for _, body := range []string{"", `{"job`, `{"job":"j","items":7}`, "null", "{}"} {
			f.damage(`UPDATE unfinished SET body = $1 WHERE id = $2`, body, int64(bad.ID))
			loaded := f.load(lease).Unfinished
			equal(t, "the sound execution", loaded[1], good)
			if got := loaded[0]; !got.Unreadable() || got.ID != bad.ID || got.State != bad.State {
				t.Errorf("the body %q loads as %+v", body, got)
			}
			equal(t, "the list", must(f.ListExecutions(f.ctx, control.ExecutionQuery{Job: record.ID}, firstPage)), []*execution.Execution{good, loaded[0]})
		}
	})
}

func TestCorruptRequestAndCommandBatchHoldUpNoOther(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		lease, good := f.acquire("a", 0), newRequest(0, "good", 2)
		f.ok(f.Submit(f.ctx, []shard.Request{newRequest(0, "bad", 1), good}, at(20)))
		f.write(shard.Changes{Lease: lease, Serial: 1, Commands: newCommands(1)})
		f.write(shard.Changes{Lease: lease, Serial: 2, Commands: newCommands(2)})
		f.damage(`UPDATE requests SET body = '{' WHERE request_key = 'bad'`)
		f.damage(`UPDATE outbox SET body = '[' WHERE serial = 1`)
		equal(t, "requests", f.waiting(0, at(3), 10), []shard.Request{{Key: "bad"}, good})
		equal(t, "batches", must(f.CommandBatches(f.ctx, 0)), []engine.CommandBatch{{Serial: 1}, {Serial: 2, Commands: newCommands(2)}})
	})
}
