package firing

import (
	"time"

	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/instant"
)

// openGap is a gap that may yet grow. It is written again each time that it does.
type openGap struct {
	job.Gap
	// index is its position in Planner.gaps, if it is still there.
	index int
}

// TakeGaps returns the gaps that have been recorded or extended since the last call.
func (p *Planner) TakeGaps() []job.Gap {
	gaps := p.gaps
	p.gaps = nil
	return gaps
}

// Skip records the slots up to until as a gap: that of the job's pause, or else a misfire.
func (p *Planner) Skip(j *Job, until time.Time) Result {
	var result Result
	p.recordGap(j, until, &result)
	return result
}

// SkipRestored records as a gap the slots up to until that came before the database was restored.
// They may have run after its backup was made, so they run again only if an operator asks.
func (p *Planner) SkipRestored(j *Job, until time.Time) Result {
	if j.Pause != nil || !j.HasSlotBy(p.restoredAt) {
		return Result{}
	}
	gap, ok := j.PendingGap(j.def, instant.Earliest(until, p.restoredAt))
	if !ok {
		return Result{}
	}
	gap.Reason = job.GapRestored
	p.gaps = append(p.gaps, gap)
	j.moveCursorPast(gap.Last)
	return Result{CursorMoved: true}
}

// SkipCorrupt records as a gap the time for which a job was Corrupt. Its old schedule
// cannot be read, so the slots are counted by def, which is about to replace it.
func (p *Planner) SkipCorrupt(j *Job, def *job.Definition, now time.Time) {
	p.recordFinalGap(j, def, job.GapCorrupt, now)
}

// recordFinalGap records the slots up to now of a schedule that is about to end, and so plans no next slot.
func (p *Planner) recordFinalGap(j *Job, def *job.Definition, reason string, now time.Time) {
	if gap, ok := j.PendingGap(def, now); ok {
		gap.Reason = reason
		p.gaps = append(p.gaps, gap)
		j.Cursor.Last = gap.Last
	}
}

// recordGap is Skip, as a part of a larger result.
func (p *Planner) recordGap(j *Job, until time.Time, result *Result) {
	restored := p.SkipRestored(j, until)
	gap, ok := j.PendingGap(j.def, until)
	result.CursorMoved = result.CursorMoved || restored.CursorMoved || ok
	if !ok {
		return
	}
	if gap.Reason == job.GapMisfire {
		if j.awaited != 0 {
			gap.SetAwaited(j.awaited)
		}
		result.Misfires = append(result.Misfires, gap)
	}
	p.gaps = append(p.gaps, gap)
	j.moveCursorPast(gap.Last)
}

// recordCalendarGap records the slots up to until, which the job's calendar excludes.
// A day's gap is not written ahead, since the calendar may change during the day.
func (p *Planner) recordCalendarGap(j *Job, until time.Time) {
	gap, _ := j.PendingGap(j.def, until)
	gap.Reason, gap.Detail = job.GapCalendar, j.def.Calendar
	index := len(p.gaps)
	if open := j.calendarGap; open != nil && open.Last.Equal(j.Cursor.Last) && open.Detail == gap.Detail {
		gap.First, gap.Slots = open.First, open.Slots+gap.Slots
		if open.index < index && p.gaps[open.index] == open.Gap {
			index = open.index // One commit cannot write a row twice.
		}
	}
	if index == len(p.gaps) {
		p.gaps = append(p.gaps, gap)
	} else {
		p.gaps[index] = gap
	}
	j.calendarGap = &openGap{gap, index}
	j.moveCursorPast(gap.Last)
}
