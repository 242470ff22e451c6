package postgres

import (
	"context"
	"database/sql"

	"github.com/hotaru/hotaru/scheduler-svc/internal/app/diagnostics"
	"github.com/hotaru/hotaru/shared/database"
)

// VacuumBlockers implements diagnostics.VacuumStore. A session's snapshot holds back only its own database, and
// a replica's holds back all. PostgreSQL hides when another user's transaction began from most users.
func (d *Dialect) VacuumBlockers(ctx context.Context) ([]diagnostics.VacuumBlocker, error) {
	return database.Collect(ctx, d.db.Read, func(rows *sql.Rows) (blocker diagnostics.VacuumBlocker, err error) {
		var since sql.NullTime
		err = rows.Scan(&blocker.Name, &blocker.Horizon, &since)
		blocker.Since = since.Time
		return blocker, err
	}, `
		SELECT format('the transaction of process %s (user %s, application "%s")', pid, usename, application_name),
			coalesce(backend_xid, backend_xmin)::text, xact_start
		FROM pg_stat_activity
		WHERE coalesce(backend_xid, backend_xmin) IS NOT NULL AND usename IS NOT NULL AND pid <> pg_backend_pid()
			AND coalesce(datname, current_database()) = current_database() AND coalesce(query, '') NOT ILIKE 'vacuum%'
		UNION ALL
		SELECT format('the prepared transaction "%s"', gid), transaction::text, prepared FROM pg_prepared_xacts
		UNION ALL
		SELECT format('the replication slot "%s"', slot_name), xmin::text, NULL FROM pg_replication_slots WHERE xmin IS NOT NULL
		LIMIT 1000`)
}
