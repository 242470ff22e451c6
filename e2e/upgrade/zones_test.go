package upgrade_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
)

func TestASlotThatTheFirstReleasePlannedFollowsNewerZoneData(t *testing.T) {
	testserver.Databases(t, func(t *testing.T, store database.Config) {
		t.Parallel()
		restore(t, "testdata/0.1.0", store)
		// Its zone data had Vancouver at -08:00 in winter.
		planned := time.Date(2090, 1, 1, 17, 0, 0, 0, time.UTC)
		const document = `{"executor":"billing","handler":"work","schedule":{"cron":"0 9 * * *","zone":"America/Vancouver","start":"2090-01-01T00:00:00Z"}}`
		execute(t, store, "scheduler", fmt.Sprintf(`
			UPDATE jobs SET document = '%s', paused_at = 0 WHERE id = 'billing.full';
			UPDATE cursors SET next_at = %d WHERE job_key = (SELECT job_key FROM jobs WHERE id = 'billing.full')`, document, planned.UnixMicro()))

		h, _, url := harness.Launch(t, nil, store)
		h.Password = adminPassword
		h.LogIn(url)
		harness.AwaitThat(t, "the slot has moved", func() bool {
			return harness.Must(h.API.Job(t.Context(), "billing.full"))(t).Status.NextSlot.Equal(planned.Add(-time.Hour))
		})
		h.CLI("zones").Expect(t, true, "Compared with 2025c", "billing.full", "2090-01-01T17:00:00Z", "2090-01-01T16:00:00Z")
	})
}
