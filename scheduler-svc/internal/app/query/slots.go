package query

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/schedule"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

// SlotReader reads what has become of slots.
type SlotReader interface {
	// ExecutionsBetween returns those with a scheduled time in the period, earliest first.
	ExecutionsBetween(ctx context.Context, key job.Key, from, to time.Time, limit int) ([]*execution.Execution, error)
	// GapsBetween returns those that reach into the period, earliest first.
	GapsBetween(ctx context.Context, key job.Key, from, to time.Time, limit int) ([]job.Gap, error)
}

// Slots says what became of a job's slots. It goes by what was recorded, never by what a schedule says should have happened.
type Slots struct {
	Store      SlotReader
	Jobs       JobFinder
	Zones      engine.ZoneStore
	RulesCache *engine.RulesCache
	Clock      *engine.Clock
	// Retention applies to the jobs that have none of their own.
	Retention time.Duration
}

// extraExecutions are read beyond a page's limit, because one instant can have many.
const extraExecutions = 1000

// SlotRecord is one instant of a job, with all that was recorded for it.
type SlotRecord struct {
	At time.Time
	// One of scheduled and gap is set if it is a slot.
	scheduled *execution.Execution
	gap       *job.Gap
	// onExcludedDay is set for a slot in a gap, of whatever reason, on a day that its calendar excludes.
	onExcludedDay bool
	// others are the triggers, backfills and follow-ups for that time.
	others []*execution.Execution
}

// IsSlot reports whether the schedule had a slot at the instant, and not only a trigger, a backfill or a follow-up.
func (r *SlotRecord) IsSlot() bool { return r.scheduled != nil || r.gap != nil }

// statesByProgress orders the states of the other executions. The last that any has reached is shown as the repair.
var statesByProgress = []execution.State{
	execution.Skipped, execution.Cancelled, execution.Failed,
	execution.Waiting, execution.Dispatched, execution.Stopping, execution.Running, execution.Succeeded,
}

// View returns the slot as the API shows it.
func (r *SlotRecord) View() api.Slot {
	slot := api.Slot{At: r.At}
	if r.scheduled != nil {
		slot.Outcome, slot.Execution = string(r.scheduled.State), r.scheduled.ID.String()
	} else if r.gap != nil {
		slot.Outcome = r.gap.Reason
	}
	for _, other := range r.others {
		if slices.Index(statesByProgress, other.State) > slices.Index(statesByProgress, execution.State(slot.Repair)) {
			slot.Repair = api.State(other.State)
		}
	}
	return slot
}

// Succeeded reports whether any execution for the instant has succeeded.
func (r *SlotRecord) Succeeded() bool {
	view := r.View()
	return view.Outcome == string(api.Succeeded) || view.Repair == api.Succeeded
}

// Unfinished reports whether any execution for the instant has yet to end.
func (r *SlotRecord) Unfinished() bool {
	return r.scheduled != nil && !r.scheduled.State.Finished() ||
		slices.ContainsFunc(r.others, func(e *execution.Execution) bool { return !e.State.Finished() })
}

// Excluded reports whether the job's calendar excludes the slot.
func (r *SlotRecord) Excluded() bool {
	return r.onExcludedDay || r.gap != nil && r.gap.Reason == job.GapCalendar
}

// Records returns up to about limit instants of a period, oldest first. next is where the next page starts, or zero.
func (s Slots) Records(
	ctx context.Context, record *job.Record, from, to time.Time, limit int,
) (_ []*SlotRecord, next time.Time, err error) {
	executions, err := s.Store.ExecutionsBetween(ctx, record.Key, from, to, limit+extraExecutions)
	if err != nil {
		return nil, next, fmt.Errorf("read executions: %w", err)
	}
	byTime := map[int64]*SlotRecord{}
	at := func(t time.Time) *SlotRecord {
		if byTime[t.UnixMicro()] == nil {
			byTime[t.UnixMicro()] = &SlotRecord{At: t}
		}
		return byTime[t.UnixMicro()]
	}
	for _, e := range executions {
		if a := at(e.ScheduledAt); e.Cause == execution.Scheduled {
			a.scheduled = e
		} else {
			a.others = append(a.others, e)
		}
	}
	if last := len(executions) - 1; len(executions) == limit+extraExecutions {
		// The last instant may have more executions than were read.
		to = slices.MaxFunc([]time.Time{executions[last].ScheduledAt.Add(-time.Microsecond), from}, time.Time.Compare)
		next = to.Add(time.Microsecond)
	}
	if err := s.eachGapSlot(ctx, record, from, to, limit+1, func(slot time.Time, gap *job.Gap, onExcludedDay bool) {
		at(slot).gap = gap
		at(slot).onExcludedDay = onExcludedDay
	}); err != nil {
		return nil, next, err
	}
	all := slices.SortedFunc(maps.Values(byTime), func(a, b *SlotRecord) int { return a.At.Compare(b.At) })
	all = slices.DeleteFunc(all, func(a *SlotRecord) bool { return a.At.After(to) })
	if len(all) > limit {
		return all[:limit], all[limit].At, nil
	}
	return all, next, nil
}

