package schedule

import "time"

// Replan returns the next slot of a job whose zone has new rules. former is the same schedule under the old rules.
// By those, last is the job's latest slot that is accounted for, and next its earliest that is not; either may be
// zero. earlier is how much sooner its slots now come.
//
// A slot is a local time, so each local time that had come by the old rules stays done, and each
// that had not is still to do, even if by the new rules it is past.
func (s Schedule) Replan(former Schedule, last, next, now time.Time) (slot time.Time, earlier time.Duration) {
	if s.kind != Cron {
		return next, 0
	}
	doneTo := now
	switch {
	case !next.IsZero() && !next.After(now):
		doneTo = next.Add(-1)
	case last.After(now):
		doneTo = last // The clock has gone back.
	}
	// A schedule that matches every hour means a steady rate, so it goes on from where it is.
	if s.cron.hours == allHours || sameClocks(s.zone, former.zone, doneTo) {
		return s.Next(doneTo), 0
	}
	reading, found := s.cron.firstSlot(time.UTC, firstUnseenReading(former.zone, doneTo), noEnd/1000)
	if !found {
		return time.Time{}, 0
	}
	wall := time.Unix(reading, 0).UTC()
	moved := Reached(wall, s.zone)
	slot = s.Next(moved.Add(-1))
	if !slot.IsZero() && !slot.After(last) {
		// Slots only rise. As when daylight saving begins, the local times that were passed over make one.
		slot = last.Add(time.Second)
	}
	return slot, max(Reached(wall, former.zone).Sub(moved), 0)
}

// firstUnseenReading returns the first local second that the clocks of zone had not shown by at.
func firstUnseenReading(zone *time.Location, at time.Time) int64 {
	return max(Wall(at.In(zone)).Unix()+1, periodAt(zone, at.Unix()).unseen)
}

// sameClocks reports whether two zones show the same local time at that instant, and have shown the same before it.
func sameClocks(a, b *time.Location, at time.Time) bool {
	return Wall(at.In(a)).Equal(Wall(at.In(b))) && firstUnseenReading(a, at) == firstUnseenReading(b, at)
}
