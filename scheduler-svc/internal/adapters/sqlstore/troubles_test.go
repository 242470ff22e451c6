package sqlstore

import (
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

func TestAJobThatHasHadItsLastSlotNeedsNoExecutor(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		once := func(second int) spec.Schedule { return spec.Schedule{At: at(second).Format(time.RFC3339)} }
		running, failed := scheduledJob(0, 1, "running", once(1)), scheduledJob(0, 6, "failed", once(1))
		f.write(shard.Changes{Lease: f.acquire("a", 0), Executions: created(newExecution(running, 0, 1, api.Running)), Jobs: []job.Record{
			running, scheduledJob(0, 2, "fired", once(1)), scheduledJob(0, 3, "ahead", once(hour)), scheduledJob(0, 4, "by-hand", spec.Schedule{}),
			scheduledJob(0, 5, "ended", spec.Schedule{Every: "1s", End: at(5).Format(time.RFC3339)}),
			failed,
		}, Troubles: []shard.Trouble{{ID: 1, Job: failed.Key, Kind: api.TroubleFailed, Since: at(1)}}})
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
