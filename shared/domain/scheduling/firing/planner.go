package firing

import (
	"time"

	"github.com/hotaru/hotaru/shared/domain/calendar"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/schedule"
	"github.com/hotaru/hotaru/shared/domain/scheduling/instant"
)

// Planner moves the cursors of one shard's jobs, and collects the gaps that result. The zero value is ready for use.
// Unless a method says otherwise, the job that it is given must have a definition.
type Planner struct {
	calendars calendar.Set
	// restoredAt is when the database was last restored from a backup, or zero.
	restoredAt time.Time
	// movedEarlier has the jobs whose next slot new zone data has moved into the past, and by how much.
	movedEarlier map[*Job]time.Duration
	// gaps has those since the last TakeGaps.
	gaps []job.Gap
	// slots is reused for each Result, so that a fire allocates nothing here.
	slots []time.Time
}

// SetRules gives the planner the calendars in force, and the time of the last restore from a backup.
func (p *Planner) SetRules(calendars calendar.Set, restoredAt time.Time) {
	p.calendars, p.restoredAt = calendars, restoredAt
}

// Plan sets the cursor to the first slot of a new schedule, which was asked for at askedAt. A fixed delay is left for Job.PlanDelay.
// former is nil if the job had no readable definition, or if the clock has gone back since that was saved.
func (p *Planner) Plan(j *Job, former *job.Definition, askedAt, now time.Time) {
	delete(p.movedEarlier, j)
	switch j.def.Schedule.Kind() {
	case schedule.Delay:
		j.Cursor.Next = time.Time{}
	case schedule.At:
		// Its one slot was ahead when it was asked for, so it counts even if it has passed since.
		j.Cursor.Next = j.def.Schedule.Next(instant.Latest(askedAt, j.Cursor.Last))
	default:
		next := j.def.Schedule.Next(instant.Latest(now, j.Cursor.Last))
		for former != nil && isAlreadyTaken(former.Schedule, next, j.Cursor.Next) {
			next = j.def.Schedule.Next(next)
		}
		j.Cursor.Next = next
	}
}

// isAlreadyTaken reports whether the cursor has passed a slot that is still to come. That happens
// when new zone data moves a local time that has run into the future.
func isAlreadyTaken(of schedule.Schedule, slot, cursor time.Time) bool {
	return of.Kind() == schedule.Cron && !slot.IsZero() && slot.Before(cursor) && of.IsSlot(slot, cursor)
}

// Replan plans the next slot again under new zone data. former is the job's definition under the old data.
func (p *Planner) Replan(j *Job, former *job.Definition, now time.Time) Result {
	next, earlier := j.def.Schedule.Replan(former.Schedule, j.Cursor.Last, j.Cursor.Next, now)
	if next.Equal(j.Cursor.Next) {
		return Result{}
	}
	j.Cursor.Next = next
	// The distance by which a slot was moved does not count as lateness.
	if earlier > 0 && j.Pause == nil && j.HasSlotBy(now) {
		if p.movedEarlier == nil {
			p.movedEarlier = map[*Job]time.Duration{}
		}
		p.movedEarlier[j] = earlier
	}
	return Result{CursorMoved: true}
}

// Delete makes a job Deleted, whatever its state. A slot that is still waiting out the job's offset becomes a gap.
func (p *Planner) Delete(j *Job, now time.Time) {
	if j.def != nil {
		p.recordFinalGap(j, j.def, job.GapDeleted, now)
	}
	j.state, j.def = Deleted, nil
	j.DeletedAt, j.Pause, j.Cursor.Next = now, nil, time.Time{}
}
