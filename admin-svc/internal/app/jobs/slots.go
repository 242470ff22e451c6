package jobs

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/calendar"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/schedule"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

// SlotAhead is the outcome of a slot that has not come yet.
const SlotAhead = "ahead"

// Why says what became of the instant period.From. It also answers for a deleted job.
func (s Service) Why(ctx context.Context, caller identity.Caller, period control.Period) (api.Why, error) {
	found, err := control.Call(ctx, s.Scheduler, control.ExplainSlot, period)
	return answerIfReadable(ctx, caller, period.Job, found, err)
}

// Slots says what became of each slot of a period in the past. It also answers for a deleted job.
func (s Service) Slots(ctx context.Context, caller identity.Caller, period control.Period) (api.Slots, error) {
	found, err := control.Call(ctx, s.Scheduler, control.ListSlots, period)
	return answerIfReadable(ctx, caller, period.Job, found, err)
}

// answerIfReadable checks the permission after the call, since only the answer has the group of a deleted job.
func answerIfReadable[T any](
	ctx context.Context, caller identity.Caller, id string, found control.Grouped[T], callErr error,
) (none T, err error) {
	action := readAction(id)
	defer caller.AuditRefusal(ctx, action, &err)
	if callErr != nil {
		return none, callErr
	}
	action.Group = found.Group
	if !caller.May(identity.Read, found.Group) {
		return none, caller.Forbidden(identity.Read, identity.SubjectJob(id))
	}
	return found.Answer, nil
}

// GetEvenIfDeleted is Get, except that for a deleted job whose history is still kept it returns the id alone. See IsDeleted.
func (s Service) GetEvenIfDeleted(ctx context.Context, caller identity.Caller, id string, now time.Time) (api.Job, error) {
	found, err := s.Get(ctx, caller, id)
	if fault.Is(err, fault.NotFound) {
		found.ID = id
		_, err = s.Why(ctx, caller, control.Period{Job: id, From: now})
	}
	return found, err
}

// IsDeleted reports whether a job from GetEvenIfDeleted has been deleted.
func IsDeleted(found api.Job) bool { return found.Status.Version == 0 }

// SlotExplanation says what became of a slot, or that it is ahead.
type SlotExplanation struct {
	api.Why
	// Missed is set if the job still exists, the slot has come, and nothing has run for it.
	Missed bool
}

// ExplainSlot is Why for an instant that may also be in the future.
func (s Service) ExplainSlot(ctx context.Context, caller identity.Caller, of api.Job, at, now time.Time) (SlotExplanation, error) {
	why, err := s.Why(ctx, caller, control.Period{Job: of.ID, From: at})
	missed := why.Execution == "" && why.Outcome != api.NotScheduled && !IsDeleted(of)
	if at.After(now) && scheduleOf(of, s.Calendars.ZoneData()).IsSlot(at, of.Status.NextSlot) {
		why.Outcome = SlotAhead
	}
	return SlotExplanation{Why: why, Missed: missed}, err
}

// scheduleOf returns a schedule with no slots for a corrupt or deleted job, which still has a past to show.
func scheduleOf(of api.Job, zones *tzdb.Data) schedule.Schedule {
	compiled, _ := schedule.Compile(of.Schedule, of.Status.CreatedAt, zones)
	return compiled
}

// ProjectSlots returns a job's slots from one instant up to but not including another: first those that have come, with
// their outcomes, then those ahead. It returns at most control.MaxPageSize. If there are more, Next is the first left out.
func (s Service) ProjectSlots(
	ctx context.Context, caller identity.Caller, of api.Job, from, to, now time.Time,
) (found api.Slots, err error) {
	if from.Before(now) {
		found, err = s.Slots(ctx, caller, control.Period{Job: of.ID, From: from, To: to.Add(-time.Microsecond), Limit: control.MaxPageSize})
		if err != nil || !found.Next.IsZero() {
			return found, err
		}
	}
	var days *calendar.Calendar
	if name := of.Schedule.Calendar; name != "" {
		doc, err := s.Calendars.Get(ctx, caller, name)
		if err != nil && !fault.Is(err, fault.NotFound) {
			return api.Slots{}, err
		}
		days, _ = calendar.Compile(doc) // A calendar that is gone excludes no day.
	}
	compiled := scheduleOf(of, s.Calendars.ZoneData())
	next := of.Status.NextSlot
	if compiled.Kind() != schedule.Delay {
		// The slots of a paused job are included, since it may be resumed before them.
		after := []time.Time{from.Add(-1), now}
		if len(found.Slots) > 0 {
			after = append(after, found.Slots[len(found.Slots)-1].At)
		}
		next = days.FirstFrom(compiled, compiled.Next(slices.MaxFunc(after, time.Time.Compare)))
	}
	for !next.IsZero() && !next.Before(from) && next.Before(to) {
		if len(found.Slots) == control.MaxPageSize {
			found.Next = next
			break
		}
		found.Slots = append(found.Slots, api.Slot{At: next, Outcome: SlotAhead})
		if compiled.Kind() == schedule.Delay {
			break // The slot after depends on when this one's execution ends.
		}
		next = days.FirstFrom(compiled, compiled.Next(next))
	}
	return found, nil
}

// EstimateSlots returns about how many slots a job has from one instant up to another. A fixed rate or delay counts
// as if the job ran throughout, so that the estimate for a new job's short first day holds for its second too.
func EstimateSlots(of api.Job, from, to time.Time, zones *tzdb.Data) int64 {
	if interval, _ := cmp.Or(of.Schedule.Every, of.Schedule.Delay).Parse(); interval > 0 {
		return int64(to.Sub(from) / interval)
	}
	compiled := scheduleOf(of, zones)
	first := compiled.Next(from.Add(-1))
	if first.IsZero() || !first.Before(to) {
		return 0
	}
	count, _ := compiled.Span(first, to.Add(-1))
	return count
}
