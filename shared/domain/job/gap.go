package job

import (
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/schedule"
)

// The reasons for a gap.
const (
	GapPaused   = "paused"
	GapMisfire  = "misfire"
	GapCalendar = "calendar"
	// GapRestored is for slots that may have run between a backup and its restore.
	GapRestored = "restored"
	// GapDeleted is for a slot that was waiting out its spread when its job was deleted.
	GapDeleted = "deleted"
	GapCorrupt = "corrupt"
)

// Gap is a run of one job's slots that led to no execution.
type Gap struct {
	Job Key
	api.Gap
}

// PendingGap returns the gap that the slots from the cursor up to and including
// until would make, because of the job's pause or else as a misfire. It reports
// false if there is no such slot.
func (r *Record) PendingGap(def *Definition, until time.Time) (Gap, bool) {
	first := r.Cursor.Next
	if first.IsZero() || first.After(until) {
		return Gap{}, false
	}
	gap := api.Gap{First: first, Last: first, Slots: 1, Reason: GapMisfire}
	if count, last := def.Schedule.Span(first, until); count > 0 {
		gap.Slots, gap.Last = count, last
	}
	if r.Pause != nil {
		gap.Reason, gap.Actor, gap.Detail = GapPaused, r.Pause.Actor, r.Pause.Reason
	}
	return Gap{Job: r.Key, Gap: gap}, true
}

// OpenGap returns the gap of a current pause, which is stored only when the pause ends. It leaves out the slots
// after the pause's expiry, even if the job's owner has not yet ended the pause.
func (r *Record) OpenGap(now time.Time, zones schedule.Zones) (api.Gap, bool) {
	if r.Pause == nil {
		return api.Gap{}, false
	}
	_, def, _ := r.Read(zones)
	if def == nil {
		return api.Gap{}, false
	}
	if until := r.Pause.Until; !until.IsZero() && !until.After(now) {
		now = until.Add(-1)
	}
	gap, ok := r.PendingGap(def, now)
	return gap.Gap, ok
}

// SlotsOf returns up to limit of a gap's slots between from and to. s is the schedule that the job had during the gap.
func SlotsOf(gap api.Gap, s schedule.Schedule, from, to time.Time, limit int) (slots []time.Time) {
	slot := gap.First
	if slot.Before(from) {
		slot = s.Next(from.Add(-1))
		if gap.Slots == 1 {
			return nil
		}
	}
	for ; !slot.IsZero() && !slot.After(gap.Last) && !slot.After(to) && len(slots) < limit; slot = s.Next(slot) {
		slots = append(slots, slot)
	}
	return slots
}
