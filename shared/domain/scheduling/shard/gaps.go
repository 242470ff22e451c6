package shard

import (
	"fmt"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/job"
)

// openGap is a gap that may yet grow. It is written again each time that it does.
type openGap struct {
	job.Gap
	// index is its place among the pending gaps, if it is still there.
	index int
}

// exclude accounts for the slots up to until, which the job's calendar excludes.
// A day's gap is not written ahead, since the calendar may change during the day.
func (s *Shard) exclude(j *jobState, until time.Time) {
	gap, _ := j.PendingGap(j.def, until)
	gap.Reason, gap.Detail = job.GapCalendar, j.def.Calendar
	index := len(s.pending.Gaps)
	if open := j.excluded; open != nil && open.Last.Equal(j.Cursor.Last) && open.Detail == gap.Detail {
		gap.First, gap.Slots = open.First, open.Slots+gap.Slots
		if open.index < index && s.pending.Gaps[open.index] == open.Gap {
			index = open.index
		}
	}
	if index == len(s.pending.Gaps) {
		s.pending.Gaps = append(s.pending.Gaps, gap)
	}
	s.pending.Gaps[index], j.excluded = gap, &openGap{gap, index}
	s.moveCursorPast(j, gap.Last)
}

// recordGap accounts for the slots up to until without running them.
func (s *Shard) recordGap(j *jobState, until, now time.Time) {
	s.skipRestored(j, until)
	gap, ok := j.PendingGap(j.def, until)
	if !ok {
		return
	}
	if gap.Reason == job.GapMisfire {
		if j.parkedFor != 0 {
			gap.Detail = fmt.Sprintf("it was not known whether execution %s was still running", j.parkedFor)
		}
		detail := "not fired within its grace: the slot " + gap.Last.In(j.def.Schedule.Zone()).Format(time.RFC3339)
		s.noteTrouble(j, Trouble{Kind: api.TroubleMissed, Count: gap.Slots, Detail: detail}, now)
	}
	s.pending.Gaps = append(s.pending.Gaps, gap)
	s.moveCursorPast(j, gap.Last)
}

// skipRestored accounts for the slots up to until that came before the database was
// restored. They may have run after its backup was made, so none is run unasked.
func (s *Shard) skipRestored(j *jobState, until time.Time) {
	if j.Pause != nil || !j.due(s.rules.RestoredAt) {
		return
	}
	if gap, ok := j.PendingGap(j.def, earliest(until, s.rules.RestoredAt)); ok {
		gap.Reason = job.GapRestored
		s.pending.Gaps = append(s.pending.Gaps, gap)
		s.moveCursorPast(j, gap.Last)
	}
}
