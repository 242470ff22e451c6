package diagnostics

import (
	"context"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/query"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

// One check reads a job's slots in pages of deadlinePage, and leaves what is beyond deadlinePages to the next.
const (
	deadlinePage  = 50
	deadlinePages = 20
)

// deadlineTracker remembers how far the deadlines of one version of a job have been checked, so that most checks need no
// query.
type deadlineTracker struct {
	version int64
	zones   *tzdb.Data
	// def is nil if the job is corrupt.
	def *job.Definition
	// versions is read only if a slot from before the latest edit may be the one to check.
	versions query.JobVersions
	// metBefore is an instant before which no slot is left to check.
	metBefore time.Time
}

func (t *Troubles) addDeadlines(ctx context.Context, found *control.Troubles, now time.Time) error {
	records, err := t.Jobs.JobsWithDeadline(ctx)
	if err != nil {
		return err
	}
	trackers := make(map[job.Key]*deadlineTracker, len(records))
	zones := t.Slots.RulesCache.Zones()
	for i := range records {
		record, tracker := &records[i], t.deadlines[records[i].Key]
		if tracker == nil || tracker.version != record.Version || tracker.zones != zones {
			tracker = &deadlineTracker{version: record.Version, zones: zones}
			_, tracker.def, _ = record.Read(zones)
		}
		trackers[record.Key] = tracker
		if err := tracker.check(ctx, t.Slots, record, found, now); err != nil {
			return err
		}
	}
	t.deadlines = trackers
	return nil
}

// check adds a trouble if any slot of the latest deadline that has passed has not succeeded.
func (d *deadlineTracker) check(ctx context.Context, slots query.Slots, record *job.Record, found *control.Troubles, now time.Time) error {
	def := d.def
	if def == nil || def.Deadline == nil {
		return nil
	}
	last, err := d.latestPassed(ctx, slots.Jobs, record, def, now)
	if last.IsZero() || last.Before(d.metBefore) {
		return err
	}
	view, due, zone := troubleOf(record, api.TroubleDeadline), def.Deadline.Of(def.Schedule, last), def.Schedule.Zone()
	if record.Cursor.Next.IsZero() && now.Sub(due) >= shard.FinishedJobTroubleTTL {
		return nil // No later deadline could end it.
	}
	d.metBefore = slices.MaxFunc([]time.Time{d.metBefore, def.Deadline.SharedFrom(def.Schedule, last), record.CreatedAt}, time.Time.Compare)
	missed, whole, err := d.firstMissed(ctx, slots, record, last)
	var cause text.Message
	switch {
	case err != nil:
		return err
	case missed != nil:
		why := missed.Explain(zone)
		cause, view.Execution = text.FromView(why.Explanation, why.Coded), why.Execution
	case !whole:
		found.Unsure = union(found.Unsure, api.TroubleDeadline)
		return nil
	case record.Pause == nil && !record.Cursor.Next.IsZero() && !last.Before(record.Cursor.Next):
		cause = text.New("deadline-slot-unrecorded",
			"There is no record that the slot %s has fired.", query.FormatInZone(record.Cursor.Next, zone))
	default:
		d.metBefore = last.Add(time.Microsecond)
		return nil
	}
	view.ID, view.Since, view.Count = "deadline:"+record.ID, due.UTC(), 1
	detail := text.Sentences(text.New("deadline-passed", "It had to succeed by %s.", query.FormatInZone(due, zone)), cause)
	view.Detail, view.Coded = detail.Text, detail.Coded.View()
	found.Items = append(found.Items, view)
	return nil
}

// latestPassed returns the latest slot whose deadline has passed, by the schedule that was in force for it.
func (d *deadlineTracker) latestPassed(
	ctx context.Context, jobs query.JobFinder, record *job.Record, def *job.Definition, now time.Time,
) (slot time.Time, err error) {
	slot = def.Deadline.LatestPassed(def.Schedule, record.UpdatedAt, now, now)
	if !slot.IsZero() || record.Version == 1 {
		d.versions = query.JobVersions{}
		return slot, nil
	}
	if d.versions.All == nil {
		kept, err := query.ReadVersions(ctx, jobs, record)
		if err != nil {
			return slot, err
		}
		d.versions = kept
	}
	for i, all := 1, d.versions.All; slot.IsZero() && i < len(all) && !all[i].SavedAt.Before(record.CreatedAt); i++ {
		until := all[i-1].SavedAt
		slot = def.Deadline.LatestPassed(d.versions.ScheduleAt(until, d.zones), all[i].SavedAt, until, now)
	}
	return slot, nil
}

// firstMissed returns the first slot up to last that has not succeeded, or nil and whether it has read them all.
func (d *deadlineTracker) firstMissed(
	ctx context.Context, slots query.Slots, record *job.Record, last time.Time,
) (_ *query.SlotRecord, whole bool, _ error) {
	for range deadlinePages {
		records, next, err := slots.Records(ctx, record, d.metBefore, last, deadlinePage)
		if err != nil {
			return nil, false, err
		}
		isMissed := func(r *query.SlotRecord) bool { return r.IsSlot() && !r.Succeeded() && !r.Excluded() }
		if i := slices.IndexFunc(records, isMissed); i >= 0 {
			d.metBefore = records[i].At
			return records[i], false, nil
		}
		if next.IsZero() {
			return nil, true, nil
		}
		d.metBefore = next
	}
	return nil, false, nil
}
