package shard_test

import (
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
	"github.com/hotaru/hotaru/shared/domain/tzdb/tzdbtest"
)

// At the epoch it is 08:00 in Shanghai. New data moves it an hour east, so that its slots come sooner, or an hour west.
func movedZones(t *testing.T) (east, west *tzdb.Data) {
	return tzdbtest.Later(t, map[string]string{"Asia/Shanghai": "Asia/Tokyo"}), tzdbtest.Later(t, map[string]string{"Asia/Shanghai": "Asia/Bangkok"})
}

// inShanghai drops a slot that is late, so that a test sees if one is taken for that.
func inShanghai(cron string) spec.Job {
	return spec.Job{Schedule: spec.Schedule{Cron: cron, Zone: "Asia/Shanghai"}, Misfire: spec.Misfire{Policy: "skip"}, Overlap: spec.Overlap{Policy: "allow"}}
}

func (w *world) expectSlots(want ...time.Duration) {
	w.t.Helper()
	var got []time.Duration
	for _, e := range w.store.all() {
		got = append(got, e.ScheduledAt.Sub(epoch))
	}
	equal(w.t, "slots", got, want)
}

func TestNewZoneDataNeitherDoublesNorLosesASlot(t *testing.T) {
	east, west := movedZones(t)
	for name, c := range map[string]struct {
		cron     string
		zones    *tzdb.Data
		loadedAt time.Duration
		slots    []time.Duration
		next     time.Duration
	}{
		"it is still ahead":              {"0 10 * * *", east, 30 * minute, []time.Duration{hour}, 25 * hour},
		"it has moved into the past":     {"0 10 * * *", east, 90 * minute, []time.Duration{hour}, 25 * hour},
		"several have":                   {"0,10,20 10 * * *", east, 90 * minute, []time.Duration{hour, 70 * minute, 80 * minute}, 25 * hour},
		"it has moved onto the last":     {"0 9,10 * * *", east, 90 * minute, []time.Duration{hour, hour + second}, 24 * hour},
		"it has moved further ahead":     {"0 10 * * *", west, 90 * minute, []time.Duration{3 * hour}, 27 * hour},
		"it has run, and would come now": {"0 10 * * *", west, 150 * minute, []time.Duration{2 * hour}, 27 * hour},
		"an hourly job, sooner":          {"0 * * * *", east, 90 * minute, []time.Duration{hour, 2 * hour, 3 * hour}, 4 * hour},
		"an hourly job, later":           {"0 * * * *", west, 90 * minute, []time.Duration{hour, 2 * hour, 3 * hour}, 4 * hour},
	} {
		for _, upgrade := range []bool{false, true} {
			t.Run(name, func(t *testing.T) {
				w := newWorld(t)
				w.save(inShanghai(c.cron))
				w.runTo(c.loadedAt)
				if upgrade {
					w.rules = &shard.Rules{Zones: c.zones}
					w.crash(0)
				} else {
					w.applyRules(shard.Rules{Zones: c.zones})
				}
				// The next owner must not move the cursor again.
				w.store.zones = c.zones
				w.crash(0)
				w.runTo(3*hour + minute)
				w.expectSlots(c.slots...)
				w.expectGaps()
				equal(t, "next slot", w.store.job(jobID).Cursor.Next.Sub(epoch), c.next)
			})
		}
	}
}

func TestAnEditDoesNotBringBackASlotThatRanByFormerZoneData(t *testing.T) {
	_, west := movedZones(t)
	w := newWorld(t)
	doc := inShanghai("0 10 * * *")
	w.save(doc)
	w.runTo(150 * minute)
	w.applyRules(shard.Rules{Zones: west})
	doc.Schedule.End = "2030-01-01T00:00:00Z"
	w.save(doc)
	w.runTo(4 * hour)
	w.expectSlots(2 * hour)
}

func TestSlotsThatWereMissedBeforeNewZoneDataAreCountedOnce(t *testing.T) {
	east, west := movedZones(t)
	for zones, gap := range map[*tzdb.Data]string{east: "1h0m0s-49h0m0s 3", west: "3h0m0s-51h0m0s 3"} {
		w := newWorld(t)
		w.save(inShanghai("0 10 * * *"))
		w.rules = &shard.Rules{Zones: zones}
		w.crash(60 * hour)
		w.expectGaps(gap + " misfire")

		w = newWorld(t)
		w.save(inShanghai("0 10 * * *"))
		w.do(shard.Request{Kind: shard.Pause})
		w.crash(60 * hour)
		w.applyRules(shard.Rules{Zones: zones})
		w.do(shard.Request{Kind: shard.Resume})
		w.expectGaps(gap + " paused")
	}
}

func TestNewZoneDataLeavesOtherSchedulesAlone(t *testing.T) {
	east, _ := movedZones(t)
	w := newWorld(t)
	w.save(spec.Job{ID: "rate", Schedule: spec.Schedule{Every: "2h", Zone: "Asia/Shanghai"}})
	w.save(spec.Job{ID: "elsewhere", Params: map[string]string{"zone": "Asia/Shanghai"}, Schedule: spec.Schedule{Cron: "0 10 * * *", Zone: "Asia/Taipei"}})
	w.applyRules(shard.Rules{Zones: east})
	for _, id := range []string{"rate", "elsewhere"} {
		equal(t, id, w.store.job(id).Cursor.Next.Sub(epoch), 2*hour)
	}
	equal(t, "stored release", w.store.zoneRelease, east.Release)
}

func TestAnEditAfterTheClockWentBackSkipsNoSlotAsIfItHadRun(t *testing.T) {
	w := newWorld(t)
	w.runTo(150 * minute)
	doc := inShanghai("0 10 * * *")
	w.save(doc)
	w.crash(-hour)
	doc.Schedule.End = "2030-01-01T00:00:00Z"
	w.save(doc)
	equal(t, "next slot", w.store.job(jobID).Cursor.Next.Sub(epoch), 2*hour)
}
