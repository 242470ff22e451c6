package sqlstore

import (
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/domain/text"
)

func TestAJobThatHasHadItsLastSlotNeedsNoExecutor(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		once := func(second int) spec.Schedule { return spec.Schedule{At: at(second).Format(time.RFC3339)} }
		running, failed := scheduledJob(0, 1, "running", once(1)), scheduledJob(0, 6, "failed", once(1))
		f.write(shard.Changes{Lease: f.acquire("a", 0), Executions: created(newExecution(running, 0, 1, execution.Running)), Jobs: []job.Record{
			running, scheduledJob(0, 2, "fired", once(1)), scheduledJob(0, 3, "ahead", once(hour)), scheduledJob(0, 4, "by-hand", spec.Schedule{}),
			scheduledJob(0, 5, "ended", spec.Schedule{Every: "1s", End: at(5).Format(time.RFC3339)}),
			failed,
		}, Troubles: []shard.TroubleRecord{{ID: 1, Job: failed.Key, Kind: job.TroubleFailed, Since: at(1)}}})
		groups := func(withTroubled bool) (names []string) {
			for _, demand := range must(f.Demand(f.ctx, withTroubled)) {
				names = append(names, demand.Group)
			}
			return names
		}
		equal(t, "groups in need", groups(false), []string{"ahead", "by-hand", "running"})
		equal(t, "with those that have a trouble", groups(true), []string{"ahead", "by-hand", "failed", "running"})
	})
}

func TestATroubleKeepsItsCodeUntilAnEarlierReleaseChangesItsDetail(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		coded := text.Coded{Code: "trouble-skipped", Args: []text.Message{text.Plain("账单")}}
		trouble := shard.TroubleRecord{ID: 1, Kind: job.TroubleMissed, Since: at(1), Count: 1, Detail: "skipped: 账单", Coded: coded}
		f.write(shard.Changes{Lease: f.acquire("a", 0), Troubles: []shard.TroubleRecord{trouble}})
		equal(t, "troubles", must(f.Troubles(f.ctx, epoch, 10)), []shard.TroubleRecord{trouble})

		must(f.db.Write.ExecContext(f.ctx, `UPDATE troubles SET detail = 'another'`))
		trouble.Detail, trouble.Coded = "another", text.Coded{}
		equal(t, "troubles afterwards", must(f.Troubles(f.ctx, epoch, 10)), []shard.TroubleRecord{trouble})
	})
}
