package schedule

import "time"

// Replan returns the next slot of a job whose zone has got new rules. former is the same schedule
// under the old ones. Under those, last is the job's latest slot that is accounted for and next
// its earliest that is not; either may be zero. earlier is how much sooner its slots now come.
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
	// A schedule for all hours is a rhythm, which goes on from where it is.
	if s.cron.hours != allHours {
		earlier = Wall(doneTo.In(s.zone)).Sub(Wall(doneTo.In(former.zone)))
	}
	slot = s.Next(doneTo.Add(-earlier))
	if !slot.IsZero() && !slot.After(last) {
		// Slots only rise. As when daylight saving begins, the local times that were passed over make one.
		slot = last.Add(time.Second)
	}
	return slot, max(earlier, 0)
}
