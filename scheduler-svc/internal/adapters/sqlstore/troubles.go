package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"github.com/hotaru/hotaru/scheduler-svc/internal/app/diagnostics"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/unixmicro"
)

const (
	troubleColumns = "id, job_key, kind, since, resolved_at, occurrences, detail, execution_id, coded_detail"
	allTroubles    = `SELECT ` + troubleColumns + ` FROM troubles`
)

func scanTrouble(rows *sql.Rows) (t shard.TroubleRecord, err error) {
	var coded sql.RawBytes
	err = rows.Scan(&t.ID, &t.Job, &t.Kind, database.ScanTime(&t.Since), database.ScanTime(&t.ResolvedAt),
		&t.Count, &t.Detail, &t.Execution, &coded)
	// A node of an earlier release changes the detail, and leaves the code of the one before.
	var detail text.Message
	if json.Unmarshal(coded, &detail) == nil && detail.Text == t.Detail {
		t.Coded = detail.Coded
	}
	return t, err
}

func troubleRow(t *shard.TroubleRecord) []any {
	coded, _ := json.Marshal(text.Message{Text: t.Detail, Coded: t.Coded}) // It is only text.
	return []any{
		t.ID, int64(t.Job), string(t.Kind), unixmicro.From(t.Since), unixmicro.From(t.ResolvedAt),
		t.Count, t.Detail, int64(t.Execution), string(coded),
	}
}

// Troubles implements diagnostics.TroubleReader.
func (s *Store) Troubles(ctx context.Context, resolvedSince time.Time, limit int) ([]shard.TroubleRecord, error) {
	return database.Collect(ctx, s.db.Read, scanTrouble,
		allTroubles+` WHERE resolved_at = 0 OR resolved_at > $1 ORDER BY resolved_at, id LIMIT $2`, unixmicro.From(resolvedSince), limit)
}

// JobsByKey implements query.StatsStore.
func (s *Store) JobsByKey(ctx context.Context, keys []job.Key) ([]job.Record, error) {
	return collectIn(ctx, s.db.Read, scanJob, allJobs+` WHERE jobs.job_key IN `, keys)
}

// JobsWithDeadline implements diagnostics.JobScanner.
func (s *Store) JobsWithDeadline(ctx context.Context) ([]job.Record, error) {
	return database.Collect(ctx, s.db.Read, scanJob, liveJobs+` AND has_deadline = 1`)
}

// OverdueJobs implements diagnostics.JobScanner.
func (s *Store) OverdueJobs(ctx context.Context, before time.Time, limit int) ([]job.Record, error) {
	return database.Collect(ctx, s.db.Read, scanJob,
		liveJobs+` AND paused_at = 0 AND (next_at BETWEEN 1 AND $1 OR next_at IS NULL) ORDER BY next_at LIMIT $2`,
		unixmicro.From(before), limit)
}

// Demand implements diagnostics.JobScanner.
func (s *Store) Demand(ctx context.Context, withTroubled bool) ([]diagnostics.Demand, error) {
	idle := `SELECT job_key FROM cursors WHERE next_at = 0 EXCEPT SELECT job_key FROM unfinished`
	if withTroubled {
		idle += ` EXCEPT SELECT job_key FROM troubles WHERE resolved_at = 0`
	}
	// A job that is triggered by hand has no next slot either, and still needs its executor.
	return database.Collect(ctx, s.db.Read, func(rows *sql.Rows) (d diagnostics.Demand, err error) {
		var needs sql.RawBytes
		err = rows.Scan(&d.Executor, &d.Group, &needs, &d.Jobs, &d.Example)
		_ = json.Unmarshal(needs, &d.Needs) // Corrupt ones ask for a handler that nobody has.
		return d, err
	}, `SELECT executor, job_group, needs, count(*), min(id) FROM jobs
		LEFT JOIN (`+idle+`) idle ON idle.job_key = jobs.job_key
		WHERE deleted_at = 0 AND paused_at = 0 AND (idle.job_key IS NULL OR schedule_kind = '')
		GROUP BY executor, job_group, needs ORDER BY executor, job_group, needs`)
}
