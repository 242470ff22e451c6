package app

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/schedule"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

// Records reads what has become of slots, and who has changed what.
type Records interface {
	// ExecutionsBetween returns those with a scheduled time in the period, earliest first.
	ExecutionsBetween(ctx context.Context, key job.Key, from, to time.Time, limit int) ([]*execution.Execution, error)
	// GapsBetween returns those that reach into the period, earliest first.
	GapsBetween(ctx context.Context, key job.Key, from, to time.Time, limit int) ([]api.Gap, error)
	ListAudit(ctx context.Context, query control.AuditQuery) ([]api.AuditEntry, error)
}

// Ledger accounts for slots from what was recorded, never from what a schedule says should have been.
type Ledger struct {
	Records   Records
	Jobs      JobReader
	Requester Requester
	Rulings   *Rulings
	// Retention is the installation's.
	Retention time.Duration
}

// account is one instant of a job, with all that was recorded for it.
type account struct {
	at time.Time
	// One of own and gap is set if it is a slot.
	own *execution.Execution
	gap *api.Gap
	// offDay is set for a slot in a gap, of whatever reason, on a day that its calendar excludes.
	offDay bool
	// others are the triggers, backfills and follow-ups for that time.
	others []*execution.Execution
}

func (a *account) isSlot() bool { return a.own != nil || a.gap != nil }

// furthest orders the states of the other executions.
var furthest = []api.State{api.Skipped, api.Cancelled, api.Failed, api.Waiting, api.Dispatched, api.Stopping, api.Running, api.Succeeded}

func (a *account) view() api.Slot {
	slot := api.Slot{At: a.at}
	if a.own != nil {
		slot.Outcome, slot.Execution = string(a.own.State), a.own.ID.String()
	} else if a.gap != nil {
		slot.Outcome = a.gap.Reason
	}
	for _, other := range a.others {
		if slices.Index(furthest, other.State) > slices.Index(furthest, slot.Repair) {
			slot.Repair = other.State
		}
	}
	return slot
}

// succeeded reports whether any execution for the instant has.
func (a *account) succeeded() bool {
	view := a.view()
	return view.Outcome == string(api.Succeeded) || view.Repair == api.Succeeded
}

func (a *account) underWay() bool {
	return a.own != nil && !a.own.State.Finished() || slices.ContainsFunc(a.others, func(e *execution.Execution) bool { return !e.State.Finished() })
}

func (a *account) excluded() bool { return a.offDay || a.gap != nil && a.gap.Reason == job.GapCalendar }

// accounts returns up to about limit instants of a period, oldest first, and where to go on from, or zero.
func (l Ledger) accounts(ctx context.Context, record *job.Record, from, to time.Time, limit int) (_ []*account, next time.Time, err error) {
	executions, err := l.Records.ExecutionsBetween(ctx, record.Key, from, to, limit+maxBackfill)
	if err != nil {
		return nil, next, fmt.Errorf("read executions: %w", err)
	}
	byTime := map[int64]*account{}
	at := func(t time.Time) *account {
		if byTime[t.UnixMicro()] == nil {
			byTime[t.UnixMicro()] = &account{at: t}
		}
		return byTime[t.UnixMicro()]
	}
	for _, e := range executions {
		if a := at(e.ScheduledAt); e.Cause == execution.Scheduled {
			a.own = e
		} else {
			a.others = append(a.others, e)
		}
	}
	if last := len(executions) - 1; len(executions) == limit+maxBackfill {
		// The last instant may have more executions than were read.
		to = slices.MaxFunc([]time.Time{executions[last].ScheduledAt.Add(-time.Microsecond), from}, time.Time.Compare)
		next = to.Add(time.Microsecond)
	}
	if err := l.eachGapSlot(ctx, record, from, to, limit+1, func(slot time.Time, gap *api.Gap, offDay bool) {
		at(slot).gap, at(slot).offDay = gap, offDay
	}); err != nil {
		return nil, next, err
	}
	all := slices.SortedFunc(maps.Values(byTime), func(a, b *account) int { return a.at.Compare(b.at) })
	all = slices.DeleteFunc(all, func(a *account) bool { return a.at.After(to) })
	if len(all) > limit {
		return all[:limit], all[limit].at, nil
	}
	return all, next, nil
}

