package job

import (
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/schedule"
)

// comparedSlots is how many slots AffectedBy looks through for one that moves.
const comparedSlots = 100

// NamesZone reports whether the job's schedule may be in that zone, without decoding the document.
// A parameter or a label that is called zone can make it true too.
func (r *Record) NamesZone(name string) bool { return strings.Contains(r.Document, ZoneText(name)) }

// ZoneText is what the document of each job in that zone contains.
func ZoneText(name string) string { return `"zone":"` + name + `"` }

// AffectedBy reports whether the job reads local time in a zone that new data changes,
// and finds its first slot that moves. changedFrom has when each such zone first differs.
func (r *Record) AffectedBy(zones, former schedule.Zones, changedFrom map[string]time.Time) (api.AffectedJob, bool) {
	doc, def, err := r.Read(zones)
	from, changed := changedFrom[doc.Schedule.Zone]
	if err != nil || !changed || def.Schedule.Kind() != schedule.Cron && def.Calendar == "" {
		return api.AffectedJob{}, false
	}
	affected := api.AffectedJob{ID: r.ID, Group: r.Group, Zone: doc.Schedule.Zone}
	_, old, err := r.Read(former)
	if err != nil || def.Schedule.Kind() != schedule.Cron {
		return affected, true
	}
	oldSlot := old.Schedule.Next(from.Add(-1))
	newSlot, _ := def.Schedule.Replan(old.Schedule, time.Time{}, oldSlot, from.Add(-1))
	for range comparedSlots {
		if !oldSlot.Equal(newSlot) {
			affected.OldSlot, affected.NewSlot = oldSlot, newSlot
			break
		}
		if oldSlot.IsZero() {
			break
		}
		oldSlot, newSlot = old.Schedule.Next(oldSlot), def.Schedule.Next(newSlot)
	}
	return affected, true
}
