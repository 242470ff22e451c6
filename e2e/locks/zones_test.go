//go:build unix

package locks_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hotaru/hotaru/contracts/lock"
	"github.com/hotaru/hotaru/contracts/lock/pglock"
	"github.com/hotaru/hotaru/e2e/harness"
	"github.com/hotaru/hotaru/shared/testserver"
)

func TestLocksAreRightInEachColumnTypeUnderAnyZone(t *testing.T) {
	t.Parallel()
	zones := []string{"UTC", "Asia/Shanghai", "America/New_York"}
	for _, column := range []string{"timestamp", "timestamptz", "timestamp(3)"} {
		t.Run(column, func(t *testing.T) {
			t.Parallel()
			address := testserver.PostgresURL(t)
			pool := harness.Must(pgxpool.New(t.Context(), address))(t)
			defer pool.Close()
			harness.Must(pool.Exec(t.Context(), fmt.Sprintf(
				`CREATE TABLE shedlock (name varchar(64) PRIMARY KEY, lock_until %[1]s NOT NULL, locked_at %[1]s NOT NULL, locked_by varchar(255) NOT NULL)`, column)))(t)
			database := strings.TrimPrefix(harness.Must(url.Parse(address))(t).Path, "/")
			for _, databaseZone := range zones {
				harness.Must(pool.Exec(t.Context(), fmt.Sprintf(`ALTER DATABASE %s SET timezone = '%s'`, database, databaseZone)))(t)
				pool.Reset()
				for _, hostZone := range zones {
					name := databaseZone + " " + hostZone
					run := func(atLeast string) harness.Result {
						return harness.RunCLI(t, []string{"TZ=" + hostZone}, "", "lock", "--store", address, "--name", name, "--at-most=1h", "--at-least", atLeast, "--", "echo", "it ran")
					}
					run("0s").Expect(t, true, "it ran")
					run("30m").Expect(t, true, "it ran")
					run("0s").Expect(t, true, "skipped")

					held := server{Store: pglock.New(pool, "")}.expectHeld(t, lock.Spec{Name: name})
					if time.Since(held.Since).Abs() > 10*time.Minute || held.Until.Sub(held.Since).Round(time.Minute) != 30*time.Minute {
						t.Errorf("it is held by %+v", held)
					}
				}
			}
		})
	}
}