// eachGapSlot visits the first limit slots of a period that lie in gaps, including the open gap of a job that is paused.
func (s Slots) eachGapSlot(
	ctx context.Context, record *job.Record, from, to time.Time, limit int, visit func(_ time.Time, _ *job.Gap, onExcludedDay bool),
) error {
	gaps, err := s.Store.GapsBetween(ctx, record.Key, from, to, limit+1)
	if err != nil {
		return fmt.Errorf("read gaps: %w", err)
	}
	if open, ok := record.OpenGap(s.Clock.Now(), s.RulesCache.Zones()); ok {
		gaps = append(gaps, open)
	}
	if len(gaps) == 0 {
		return nil
	}
	versions, err := ReadVersions(ctx, s.Jobs, record)
	for i := range gaps {
		doc := versions.at(gaps[i].First).Job().Schedule
		inForce, err := s.scheduleOfGap(ctx, doc, gaps[i])
		if err != nil {
			return err
		}
		days, slots := s.RulesCache.Calendars()[doc.Calendar], job.SlotsOf(gaps[i], inForce, from, to, limit)
		for _, slot := range slots {
			visit(slot, &gaps[i], days != nil && days.Excludes(slot.In(inForce.Zone())))
		}
		limit -= len(slots)
	}
	return err
}

// scheduleOfGap compiles doc with the newest zone data under which the gap's ends are slots. Other
// data would list the same local time at a second instant, which a backfill would run too.
func (s Slots) scheduleOfGap(ctx context.Context, doc spec.Schedule, gap job.Gap) (schedule.Schedule, error) {
	compile := func(zones *tzdb.Data) (schedule.Schedule, bool) {
		// A fixed rate can be counted from any of its slots, and the job may since have been deleted and created again.
		compiled, _ := schedule.Compile(doc, gap.First, zones) // A corrupt one has no slots.
		if compiled.Kind() != schedule.Cron || gap.Slots == 1 {
			return compiled, true
		}
		return compiled, compiled.IsSlot(gap.First, time.Time{}) && compiled.IsSlot(gap.Last, time.Time{})
	}
	present, fits := compile(s.RulesCache.Zones())
	if fits {
		return present, nil
	}
	releases, err := s.Zones.ZoneReleases(ctx)
	if err != nil {
		return present, fmt.Errorf("read former zone data: %w", err)
	}
	for _, release := range releases {
		zones, err := s.RulesCache.ZoneRelease(ctx, release.Release)
		if err != nil {
			return present, err
		}
		if former, fits := compile(zones); fits {
			return former, nil
		}
	}
	return present, nil
}

// List returns what became of each slot of a period.
func (s Slots) List(ctx context.Context, query control.Period) (control.Grouped[api.Slots], error) {
	var none control.Grouped[api.Slots]
	record, err := FindJob(ctx, s.Jobs.JobsIncludingDeleted, query.Job)
	if err != nil {
		return none, err
	}
	to := cmp.Or(query.To, s.Clock.Now())
	if query.To.Before(query.From) && !query.To.IsZero() {
		return none, fault.New(fault.Invalid, "slots-period-reversed", "to: it is before from")
	}
	limit := min(max(cmp.Or(query.Limit, control.DefaultPageSize), 1), control.MaxPageSize)
	records, next, err := s.Records(ctx, record, query.From, to, limit)
	slots := api.Slots{Slots: []api.Slot{}, Next: next}
	for _, a := range records {
		if a.IsSlot() {
			slots.Slots = append(slots.Slots, a.View())
		}
	}
	return control.Grouped[api.Slots]{Group: record.Group, Answer: slots}, err
}
