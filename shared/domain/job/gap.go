package job

import (
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/schedule"
	"github.com/hotaru/hotaru/shared/domain/text"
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
	Job         Key
	First, Last time.Time
	Slots       int64
	Reason      string
	// Actor is who paused the job.
	Actor string
	// Detail is the reason for a pause, the name of a calendar, or what SetAwaited wrote.
	Detail string
	// Awaited is the execution that the slots of a misfire waited to learn about, or zero.
	Awaited ident.Execution
}

// SetAwaited records that the slots were missed while it was not known whether an execution was still at work.
func (g *Gap) SetAwaited(id ident.Execution) {
	g.Awaited = id
	g.Detail = g.DetailMessage().Text
}

// DetailMessage returns Detail with its code, if it has one.
func (g *Gap) DetailMessage() text.Message {
	if g.Awaited == 0 {
		return text.Plain(g.Detail)
	}
	return text.New("gap-awaited-execution", "it was not known whether execution %s was still running", g.Awaited)
}

// View returns the gap as the API shows it.
func (g *Gap) View() api.Gap {
	return api.Gap{
		First: g.First, Last: g.Last, Slots: g.Slots, Reason: g.Reason, Actor: g.Actor,
		Detail: g.Detail, Coded: g.DetailMessage().Coded.View(),
	}
}

// PendingGap returns the gap that the slots from the cursor up to and including
// until would make, because of the job's pause or else as a misfire. It reports
// false if there is no such slot.
func (r *Record) PendingGap(def *Definition, until time.Time) (Gap, bool) {
	first := r.Cursor.Next
	if first.IsZero() || first.After(until) {
		return Gap{}, false
	}
	gap := Gap{Job: r.Key, First: first, Last: first, Slots: 1, Reason: GapMisfire}
	if count, last := def.Schedule.Span(first, until); count > 0 {
		gap.Slots, gap.Last = count, last
	}
	if r.Pause != nil {
		gap.Reason, gap.Actor, gap.Detail = GapPaused, r.Pause.Actor, r.Pause.Reason
	}
	return gap, true
}

// OpenGap returns the gap of a current pause, which is stored only when the pause ends. It leaves out the slots
// after the pause's expiry, even if the job's owner has not yet ended the pause.
func (r *Record) OpenGap(now time.Time, zones schedule.Zones) (Gap, bool) {
	if r.Pause == nil {
		return Gap{}, false
	}
	_, def, _ := r.Read(zones)
	if def == nil {
		return Gap{}, false
	}
	if until := r.Pause.Until; !until.IsZero() && !until.After(now) {
		now = until.Add(-1)
	}
	return r.PendingGap(def, now)
}

// SlotsOf returns up to limit of a gap's slots between from and to. s is the schedule that the job had during the gap.
func SlotsOf(gap Gap, s schedule.Schedule, from, to time.Time, limit int) (slots []time.Time) {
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
