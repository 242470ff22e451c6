package app

import (
	"context"
	"slices"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/calendar"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

// Calendars reads and changes calendars. Any group's jobs may name one, so only an admin of all may change it.
type Calendars struct {
	Keeper CalendarKeeper
	Zones  *Zones
}

// List returns a page of the calendars, by name.
func (c Calendars) List(ctx context.Context, caller Caller, paging control.Paging) (api.Page[spec.Calendar], error) {
	if err := caller.requireReader(ctx, "calendar.read"); err != nil {
		return api.Page[spec.Calendar]{}, err
	}
	all, err := c.Keeper.Calendars(ctx)
	return PageByName(all, paging, func(doc spec.Calendar) string { return doc.Name }), err
}

// Get returns a calendar.
func (c Calendars) Get(ctx context.Context, caller Caller, name string) (spec.Calendar, error) {
	if err := caller.requireReader(ctx, "calendar.read"); err != nil {
		return spec.Calendar{}, err
	}
	all, err := c.Keeper.Calendars(ctx)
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
func (c Calendars) Put(ctx context.Context, caller Caller, name string, doc spec.Calendar, reason string) (_ spec.Calendar, err error) {
	defer caller.Audit(ctx, &Act{Action: "calendar.save", Subject: name, Reason: reason}, &err)
	if err := caller.administer("calendars"); err != nil {
		return spec.Calendar{}, err
	}
	if doc.Name != "" && doc.Name != name {
		var faults fault.Fields
		faults.Add("name", "%.64q is not the name in the path, %.64q", doc.Name, name)
		return spec.Calendar{}, faults.Err()
	}
	doc.Name = name
	return c.Keeper.SaveCalendar(ctx, control.CalendarChange{Origin: caller.origin(reason), Calendar: doc})
}

// Delete deletes a calendar that no job names.
func (c Calendars) Delete(ctx context.Context, caller Caller, name, reason string) (err error) {
	defer caller.Audit(ctx, &Act{Action: "calendar.delete", Subject: name, Reason: reason}, &err)
	if err := caller.administer("calendars"); err != nil {
		return err
	}
	return c.Keeper.DeleteCalendar(ctx, control.CalendarChange{Origin: caller.origin(reason), Calendar: spec.Calendar{Name: name}})
}
