package job

import (
	"bytes"
	"encoding/json"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/calendar"
	"github.com/hotaru/hotaru/shared/domain/document"
	"github.com/hotaru/hotaru/shared/domain/schedule"
)

// Two schedules are compared this far ahead, or for this many slots.
const (
	planHorizon = 35 * 24 * time.Hour
	planSlots   = 500
	slotsShown  = 5
)

// Plan returns what saving doc, which is valid and unmasked, would do. stored is nil for a new job. proposed has
// the calendars as they would be after the change. An unchanged calendar must be the same pointer in both sets.
func Plan(stored *Record, doc spec.Job, calendars, proposed calendar.Set, now time.Time, zones schedule.Zones) api.PlannedJob {
	planned, created := api.PlannedJob{Saved: api.Saved{ID: doc.ID, Outcome: api.Created}}, now
	var old spec.Job
	before := &Definition{}
	if stored != nil {
		var def *Definition
		old, def, _ = stored.Read(zones)
		if def != nil {
			before = def
		}
		doc.StartPaused = false
		planned.Outcome, planned.Version, created = api.Updated, stored.Version, stored.CreatedAt
		planned.Differences = Differences(old, doc)
		if len(planned.Differences) == 0 && def != nil {
			planned.Outcome = api.Unchanged
		}
	}
	was, will := calendars[before.Calendar], proposed[doc.Schedule.Calendar]
	if after, err := Compile(doc, created, zones); err == nil && (old.Schedule != doc.Schedule || was != will) {
		planned.Lost, planned.Gained = compareSlots(timetable{before.Schedule, was}, timetable{after.Schedule, will}, now)
		first := planned.Gained.First
		if stored != nil && len(first) > 0 && wasOnlySlotOfDay(before.Schedule, stored.Cursor.Last, first[0].In(after.Schedule.Zone())) {
			planned.SecondRun = first[0]
		}
	}
	return planned
}

// Differences returns the fields in which two documents differ, by path, with secrets masked.
func Differences(before, after spec.Job) []api.Difference {
	found := document.Differences(flatten(before), flatten(after))
	secrets := slices.Concat(before.SecretParams, after.SecretParams)
	was, is := flatten(Masked(before, secrets...)), flatten(Masked(after, secrets...))
	for i, d := range found {
		found[i].Before, found[i].After = was[d.Path], is[d.Path]
	}
	return found
}

func flatten(doc spec.Job) document.Flat {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)          // People read these.
	_ = encoder.Encode(WithDefaults(doc)) // One that JSON cannot hold has no fields.
	return document.Flatten(encoded.Bytes())
}

type timetable struct {
	schedule schedule.Schedule
	days     *calendar.Calendar
}

func compareSlots(before, after timetable, now time.Time) (lost, gained api.SlotChange) {
	next := func(of timetable, slot time.Time) time.Time {
		slot = of.days.FirstFrom(of.schedule, of.schedule.Next(slot))
		if slot.IsZero() {
			return now.AddDate(10_000, 0, 0)
		}
		return slot
	}
	note := func(change *api.SlotChange, slot time.Time) {
		change.Count++
		if change.Count <= slotsShown {
			change.First = append(change.First, slot)
		}
	}
	old, current, until := next(before, now), next(after, now), now.Add(planHorizon)
	for steps := 1; !old.After(until) || !current.After(until); steps++ {
		slot := slices.MinFunc([]time.Time{old, current}, time.Time.Compare)
		switch {
		case current.After(slot):
			note(&lost, slot)
		case old.After(slot):
			note(&gained, slot)
		}
		if old.Equal(slot) {
			old = next(before, slot)
		}
		if current.Equal(slot) {
			current = next(after, slot)
		}
		if steps == planSlots {
			until = slot
		}
	}
	for _, change := range []*api.SlotChange{&lost, &gained} {
		if change.Count > 0 {
			change.Until = until
		}
	}
	return lost, gained
}

// wasOnlySlotOfDay reports whether last was the only slot of s on the day of local.
func wasOnlySlotOfDay(s schedule.Schedule, last, local time.Time) bool {
	midnight := time.Date(local.Year(), local.Month(), local.Day(), 0, 0, 0, 0, local.Location())
	count, only := s.Span(s.Next(midnight.Add(-1)), midnight.AddDate(0, 0, 1).Add(-1))
	return count == 1 && only.Equal(last)
}
