package job

import (
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/schedule"
)

const maxChannels = 32

// Deadline says when each slot must have succeeded.
type Deadline struct {
	// after is how long after the slot. If it is zero, hour and minute are a time of day.
	after        time.Duration
	hour, minute int
}

func (c *checker) alerts(doc spec.Alerts, s schedule.Schedule) *Deadline {
	c.names("alerts.channels", doc.Channels, maxChannels)
	switch {
	case doc.Deadline == "":
		return nil
	case s.Kind() == schedule.Manual || s.Kind() == schedule.Delay:
		c.Add("alerts.deadline", "job-deadline-inapplicable", "applies only to a schedule with cron, every or at; remove it")
		return nil
	case !strings.Contains(doc.Deadline, ":"):
		return &Deadline{after: c.duration("alerts.deadline", spec.Duration(doc.Deadline), time.Second)}
	}
	clock, err := time.Parse("15:04", doc.Deadline)
	if err != nil {
		c.Add("alerts.deadline", "job-deadline-malformed", "%.32q is not a time of day like 04:00, or a duration like 2h", doc.Deadline)
	}
	return &Deadline{hour: clock.Hour(), minute: clock.Minute()}
}

func (d *Deadline) on(day time.Time, daysLater int) time.Time {
	return time.Date(day.Year(), day.Month(), day.Day()+daysLater, d.hour, d.minute, 0, 0, day.Location())
}

// Of returns the deadline of a slot, in the schedule's zone.
func (d *Deadline) Of(s schedule.Schedule, slot time.Time) time.Time {
	local := slot.In(s.Zone())
	switch {
	case d.after > 0:
		return local.Add(d.after)
	case d.on(local, 0).After(slot):
		return d.on(local, 0)
	default:
		return d.on(local, 1)
	}
}

// SharedFrom returns the earliest instant that has the same deadline as the slot.
func (d *Deadline) SharedFrom(s schedule.Schedule, slot time.Time) time.Time {
	if d.after > 0 {
		return slot
	}
	return d.on(d.Of(s, slot), -1)
}

// LatestPassed returns the latest slot after since, and not after until, whose deadline is not ahead of now, or zero.
func (d *Deadline) LatestPassed(s schedule.Schedule, since, until, now time.Time) time.Time {
	to := now.Add(-d.after)
	if local := now.In(s.Zone()); d.after == 0 {
		to = d.on(local, 0).Add(-1)
		if !to.Before(now) {
			to = d.on(local, -1).Add(-1)
		}
	}
	if until.Before(to) {
		to = until
	}
	if yearAgo := to.AddDate(-1, 0, -1); since.Before(yearAgo) {
		since = yearAgo
	}
	if latest := s.Latest(s.Next(since), to, 1); len(latest) > 0 {
		return latest[0]
	}
	return time.Time{}
}
