package schedule_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/schedule"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
)

func TestADailyJobRunsOnceADayWheneverNewRulesAreLoaded(t *testing.T) {
	// Since 2025c, Vancouver has dropped this change of its clocks, and Chisinau has put its own off by an hour.
	for _, change := range []struct {
		zone string
		at   time.Time
	}{
		{"America/Vancouver", time.Date(2026, 11, 1, 9, 0, 0, 0, time.UTC)},
		{"Europe/Chisinau", time.Date(2026, 3, 29, 0, 0, 0, 0, time.UTC)},
		{"Europe/Chisinau", time.Date(2026, 10, 25, 0, 0, 0, 0, time.UTC)},
	} {
		start, end := change.at.Add(-12*time.Hour), change.at.Add(36*time.Hour)
		for minute := 0; minute < 6*60; minute += 15 {
			doc := spec.Schedule{Cron: fmt.Sprintf("%d %d * * *", minute%60, minute/60), Zone: change.zone}
			old, fresh := compileBy(t, doc, tzdb.First()), compileBy(t, doc, tzdb.BuiltIn())
			for offset := -3 * time.Hour; offset <= 3*time.Hour; offset += 5 * time.Minute {
				loadedAt := change.at.Add(offset)
				for _, slots := range [][]time.Time{slotsAcross(old, fresh, start, loadedAt, end), slotsAcross(fresh, old, start, loadedAt, end)} {
					if len(slots) != 2 || (slots[1].Sub(slots[0])-24*time.Hour).Abs() > 2*time.Hour {
						t.Fatalf("%s in %s, loaded at %s: two days have the slots %s", doc.Cron, doc.Zone, loadedAt, slots)
					}
				}
			}
		}
	}
}

func compileBy(t *testing.T, doc spec.Schedule, zones *tzdb.Data) schedule.Schedule {
	compiled, err := schedule.Compile(doc, time.Time{}, zones)
	if err != nil {
		t.Fatal(err)
	}
	return compiled
}

// slotsAcross returns the slots from start to end of a job whose rules are replaced at loadedAt.
func slotsAcross(before, after schedule.Schedule, start, loadedAt, end time.Time) (slots []time.Time) {
	var last time.Time
	next := before.Next(start)
	for ; !next.After(loadedAt); next = before.Next(next) {
		slots, last = append(slots, next), next
	}
	for next, _ = after.Replan(before, last, next, loadedAt); next.Before(end); next = after.Next(next) {
		slots = append(slots, next)
	}
	return slots
}