// eachGapSlot visits the first limit slots of a period that lie in gaps, that of a lasting pause included.
func (l Ledger) eachGapSlot(ctx context.Context, record *job.Record, from, to time.Time, limit int, visit func(_ time.Time, _ *api.Gap, offDay bool)) error {
	gaps, err := l.Records.GapsBetween(ctx, record.Key, from, to, limit+1)
	if err != nil {
		return fmt.Errorf("read gaps: %w", err)
	}
	if open, ok := record.OpenGap(l.Requester.Clock.Now(), l.Rulings.Zones()); ok {
		gaps = append(gaps, open)
	}
	if len(gaps) == 0 {
		return nil
	}
	versions, err := versionsOf(ctx, l.Jobs, record)
	for i := range gaps {
		doc := versions.at(gaps[i].First).Job().Schedule
		then, err := l.scheduleOfGap(ctx, doc, gaps[i])
		if err != nil {
			return err
		}
		days, slots := l.Rulings.current.Load().Calendars[doc.Calendar], job.SlotsOf(gaps[i], then, from, to, limit)
		for _, slot := range slots {
			visit(slot, &gaps[i], days != nil && days.Excludes(slot.In(then.Zone())))
		}
		limit -= len(slots)
	}
	return err
}

// scheduleOfGap compiles doc with the newest zone data under which the gap's ends are slots. Other
// data would list the same local time at a second instant, which a backfill would run too.
func (l Ledger) scheduleOfGap(ctx context.Context, doc spec.Schedule, gap api.Gap) (schedule.Schedule, error) {
	compile := func(zones *tzdb.Data) (schedule.Schedule, bool) {
		// A fixed rate can be counted from any of its slots, and the job's creation may since have been repeated.
		s, _ := schedule.Compile(doc, gap.First, zones) // A corrupt one has no slots.
		return s, s.Kind() != schedule.Cron || gap.Slots == 1 || s.IsSlot(gap.First, time.Time{}) && s.IsSlot(gap.Last, time.Time{})
	}
	present, fits := compile(l.Rulings.Zones())
	if fits {
		return present, nil
	}
	releases, err := l.Rulings.book.ZoneReleases(ctx)
	if err != nil {
		return present, fmt.Errorf("read former zone data: %w", err)
	}
	for _, release := range releases {
		zones, err := l.Rulings.zones.get(ctx, l.Rulings.book, release.Release)
		if err != nil {
			return present, err
		}
		if former, fits := compile(zones); fits {
			return former, nil
		}
	}
	return present, nil
}

// Slots returns what became of each slot of a period.
func (l Ledger) Slots(ctx context.Context, query control.Period) (control.Grouped[api.Slots], error) {
	var none control.Grouped[api.Slots]
	record, err := findJob(ctx, l.Jobs.EvenDeleted, query.Job)
	if err != nil {
		return none, err
	}
	to := cmp.Or(query.To, l.Requester.Clock.Now())
	if query.To.Before(query.From) && !query.To.IsZero() {
		return none, fault.New(fault.Invalid, "to: it is before from")
	}
	accounts, next, err := l.accounts(ctx, record, query.From, to, min(max(cmp.Or(query.Limit, control.DefaultPageSize), 1), control.MaxPageSize))
	slots := api.Slots{Slots: []api.Slot{}, Next: next}
	for _, a := range accounts {
		if a.isSlot() {
			slots.Slots = append(slots.Slots, a.view())
		}
	}
	return control.Grouped[api.Slots]{Group: record.Group, Answer: slots}, err
}
