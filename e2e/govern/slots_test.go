package govern_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/database"
)

func TestSlotsDueAreExecutionsAndSlotsInGapsAcrossEditsAndPauses(t *testing.T) {
	harness.OnBothStores(t, func(t *testing.T, store database.Config) {
		h, _ := harness.Serve(t, store)
		h.StartRecorder("a")
		admin := logIn(t, h, "admin", h.Password)
		// edit returns when the schedule, of every so many seconds, came into force.
		edit := func(seconds int) time.Time {
			admin.pipe(fmt.Sprintf(`{id: tick, executor: recorder, handler: work, overlap: {policy: allow}, schedule: {cron: "*/%d * * * * *", zone: UTC}}`, seconds), "apply", "-f", "-").expect(ok)
			return read[api.Job](admin, "jobs", "show", "tick").Status.UpdatedAt
		}
		created := edit(1)
		admin.awaitSlots("tick", created, 2, "succeeded")
		slowed := edit(2)
		admin.awaitSlots("tick", slowed, 1, "succeeded")

		admin.run("jobs", "pause", "tick", "--reason", "migration").expect(ok)
		admin.awaitSlots("tick", slowed, 1, "paused")
		quickened := edit(1)
		paused := timesOf(admin.awaitSlots("tick", quickened, 2, "paused"), "paused")[0]
		admin.run("jobs", "resume", "tick").expect(ok)

		admin.run("jobs", "pause", "tick", "--for", "4s").expect(ok, " until ")
		after := admin.awaitSlots("tick", time.Now(), 1, "succeeded")
		end := after[slices.IndexFunc(after, func(slot api.Slot) bool { return slot.Outcome == "succeeded" })].At

		var due []string
		for at := created.Truncate(time.Second).Add(time.Second); !at.After(end); at = at.Add(time.Second) {
			if slow := at.After(slowed) && !at.After(quickened); !slow || at.Second()%2 == 0 {
				due = append(due, stamp(at))
			}
		}
		equal(t, "slots", timesOf(read[[]api.Slot](admin, "slots", "tick", "--from", stamp(created), "--to", stamp(end)), ""), due)

		executions := slices.DeleteFunc(read[[]api.Execution](admin, "executions", "--job", "tick", "--limit=0"), func(e api.Execution) bool { return e.ScheduledAt.After(end) })
		inGaps := 0
		for _, gap := range read[[]api.Gap](admin, "jobs", "gaps", "tick", "--limit=0") {
			if !gap.First.After(end) {
				inGaps += int(gap.Slots)
			}
		}
		if len(executions)+inGaps != len(due) {
			t.Errorf("%d slots were due, but there are %d executions and %d slots in gaps", len(due), len(executions), inGaps)
		}
		admin.run("why", "tick", "--at", paused).expect(ok, "paused by user:admin (migration)")
		admin.run("why", "tick", "--at", stamp(end.Add(-time.Second/2))).expect(ok, "not-scheduled")
		admin.expectAudited("user:admin job.pause tick migration", "user:admin job.resume tick", "user:admin job.pause tick", "hotaru job.resume tick the pause has expired")
	})
}
