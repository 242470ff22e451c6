package jobs

import (
	"testing"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

func TestSlotsAheadAreProjectedUpToAPage(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	from, to := now.Add(time.Hour), now.Add(2*time.Hour)
	service := Service{Calendars: Calendars{ZoneData: tzdb.BuiltIn}}
	for doc, want := range map[spec.Schedule]struct {
		slots int
		next  time.Time
	}{
		{}:                                  {},
		{Cron: "*/15 * * * *", Zone: "UTC"}: {slots: 4},
		{Delay: "1m"}:                       {slots: 1},
		{Every: "1s"}:                       {slots: 1000, next: from.Add(1000 * time.Second)},
	} {
		subject := api.Job{Job: spec.Job{Schedule: doc}, Status: api.JobStatus{CreatedAt: now, NextSlot: from}}
		got, err := service.ProjectSlots(t.Context(), identity.Caller{}, subject, from, to, now)
		if err != nil || len(got.Slots) != want.slots || !got.Next.Equal(want.next) {
			t.Fatalf("%+v: %d slots, then %s: %v", doc, len(got.Slots), got.Next, err)
		}
		if want.slots > 0 && (!got.Slots[0].At.Equal(from) || got.Slots[0].Outcome != SlotAhead) {
			t.Errorf("%+v: the first is %+v", doc, got.Slots[0])
		}
	}
}
