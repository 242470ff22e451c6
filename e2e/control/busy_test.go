//go:build unix

package control_test

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
)

// A lock stands in for a database that is slow without limit, so nothing here is timed.
func TestSlotsFireAndLeasesAreRenewedWhileRequestsAndTheAPIsConnectionsAreBlocked(t *testing.T) {
	t.Parallel()
	const apiConnections = 4
	url := testserver.PostgresURL(t)
	h, _ := harness.Serve(t, database.Config{URL: fmt.Sprint(url, "&pool_max_conns=", apiConnections)})
	h.StartRecorder("a")
	pulse := h.StartPulse(4, func(int, *spec.Job) {})
	h.Apply(spec.Job{ID: "manual", Schedule: spec.Schedule{Every: "24h"}, Overlap: spec.Overlap{Policy: "allow"}})

	connect := func() *pgx.Conn {
		conn := harness.Must(pgx.Connect(t.Context(), url))(t)
		t.Cleanup(func() { _ = conn.Close(context.Background()) })
		return conn
	}
	locker, observer := connect(), connect()
	number := func(query string) (found int64) {
		if err := observer.QueryRow(t.Context(), query).Scan(&found); err != nil {
			t.Fatal(err)
		}
		return found
	}
	harness.Must(locker.Exec(t.Context(), `BEGIN; LOCK TABLE scheduler.requests`))(t)

	const blocked = `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation'`
	// Callers go on coming until they have all of the API's connections. The reads of requests and of outcomes have two more.
	var callers sync.WaitGroup
	defer callers.Wait()
	harness.AwaitThat(t, "every connection of the API waits for the lock", func() bool {
		callers.Go(func() {
			if _, err := h.API.Trigger(t.Context(), "manual", api.TriggerRequest{}, ""); err != nil {
				t.Error(err)
			}
		})
		return number(blocked) >= apiConnections+2
	})

	blockedAt, expiry := number(`SELECT ceil(extract(epoch FROM now()) * 1000)::bigint`), number(`SELECT expires_at FROM scheduler.nodes`)
	pulse.AwaitFiring()
	harness.AwaitThat(t, "the lease is renewed", func() bool { return number(`SELECT expires_at FROM scheduler.nodes`) > expiry })
	// A lane or a beat that queued behind those statements would also have had its turn once they timed out.
	if still := number(fmt.Sprint(blocked, ` AND extract(epoch FROM query_start) * 1000 <= `, blockedAt)); still <= apiConnections {
		t.Errorf("by then only %d of the statements were still blocked", still)
	}

	harness.Must(locker.Exec(t.Context(), `ROLLBACK`))(t)
	callers.Wait()
	pulse.Audit()
}
