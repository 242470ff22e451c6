// Package firing moves jobs' cursors. It says which slots are due, applies the misfire policy and the calendar,
// and records the slots that do not run as gaps.
//
// Its invariants:
//   - Every slot that a cursor passes is either returned once to be run, or counted in one gap.
//   - No slot is planned at or before Cursor.Last, whatever edits, the clock or new zone data do.
//   - A slot from before the database was restored is never run, since it may have run already.
//   - A Job has a definition exactly while it is Active or Undecided.
package firing

import (
	"time"

	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/schedule"
	"github.com/hotaru/hotaru/shared/domain/scheduling/instant"
)

// A dormant job is compiled between minLead and maxLead before its slot, which spreads the work for jobs that are due together.
const (
	minLead = 10 * time.Second
	maxLead = time.Minute
)

// State says whether a job can fire.
type State uint8

// The states of a job.
const (
	// Dormant is a job that has nothing to do soon. It has dropped its definition, which takes more memory than all else of it.
	Dormant State = iota
	// Active is a job whose slots fire as they come due, unless it is paused.
	Active
	// Undecided is a job whose due slot waits until it is known whether an earlier execution is still at work.
	Undecided
	// Corrupt is a job that cannot be read. It fires nothing until it is saved again.
	Corrupt
	// Deleted is a job that is remembered only for the sake of its history.
	Deleted
)

// Job is a job's record, with the state of its slots.
type Job struct {
	job.Record
	state State
	def   *job.Definition
	// calendarGap is the latest gap that its calendar made, which the next may extend.
	calendarGap *openGap
	// awaited is the execution that made the job Undecided. It stays set until the slots that waited have been taken.
	awaited ident.Execution
}

// NewJob returns a job that is Dormant, or Deleted if the record says so.
func NewJob(record job.Record) Job {
	if record.Deleted() {
		return Job{Record: record, state: Deleted}
	}
	return Job{Record: record, state: Dormant}
}

// State returns the job's state.
func (j *Job) State() State { return j.state }

// Def returns the job's definition, or nil if the job is Dormant, Corrupt or Deleted.
func (j *Job) Def() *job.Definition { return j.def }

// Define makes the job Active under a new definition.
func (j *Job) Define(def *job.Definition) { j.state, j.def = Active, def }

// Compile makes the job Active under the definition in its record. If that cannot be read, the job is Corrupt, and the error says why.
func (j *Job) Compile(zones schedule.Zones) error {
	_, def, err := j.Read(zones)
	if err != nil {
		j.state, j.def = Corrupt, nil
		return err
	}
	j.Define(def)
	return nil
}

// IsIdle reports whether the job is compiled, and has no slot to fire soon.
func (j *Job) IsIdle(now time.Time) bool {
	return j.def != nil && (j.Pause != nil || j.Cursor.Next.IsZero() || j.Cursor.Next.Sub(now) > 2*maxLead)
}

// MakeDormant drops the job's definition.
func (j *Job) MakeDormant() { j.state, j.def = Dormant, nil }

// Await makes the job Undecided, until it is known whether that execution is still at work.
func (j *Job) Await(id ident.Execution) { j.state, j.awaited = Undecided, id }

// StopAwaiting makes the job Active if it is Undecided.
func (j *Job) StopAwaiting() {
	if j.state == Undecided {
		j.state = Active
	}
}

// Awaited returns the execution that the job's due slots wait to learn about, or have waited to. It is zero if there is none.
func (j *Job) Awaited() ident.Execution { return j.awaited }

// HasSlotBy reports whether the job's next slot is at or before t.
func (j *Job) HasSlotBy(t time.Time) bool { return !j.Cursor.Next.IsZero() && !j.Cursor.Next.After(t) }

// NextDue returns when the job's next slot fires, or zero if it has none. The job must have a definition.
func (j *Job) NextDue() time.Time {
	if j.Cursor.Next.IsZero() {
		return time.Time{}
	}
	return j.Cursor.Next.Add(j.def.SpreadOffset)
}

// LastDue returns when the job's last slot was to fire. The job must have a definition.
func (j *Job) LastDue() time.Time { return j.Cursor.Last.Add(j.def.SpreadOffset) }

// NextWake returns when the job is next to be purged, resumed, compiled or fired, or zero for never.
// retention is how long a deleted job is remembered, where zero is for ever.
func (j *Job) NextWake(retention time.Duration) time.Time {
	const leads = int64((maxLead - minLead) / time.Second)
	switch {
	case j.state == Deleted && retention > 0:
		return j.DeletedAt.Add(max(retention, j.Retention))
	case j.Pause != nil:
		return j.Pause.Until
	case j.state == Deleted, j.state == Corrupt, j.Cursor.Next.IsZero():
		return time.Time{}
	case j.state == Dormant:
		return j.Cursor.Next.Add(-minLead - time.Duration(int64(j.Key)%leads)*time.Second)
	default:
		return j.NextDue()
	}
}

// HasUnplannedDelay reports whether the job's schedule is a fixed delay, and its next slot has yet to be planned.
func (j *Job) HasUnplannedDelay() bool {
	return j.def != nil && j.def.Schedule.Kind() == schedule.Delay && j.Cursor.Next.IsZero()
}

// PlanDelay plans the next slot of a fixed delay, counted from end.
func (j *Job) PlanDelay(end time.Time) {
	next := j.def.Schedule.Next(instant.Latest(end, j.Cursor.Last))
	if !next.IsZero() && !next.After(j.UpdatedAt) {
		next = j.def.Schedule.Next(j.UpdatedAt) // The end was reported after an edit, and an edit never leads to a slot in its past.
	}
	j.Cursor.Next = next
}

func (j *Job) moveCursorPast(slot time.Time) {
	j.Cursor = job.Cursor{Last: slot}
	if j.def.Schedule.Kind() != schedule.Delay {
		j.Cursor.Next = j.def.Schedule.Next(slot)
	}
}
