package command

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/query"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/auditlog"
	"github.com/hotaru/hotaru/shared/domain/calendar"
	"github.com/hotaru/hotaru/shared/domain/expected"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

const maxCalendars = 1000

// SaveCalendar creates or replaces a calendar. Slots that are already decided stay as they are.
func (r Rules) SaveCalendar(ctx context.Context, call control.CalendarChange) (spec.Calendar, error) {
	doc := call.Calendar
	if _, err := checkCalendar(doc); err != nil {
		return spec.Calendar{}, err
	}
	write := writeCalendars(call.Origin, []spec.Calendar{doc}, r.Requester.Clock.Now())
	decision, _, err := r.commit(ctx, call.Origin, multiShardChange{write: write})
	if err != nil {
		return spec.Calendar{}, err
	}
	if len(decision.Calendars) != 1 {
		return spec.Calendar{}, keyReusedError()
	}
	doc.Version, doc.ExpectedVersion = decision.Calendars[0].Version, 0
	return doc, r.awaitOwners(ctx, call.Origin)
}

func checkCalendar(doc spec.Calendar) (*calendar.Calendar, error) {
	var faults fault.Fields
	faults.Nest("", job.CheckName("name", doc.Name))
	faults.Nest("", job.CheckText("description", doc.Description))
	faults.Nest("", expected.Check("expectedVersion", doc.ExpectedVersion))
	compiled, err := calendar.Compile(doc)
	faults.Nest("", err)
	return compiled, faults.Err()
}

// compareCalendar returns what saving doc would do to the stored calendar, which may be nil.
func compareCalendar(doc spec.Calendar, stored *spec.Calendar) (job.SaveOutcome, error) {
	if stored == nil {
		return job.Created, expected.Version(expected.Calendar, doc.Name, doc.ExpectedVersion, 0)
	}
	if err := expected.Version(expected.Calendar, doc.Name, doc.ExpectedVersion, stored.Version); err != nil {
		return "", err
	}
	same := doc.Description == stored.Description && slices.Equal(doc.Weekend, stored.Weekend) &&
		slices.Equal(doc.Excluded, stored.Excluded) && slices.Equal(doc.Working, stored.Working)
	if same {
		return job.Unchanged, nil
	}
	return job.Updated, nil
}

// writeCalendars returns the part of a change that saves calendars. Each gets the version
// of the rules as its own, so a calendar that is deleted and made again repeats none.
func writeCalendars(origin control.Origin, docs []spec.Calendar, now time.Time) func(context.Context, Transaction) (Decision, error) {
	return func(ctx context.Context, tx Transaction) (decision Decision, err error) {
		version, err := tx.LockRules(ctx)
		if err != nil {
			return Decision{}, err
		}
		for i, doc := range docs {
			own := origin
			own.Key = fmt.Sprint(origin.Key, "/calendar/", i) // It is the id of the audit entry.
			saved, err := writeCalendar(ctx, tx, own, doc, version, now)
			if err != nil {
				return decisionOf(err)
			}
			decision.Calendars = append(decision.Calendars, saved)
		}
		count, err := tx.CountCalendars(ctx)
		if err == nil && count > maxCalendars {
			return decisionOf(fault.New(fault.Conflict, "calendars-limit", "there are %d calendars, which is the most", maxCalendars))
		}
		return decision, err
	}
}

func writeCalendar(
	ctx context.Context, tx Transaction, origin control.Origin, doc spec.Calendar, version int64, now time.Time,
) (SavedCalendar, error) {
	stored, err := tx.Calendar(ctx, doc.Name)
	if err != nil {
		return SavedCalendar{}, err
	}
	outcome, err := compareCalendar(doc, stored)
	if err != nil {
		return SavedCalendar{}, err
	}
	if outcome == job.Unchanged {
		return SavedCalendar{Name: doc.Name, Outcome: outcome, Version: stored.Version}, nil
	}
	doc.Version, doc.ExpectedVersion = version, 0
	if err := tx.PutCalendar(ctx, doc); err != nil {
		return SavedCalendar{}, err
	}
	entry := newAuditEntry(origin, auditlog.SaveCalendar, doc.Name, stored, doc, now)
	return SavedCalendar{Name: doc.Name, Outcome: outcome, Version: version}, tx.Audit(ctx, entry)
}

// DeleteCalendar deletes a calendar that no job names. It is reserved on every shard first,
// so each job that names it has either been committed by then or waits, and is refused.
func (r Rules) DeleteCalendar(ctx context.Context, call control.CalendarChange) (struct{}, error) {
	name := call.Calendar.Name
	if name == "" || !query.IsStorable(name) {
		return struct{}{}, calendar.NotFound(name)
	}
	parts := multiShardChange{
		check: func(ctx context.Context) error { return r.checkUnused(ctx, name) },
		write: func(ctx context.Context, tx Transaction) (Decision, error) {
			return decisionOf(r.deleteCalendar(ctx, tx, call.Origin, name))
		},
	}
	for number := range r.Requester.Shards {
		reservation := &shard.Reservation{DeletesCalendar: name}
		parts.prepares = append(parts.prepares, shard.Request{Shard: number, Kind: shard.Prepare, Reservation: reservation})
		parts.finishes = append(parts.finishes, shard.Request{Shard: number, Kind: shard.ReleaseReservation})
	}
	if _, _, err := r.commit(ctx, call.Origin, parts); err != nil {
		return struct{}{}, err
	}
	_, err := r.RulesCache.Refresh(ctx)
	return struct{}{}, err
}

func (r Rules) checkUnused(ctx context.Context, name string) error {
	user, err := r.Calendars.JobUsingCalendar(ctx, name)
	if err == nil && user != "" {
		return fault.New(fault.Conflict, "calendar-in-use", "job %q uses the calendar %q", user, name)
	}
	return err
}

func (r Rules) deleteCalendar(ctx context.Context, tx Transaction, origin control.Origin, name string) error {
	if _, err := tx.LockRules(ctx); err != nil {
		return err
	}
	stored, err := tx.Calendar(ctx, name)
	if err != nil {
		return err
	}
	if stored == nil {
		return calendar.NotFound(name)
	}
	if err := tx.DeleteCalendar(ctx, name); err != nil {
		return err
	}
	return tx.Audit(ctx, r.auditEntry(origin, auditlog.DeleteCalendar, name, stored, nil))
}
