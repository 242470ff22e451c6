package sqlstore

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/hotaru/hotaru/scheduler-svc/internal/app/command"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

func TestAuditIsListedNewestFirstAndFiltered(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		all := []shard.AuditEntry{
			{
				ID: "a", At: at(3), Actor: "ann", Action: "job.update", Subject: "账单", Group: "billing", Reason: "why",
				Before: json.RawMessage(`{"a":1}`), After: json.RawMessage(`{"a":2}`),
			},
			{ID: "b", At: at(2), Actor: "bob", Subject: "report", Group: "reports"},
			{ID: "B", At: at(2), Actor: "ann", Subject: "report", Group: "reports"},
			{ID: "c", At: at(1), Actor: "bob", Subject: "holidays"},
		}
		f.write(shard.Changes{Lease: f.acquire("a", 0), Audit: all})
		list := func(filter control.AuditQuery) []shard.AuditEntry {
			filter.Limit = 3
			return must(f.ListAudit(f.ctx, filter))
		}
		equal(t, "first page", list(control.AuditQuery{}), all[:3])
		equal(t, "within a tie", list(control.AuditQuery{BeforeAt: at(2), BeforeID: "b"}), all[2:])
		equal(t, "since", list(control.AuditQuery{Since: at(3)}), all[:1])
		equal(t, "by subject and actor", list(control.AuditQuery{Subject: "report", Actor: "ann"}), all[2:3])
		equal(t, "by group", list(control.AuditQuery{Groups: []string{"reports"}}), all[1:3])
	})
}

func TestAChangeAndItsAuditEntryAreOneTransaction(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		former := f.acquire("a", 0)
		f.acquire("a", 0)
		err := f.Commit(f.ctx, []shard.Changes{{Lease: former, Jobs: []job.Record{newJob(0, 1)}, Audit: []shard.AuditEntry{newEntry()}}})
		equal(t, "fenced", errors.Is(err, engine.ErrFenced), true)

		entry := newEntry()
		f.ok(f.change(func(tx command.Transaction) error { return tx.Audit(f.ctx, entry) }))
		_, err = f.db.Write.ExecContext(f.ctx, `DROP TABLE cordons`)
		f.ok(err)
		err = f.change(func(tx command.Transaction) error {
			f.ok(tx.Audit(f.ctx, newEntry()))
			return tx.PutCordon(f.ctx, shard.CordonRecord{Executor: "billing"})
		})
		equal(t, "the cordon fails", err != nil, true)
		equal(t, "entries", must(f.ListAudit(f.ctx, control.AuditQuery{Limit: 10})), []shard.AuditEntry{entry})
	})
}
