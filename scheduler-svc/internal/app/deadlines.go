package app

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

// One look reads a job's slots in pages of deadlinePage, and leaves what is beyond deadlinePages to the next.
const (
	deadlinePage  = 50
	deadlinePages = 20
)

// deadlineWatch is what looks at one version of a job remember, so that most need no query.
type deadlineWatch struct {
	version int64
	zones   *tzdb.Data
	// def is nil if the job is corrupt.
	def *job.Definition
	// kept is read only if a slot from before the latest edit may be the one to judge.
	kept versions
	// metBefore is an instant before which no slot is left to judge.
	metBefore time.Time
}

func (w *Watch) addDeadlines(ctx context.Context, found *control.Troubles, now time.Time) error {
	records, err := w.Symptoms.JobsWithDeadline(ctx)
	if err != nil {
		return err
	}
	watches := make(map[job.Key]*deadlineWatch, len(records))
	zones := w.Node.rulings.Zones()
	for i := range records {
		record, watch := &records[i], w.deadlines[records[i].Key]
		if watch == nil || watch.version != record.Version || watch.zones != zones {
			watch = &deadlineWatch{version: record.Version, zones: zones}
			_, watch.def, _ = record.Read(zones)
		}
		watches[record.Key] = watch
		if err := watch.look(ctx, w.Ledger, record, found, now); err != nil {
			return err
		}
	}
	w.deadlines = watches
	return nil
}

// look adds a trouble if any slot of the latest deadline that has passed has not succeeded.
func (d *deadlineWatch) look(ctx context.Context, ledger Ledger, record *job.Record, found *control.Troubles, now time.Time) error {
	def := d.def
	if def == nil || def.Deadline == nil {
		return nil
	}
	last, err := d.latestPassed(ctx, ledger.Jobs, record, def, now)
	if last.IsZero() || last.Before(d.metBefore) {
		return err
	}
	view, due, zone := troubleOf(record, api.TroubleDeadline), def.Deadline.Of(def.Schedule, last), def.Schedule.Zone()
	if record.Cursor.Next.IsZero() && now.Sub(due) >= shard.FinishedJobTroubleTTL {
		return nil // No later deadline could end it.
	}
	d.metBefore = slices.MaxFunc([]time.Time{d.metBefore, def.Deadline.SharedFrom(def.Schedule, last), record.CreatedAt}, time.Time.Compare)
	switch missed, whole, err := d.firstMissed(ctx, ledger, record, last); {
	case err != nil:
		return err
	case missed != nil:
		why := missed.explain(zone)
		view.Detail, view.Execution = why.Explanation, why.Execution
	case !whole:
		found.Unsure = union(found.Unsure, api.TroubleDeadline)
		return nil
	case record.Pause == nil && !record.Cursor.Next.IsZero() && !last.Before(record.Cursor.Next):
		view.Detail = fmt.Sprintf("There is no record that the slot %s has fired.", inZone(record.Cursor.Next, zone))
	default:
		d.metBefore = last.Add(time.Microsecond)
		return nil
	}
	view.ID, view.Since, view.Count = "deadline:"+record.ID, due.UTC(), 1
	view.Detail = fmt.Sprintf("It had to succeed by %s. %s", inZone(due, zone), view.Detail)
	found.Items = append(found.Items, view)
	return nil
}

// latestPassed returns the latest slot whose deadline has passed, by the schedule that was in force for it.
func (d *deadlineWatch) latestPassed(ctx context.Context, jobs JobReader, record *job.Record, def *job.Definition, now time.Time) (slot time.Time, err error) {
	slot = def.Deadline.LatestPassed(def.Schedule, record.UpdatedAt, now, now)
	if !slot.IsZero() || record.Version == 1 {
		d.kept = versions{}
		return slot, nil
	}
	if d.kept.all == nil {
		kept, err := versionsOf(ctx, jobs, record)
		if err != nil {
			return slot, err
		}
		d.kept = kept
	}
	for i, all := 1, d.kept.all; slot.IsZero() && i < len(all) && !all[i].SavedAt.Before(record.CreatedAt); i++ {
		until := all[i-1].SavedAt
		slot = def.Deadline.LatestPassed(d.kept.scheduleAt(until, d.zones), all[i].SavedAt, until, now)
	}
	return slot, nil
}

// firstMissed returns the first slot up to last that has not succeeded, or nil and whether it has read them all.
func (d *deadlineWatch) firstMissed(ctx context.Context, ledger Ledger, record *job.Record, last time.Time) (_ *account, whole bool, _ error) {
	for range deadlinePages {
		accounts, next, err := ledger.accounts(ctx, record, d.metBefore, last, deadlinePage)
		if err != nil {
			return nil, false, err
		}
		if i := slices.IndexFunc(accounts, func(a *account) bool { return a.isSlot() && !a.succeeded() && !a.excluded() }); i >= 0 {
			d.metBefore = accounts[i].at
			return accounts[i], false, nil
		}
		if next.IsZero() {
			return nil, true, nil
		}
		d.metBefore = next
	}
	return nil, false, nil
}
