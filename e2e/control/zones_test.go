//go:build unix

package control_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/domain/tzdb"
	"github.com/hotaru/hotaru/shared/domain/tzdb/tzdbtest"
)

func TestAnOperatorLoadsNewerZoneData(t *testing.T) {
	// Both are without daylight saving: UTC+4 becomes UTC+7.
	const zone = "Asia/Dubai"
	folder, builtIn := filepath.Join(t.TempDir(), "zoneinfo"), tzdb.BuiltIn().Release
	if err := os.CopyFS(folder, tzdbtest.Files(t, "z", map[string]string{zone: "Asia/Bangkok"})); err != nil {
		t.Fatal(err)
	}
	inEachShape(t, func(t *testing.T, h *harness.Hotaru) {
		h.StartRecorder("worker")
		// Its local time is two hours ahead by the old rules, and an hour past by the new.
		planned := time.Now().UTC().Truncate(time.Minute).Add(2 * time.Hour)
		cron := planned.Add(4 * time.Hour).Format("4 15 * * *")
		h.Apply(
			spec.Job{ID: "moved", Schedule: spec.Schedule{Cron: cron, Zone: zone}, Misfire: spec.Misfire{Policy: "skip"}},
			spec.Job{ID: "elsewhere", Schedule: spec.Schedule{Cron: cron, Zone: "Asia/Muscat"}},
		)
		moved := planned.Add(-3 * time.Hour)
		h.CLI("cluster").Expect(t, true, "IANA "+builtIn+"\n")

		h.CLI("zones", "load", folder, "--dry-run").Expect(t, true, "1 zone", "1 job", "+04:00", "+07:00", "moved", moved.Format(time.RFC3339))
		h.CLI("zones").Expect(t, true, "release "+builtIn+" ")
		h.CLI("zones", "load", folder, "--reason", "decree").Expect(t, true, builtIn+"z is in force.", "moved")
		h.CLI("zones", "load", folder).Expect(t, true, "in force already")
		h.CLI("cluster").Expect(t, true, "IANA "+builtIn+"z")
		h.CLI("audit").Expect(t, true, "zones.load", "decree")

		harness.AwaitThat(t, "the slot that moved into the past has run", func() bool { return len(h.Ends("moved")) == 1 })
		if slot := h.Starts("moved")[0].Slot; !slot.Equal(moved) {
			t.Errorf("it ran for %s, want %s", slot, moved)
		}
		for id, want := range map[string]time.Time{"moved": moved.Add(24 * time.Hour), "elsewhere": planned} {
			if next := harness.Must(h.API.Job(t.Context(), id))(t).Status.NextSlot; !next.Equal(want) {
				t.Errorf("the next slot of %s is %s, want %s", id, next, want)
			}
		}

		// The command line and the API read local times by the new data too.
		h.CLI("why", "moved", "--at", moved.Add(7*time.Hour).Format("2006-01-02 15:04")).Expect(t, true, moved.Add(7*time.Hour).Format("15:04:05")+"+07:00")
		h.CLI("preview", cron, "--zone", zone).Expect(t, true, "+07:00")
		preview := harness.Must(h.API.Preview(t.Context(), api.PreviewRequest{Schedule: spec.Schedule{Cron: cron, Zone: zone}}))(t)
		if !preview.Times[0].Equal(moved.Add(24 * time.Hour)) {
			t.Errorf("the preview begins with %s", preview.Times[0])
		}

		older := filepath.Join(t.TempDir(), "tzdata.whl")
		if err := os.WriteFile(older, []byte(tzdb.BuiltIn().Archive()), 0o600); err != nil {
			t.Fatal(err)
		}
		h.CLI("zones", "load", older).Expect(t, false, "is older than "+builtIn+"z")
	})
}
