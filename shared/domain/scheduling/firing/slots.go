package firing

import (
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/instant"
)

// maxSlotsPerCall bounds the slots within grace that one call of TakeDue passes.
const maxSlotsPerCall = 1000

// Result is what moving a job's cursor has led to.
type Result struct {
	CursorMoved bool
	// Slots are to be run, oldest first. The slice is good until the planner's next TakeDue.
	Slots []time.Time
	// CatchingUp is set if those of Slots that are late must not cause later ones to be skipped.
	CatchingUp bool
	// Misfires has the gaps of slots that were later than their grace.
	Misfires []job.Gap
}

// Wait is how the wait of an Undecided job has turned out. It is the zero value for a job that has awaited no execution.
type Wait struct {
	// StillRunning is set if the awaited execution is known to be still at work.
	StillRunning bool
	// OutageEndedAt is the end of the last outage of the job's rosters, or zero during one.
	OutageEndedAt time.Time
}

// TakeDue moves the cursor past the slots up to until, and returns those that are to run. Call SkipRestored first.
// until is now minus the job's spread offset, or now itself if an edit is about to replace the schedule.
func (p *Planner) TakeDue(j *Job, wait Wait, until, now time.Time) Result {
	result := Result{Slots: p.slots[:0]}
	p.takeMissed(j, lateAsOf(j, wait, now), &result)

	// Slots that are late through Hotaru's own doing catch up, whatever the misfire policy.
	mayCatchUp := j.def.Misfire.Policy == job.CatchUp || j.awaited != 0 || p.movedEarlier[j] != 0
	// They do not catch up behind a handler that is merely slow, since that backlog would never drain.
	result.CatchingUp = mayCatchUp && (!wait.StillRunning || len(result.Slots) > 0)

	days := p.calendars[j.def.Calendar]
	for taken := 0; j.HasSlotBy(until) && taken < maxSlotsPerCall; taken++ {
		slot := j.Cursor.Next
		if days != nil && days.Excludes(slot.In(j.def.Schedule.Zone())) {
			p.recordCalendarGap(j, slot)
		} else {
			result.Slots = append(result.Slots, slot)
			j.moveCursorPast(slot)
		}
		result.CursorMoved = true
	}
	if !j.HasSlotBy(until) {
		j.awaited = 0
		delete(p.movedEarlier, j)
	}
	p.slots = result.Slots
	return result
}

// lateAsOf returns the time by which the lateness of the job's slots is judged. Time for which they were
// Undecided is not lateness, for up to startWithin. An outage is, so the allowance starts at the end of the last one.
func lateAsOf(j *Job, wait Wait, now time.Time) time.Time {
	if wait.OutageEndedAt.IsZero() {
		return now
	}
	return instant.Earliest(now, instant.Latest(wait.OutageEndedAt, now.Add(-j.def.StartWithin)))
}

// takeMissed moves the cursor past the slots that are later than their grace at asOf. It adds
// those that the misfire policy runs to result, and records the rest as gaps.
func (p *Planner) takeMissed(j *Job, asOf time.Time, result *Result) {
	missedTo := asOf.Add(-j.def.SpreadOffset - j.def.Misfire.Grace - p.movedEarlier[j] - 1)
	if !j.HasSlotBy(missedTo) {
		return
	}
	var toRun []time.Time
	stretches := p.calendars[j.def.Calendar].Split(j.def.Schedule, j.Cursor.Next, missedTo)
	for _, stretch := range slices.Backward(stretches) {
		if !stretch.Excluded {
			toRun = append(j.def.Schedule.Latest(stretch.First, stretch.To, j.def.Misfire.Runs()-len(toRun)), toRun...)
		}
	}
	for _, stretch := range stretches {
		switch {
		case stretch.Excluded:
			p.recordCalendarGap(j, stretch.To)
		case len(toRun) == 0 || toRun[0].After(stretch.To):
			p.recordGap(j, stretch.To, result)
		default:
			p.recordGap(j, toRun[0].Add(-1), result)
			_, last := j.def.Schedule.Span(j.Cursor.Next, stretch.To)
			j.moveCursorPast(last)
		}
		result.CursorMoved = true
	}
	result.Slots = append(result.Slots, toRun...)
}
