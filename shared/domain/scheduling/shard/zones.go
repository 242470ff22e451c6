package shard

import (
	"cmp"
	"slices"
	"time"
)

// ApplyZones plans the shard's slots again if the rules have other zone data, and returns how many
// jobs it looked at. The new cursors are committed with the name of the data, so it is done once.
func (s *Shard) ApplyZones(now time.Time) int {
	former, zones := s.zones, s.rules.Zones
	if zones == nil || zones.Release == former.Release {
		return 0
	}
	s.pending.urgent = true
	changed := zones.ChangesFrom(former)
	var affected []*jobState
	for _, j := range s.jobs {
		if !j.Deleted() && slices.ContainsFunc(changed, j.NamesZone) {
			s.wake(j) // It is compiled with the former data.
			affected = append(affected, j)
		}
	}
	slices.SortFunc(affected, func(a, b *jobState) int { return cmp.Compare(a.Key, b.Key) })

	s.zones = zones
	for _, j := range affected {
		s.replan(j, now)
	}
	return len(affected)
}

func (s *Shard) replan(j *jobState, now time.Time) {
	former := j.def
	j.def, j.dormant = nil, true
	s.wake(j)
	if former == nil || j.def == nil {
		return // It is corrupt, or was.
	}
	next, earlier := j.def.Schedule.Replan(former.Schedule, j.Cursor.Last, j.Cursor.Next, now)
	if next.Equal(j.Cursor.Next) {
		s.rest(j, now)
		return
	}
	j.Cursor.Next = next
	s.touchCursor(j)
	s.armSlot(j)
	// A slot is not late by as much as it was moved.
	if earlier > 0 && j.Pause == nil && j.due(now) {
		if s.movedEarlier == nil {
			s.movedEarlier = map[*jobState]time.Duration{}
		}
		s.movedEarlier[j] = earlier
	}
}
