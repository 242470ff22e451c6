package simulation_test

import (
	"strconv"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
)

// period is a stretch of time in which a job had one schedule. Its slots are after from, and up to to.
type period struct {
	schedule spec.Schedule
	created  time.Time
	from, to time.Time
}

// slots works them out naively, from docs/reference/schedules.md and the standard library's zones alone.
func (p period) slots() (slots []time.Time) {
	switch {
	case p.schedule.Every != "":
		every := must(time.ParseDuration(string(p.schedule.Every)))
		for slot := p.created.Truncate(second).Add(every); !slot.After(p.to); slot = slot.Add(every) {
			if slot.After(p.from) {
				slots = append(slots, slot)
			}
		}
	case p.schedule.Cron != "":
		due := cronRule(p.schedule)
		for slot := p.from.Truncate(second).Add(second); !slot.After(p.to); slot = slot.Add(second) {
			if due(slot) {
				slots = append(slots, slot)
			}
		}
	}
	return slots
}

// cronRule knows the expressions that the operator writes: every few seconds, of one hour or of all.
func cronRule(schedule spec.Schedule) func(time.Time) bool {
	fields, zone := strings.Fields(schedule.Cron), zones[schedule.Zone]
	step, anyHour := must(strconv.Atoi(fields[0][2:])), fields[2] == "*"
	matches := func(local time.Time) bool {
		return local.Second()%step == 0 && (anyHour || strconv.Itoa(local.Hour()) == fields[2])
	}
	offset := func(t time.Time) time.Duration {
		_, seconds := t.In(zone).Zone()
		return time.Duration(seconds) * second
	}
	return func(t time.Time) bool {
		local := t.Add(offset(t))
		if anyHour || schedule.DST == "wall" {
			return matches(local)
		}
		for skipped := t.Add(offset(t.Add(-second))); skipped.Before(local); skipped = skipped.Add(second) {
			if matches(skipped) {
				return true
			}
		}
		setBack := offset(t.Add(-3*time.Hour)) - offset(t)
		secondPass := setBack > 0 && offset(t.Add(-setBack)) != offset(t)
		return matches(local) && !secondPass
	}
}

var zones = func() map[string]*time.Location {
	zones := map[string]*time.Location{"UTC": time.UTC}
	for _, s := range zoneTransitions {
		zones[s.zone] = must(time.LoadLocation(s.zone))
	}
	return zones
}()
