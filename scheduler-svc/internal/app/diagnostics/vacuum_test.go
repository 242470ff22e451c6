package diagnostics

import (
	"context"
	"slices"
	"testing"
	"time"
)

type fixedBlockers []VacuumBlocker

func (b fixedBlockers) VacuumBlockers(context.Context) ([]VacuumBlocker, error) { return b, nil }

func TestOnlyWhatBlocksVacuumForMinutesIsNamed(t *testing.T) {
	start, monitor := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), &VacuumMonitor{}
	expectAt := func(minute int, want ...string) {
		t.Helper()
		monitor.Now = func() time.Time { return start.Add(time.Duration(minute) * time.Minute) }
		monitor.Store = fixedBlockers{
			{Name: "known", Horizon: "1", Since: start.Add(-2 * time.Minute)},
			{Name: "hidden", Horizon: "1"},
			{Name: "moving", Horizon: monitor.Now().String()},
		}
		lasting, err := monitor.findLasting(t.Context())
		var got []string
		for _, blocker := range lasting {
			got = append(got, blocker.Name)
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("got %q, %v", got, err)
		}
	}
	expectAt(0)
	expectAt(3, "known")
	expectAt(5, "known", "hidden")
}
