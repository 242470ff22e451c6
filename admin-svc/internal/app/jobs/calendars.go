package jobs

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app/audit"
	"github.com/hotaru/hotaru/admin-svc/internal/app/causes"
	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/auditlog"
	"github.com/hotaru/hotaru/shared/domain/calendar"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

// The names of these use cases in the audit log.
const (
	ActionReadCalendar = "calendar.read"
	ActionPreview      = "schedule.preview"
)

// Calendars reads and changes calendars. Any group's jobs may name one, so only an admin of all may change it.
type Calendars struct {
	Scheduler control.SchedulerClient
	// ZoneData returns the time zone data in force.
	ZoneData func() *tzdb.Data
}

// List returns a page of the calendars, by name.
func (c Calendars) List(ctx context.Context, caller identity.Caller, paging control.Paging) (api.Page[spec.Calendar], error) {
	if err := caller.RequireReader(ctx, ActionReadCalendar); err != nil {
		return api.Page[spec.Calendar]{}, err
	}
	all, err := control.Call(ctx, c.Scheduler, control.ListCalendars, struct{}{})
	return control.PageByName(all, paging, func(doc spec.Calendar) string { return doc.Name }), err
}

// Get returns a calendar.
func (c Calendars) Get(ctx context.Context, caller identity.Caller, name string) (spec.Calendar, error) {
	if err := caller.RequireReader(ctx, ActionReadCalendar); err != nil {
		return spec.Calendar{}, err
	}
	all, err := control.Call(ctx, c.Scheduler, control.ListCalendars, struct{}{})
	if err != nil {
		return spec.Calendar{}, err
	}
	if i := slices.IndexFunc(all, func(doc spec.Calendar) bool { return doc.Name == name }); i >= 0 {
		return all[i], nil
	}
	return spec.Calendar{}, calendar.NotFound(name)
}

// Put creates or replaces the calendar of that name, which doc need not repeat.
// If doc has an expected version, it is a Conflict unless that is the stored one's.
func (c Calendars) Put(
	ctx context.Context, caller identity.Caller, name string, doc spec.Calendar, reason string,
) (_ spec.Calendar, err error) {
	defer caller.AuditRefusal(ctx, &audit.Action{Name: auditlog.SaveCalendar, Subject: name, Reason: reason}, &err)
	if err := caller.RequireAdmin(identity.SubjectCalendars); err != nil {
		return spec.Calendar{}, err
	}
	if doc.Name != "" && doc.Name != name {
		var faults fault.Fields
		faults.AddMessage("name", causes.NameDiffersFromPath(doc.Name, name))
		return spec.Calendar{}, faults.Err()
	}
	doc.Name = name
	return control.Call(ctx, c.Scheduler, control.SaveCalendar, control.CalendarChange{
		Origin: caller.Origin(reason), Calendar: doc,
	})
}

// Delete deletes a calendar that no job names.
func (c Calendars) Delete(ctx context.Context, caller identity.Caller, name, reason string) (err error) {
	defer caller.AuditRefusal(ctx, &audit.Action{Name: auditlog.DeleteCalendar, Subject: name, Reason: reason}, &err)
	if err := caller.RequireAdmin(identity.SubjectCalendars); err != nil {
		return err
	}
	_, err = control.Call(ctx, c.Scheduler, control.DeleteCalendar, control.CalendarChange{
		Origin: caller.Origin(reason), Calendar: spec.Calendar{Name: name},
	})
	return err
}

const defaultPreviewCount = 5

// Preview shows what a schedule would do, and saves nothing.
func (c Calendars) Preview(ctx context.Context, caller identity.Caller, request api.PreviewRequest, now time.Time) (api.Preview, error) {
	if err := caller.RequireReader(ctx, ActionPreview); err != nil {
		return api.Preview{}, err
	}
	var faults fault.Fields
	count := cmp.Or(request.Count, defaultPreviewCount)
	if count < 1 || count > api.MaxPreviewCount {
		faults.Add("count", "preview-count-out-of-range", "%d is not between 1 and %d", count, api.MaxPreviewCount)
		count = 1 // The schedule may have faults of its own to name.
	}
	if request.After.IsZero() {
		request.After = now
	}
	var days *calendar.Calendar
	if name := request.Schedule.Calendar; name != "" {
		doc, err := c.Get(ctx, caller, name)
		if err == nil {
			days, err = calendar.Compile(doc)
		} else if !fault.Is(err, fault.NotFound) {
			return api.Preview{}, err
		}
		faults.Nest("schedule.calendar", err)
	}
	preview, err := days.Preview(request.Schedule, request.After, count, c.ZoneData())
	faults.Nest("schedule", err)
	return preview, faults.Err()
}
