package app

import (
	"context"
	"reflect"
	"slices"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/calendar"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/shard"
)

const (
	maxCalendars = 1000
	maxCordons   = 10_000
)

// Rules changes calendars and cordons.
type Rules struct {
	Rulings   *Rulings
	Requester Requester
}

// Calendars returns them all, by name.
func (r Rules) Calendars(ctx context.Context, _ struct{}) ([]spec.Calendar, error) {
	return r.Rulings.book.Calendars(ctx)
}

// SaveCalendar creates or replaces a calendar. Slots that were settled stay as they are.
func (r Rules) SaveCalendar(ctx context.Context, call control.CalendarChange) (struct{}, error) {
	doc := call.Calendar
	var faults fault.Fields
	_, err := calendar.Compile(doc)
	for _, err := range []error{job.CheckName("name", doc.Name), job.CheckText("description", doc.Description), err} {
		faults.Nest("", err)
	}
	if err := faults.Err(); err != nil {
		return struct{}{}, err
	}
	return r.change(ctx, call.Origin, func(rules *shard.Rules) error {
		if _, exists := rules.Calendars[doc.Name]; !exists && len(rules.Calendars) >= maxCalendars {
			return fault.New(fault.Conflict, "there are %d calendars, which is the most", maxCalendars)
		}
		before, err := r.calendar(ctx, doc.Name)
		if err != nil || reflect.DeepEqual(before, &doc) {
			return err
		}
		return r.Rulings.book.PutCalendar(ctx, doc, r.entry(call.Origin, "calendar.save", doc.Name, before, doc))
	})
}

// DeleteCalendar deletes a calendar that no job names.
func (r Rules) DeleteCalendar(ctx context.Context, call control.CalendarChange) (struct{}, error) {
	name := call.Calendar.Name
	return r.change(ctx, call.Origin, func(rules *shard.Rules) error {
		if _, exists := rules.Calendars[name]; !exists {
			// A slow call is repeated on another node, which finds it done.
			if outcomes, err := r.Requester.Desk.Outcomes(ctx, call.Key); err != nil || len(outcomes) > 0 {
				return err
			}
			return calendar.NotFound(name)
		}
		switch user, err := r.Rulings.book.UserOfCalendar(ctx, name); {
		case err != nil:
			return err
		case user != "":
			return fault.New(fault.Conflict, "job %q uses the calendar %q", user, name)
		}
		before, err := r.calendar(ctx, name)
		if err != nil {
			return err
		}
		return r.Rulings.book.DeleteCalendar(ctx, name, r.entry(call.Origin, "calendar.delete", name, before, nil))
	})
}

// Cordons returns them all, newest first.
func (r Rules) Cordons(ctx context.Context, _ struct{}) ([]api.Cordon, error) {
	return r.Rulings.book.Cordons(ctx)
}

// SetCordon sets or lifts a cordon. Attempts under way go on.
func (r Rules) SetCordon(ctx context.Context, call control.CordonChange) (struct{}, error) {
	if i := slices.IndexFunc([]string{call.Executor, call.Instance, call.Reason}, func(text string) bool { return !storable(text) }); i >= 0 {
		return struct{}{}, fault.New(fault.Invalid, "the %s is too long, or holds NUL", []string{"executor", "instance", "reason"}[i])
	}
	return r.change(ctx, call.Origin, func(rules *shard.Rules) error {
		switch {
		case !call.Cordoned && call.Instance != "" && rules.Cordons[shard.Cordon{Executor: call.Executor}]:
			return fault.New(fault.Conflict, "the executor %q is cordoned as a whole; lift that first", call.Executor)
		case !call.Cordoned:
			return r.Rulings.book.DeleteCordon(ctx, call.Executor, call.Instance,
				r.entry(call.Origin, "executor.uncordon", call.Executor, map[string]string{"instance": call.Instance}, nil))
		case len(rules.Cordons) >= maxCordons && !rules.Cordons[shard.Cordon{Executor: call.Executor, Instance: call.Instance}]:
			return fault.New(fault.Conflict, "there are %d cordons, which is the most; lift those of instances that are gone", maxCordons)
		}
		cordon := api.Cordon{Executor: call.Executor, Instance: call.Instance, Actor: call.Actor, Reason: call.Reason, At: r.Requester.Clock.Now()}
		return r.Rulings.book.PutCordon(ctx, cordon, r.entry(call.Origin, "executor.cordon", call.Executor, nil, cordon))
	})
}

// ReleaseFiring ends the hold that a restored database starts with.
func (r Rules) ReleaseFiring(ctx context.Context, origin control.Origin) (struct{}, error) {
	return r.change(ctx, origin, func(rules *shard.Rules) error {
		if !rules.Held {
			return nil
		}
		return r.Rulings.book.ReleaseFiring(ctx, r.entry(origin, "firing.release", "database", nil, nil))
	})
}

func (r Rules) entry(origin control.Origin, action, subject string, before, after any) api.AuditEntry {
	return newEntry(origin, action, subject, before, after, r.Requester.Clock.Now())
}

// calendar returns nil if there is none of that name.
func (r Rules) calendar(ctx context.Context, name string) (found *spec.Calendar, err error) {
	all, err := r.Rulings.book.Calendars(ctx)
	if i := slices.IndexFunc(all, func(doc spec.Calendar) bool { return doc.Name == name }); i >= 0 {
		found = &all[i]
	}
	return found, err
}

// change writes to the book, and waits until the owner of every shard has read it.
func (r Rules) change(ctx context.Context, origin control.Origin, write func(*shard.Rules) error) (struct{}, error) {
	rules, err := r.Rulings.refresh(ctx)
	if err == nil {
		err = write(rules)
	}
	if err != nil {
		return struct{}{}, err
	}
	requests := make([]shard.Request, r.Requester.Shards)
	for number := range requests {
		requests[number] = shard.Request{Shard: number, Kind: shard.Sync}
	}
	if _, err := r.Requester.askAll(ctx, origin, requests); err != nil {
		return struct{}{}, fault.New(fault.Unavailable, "the change is saved, but not every scheduler has confirmed that it obeys it")
	}
	_, err = r.Rulings.refresh(ctx)
	return struct{}{}, err
}
