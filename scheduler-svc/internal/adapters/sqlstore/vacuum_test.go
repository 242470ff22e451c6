package sqlstore

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/scheduler-svc/internal/app/diagnostics"
)

func TestAnOpenSnapshotBlocksVacuumUntilItEnds(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		if f.db.Pool == nil {
			equal(t, "blockers", must(f.VacuumBlockers(f.ctx)), nil)
			return
		}
		tx := must(f.db.Read.BeginTx(f.ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead}))
		var pid int
		f.ok(tx.QueryRowContext(f.ctx, `SELECT pg_backend_pid()`).Scan(&pid))
		blocks := func() bool {
			return slices.ContainsFunc(must(f.VacuumBlockers(f.ctx)), func(b diagnostics.VacuumBlocker) bool {
				return strings.Contains(b.Name, fmt.Sprintf("process %d (user hotaru", pid)) && !b.Since.IsZero()
			})
		}
		equal(t, "while it is open", blocks(), true)
		f.ok(tx.Rollback())
		equal(t, "afterwards", blocks(), false)
	})
}
