package sqlstore

import (
	"context"
	"fmt"

	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

// Load implements engine.ShardStore.
func (s *Store) Load(ctx context.Context, lease shard.Lease) (shard.Snapshot, error) {
	snapshot := shard.Snapshot{Lease: lease}
	err := s.db.Read.QueryRowContext(ctx, `
		SELECT serial, report_position, restored <> 0, coalesce(name, '')
		FROM shards LEFT JOIN shard_zones USING (shard) WHERE shard = $1`, lease.Shard).
		Scan(&snapshot.Serial, &snapshot.ReportPosition, &snapshot.Restored, &snapshot.ZoneRelease)
	if err != nil {
		return snapshot, fmt.Errorf("read the shard: %w", err)
	}

	first, last := job.KeyRange(lease.Shard)
	snapshot.Jobs, err = database.Collect(ctx, s.db.Read, scanJob, `
		SELECT `+jobColumns+` FROM jobs LEFT JOIN cursors ON cursors.job_key = jobs.job_key AND cursors.job_key BETWEEN $1 AND $2
		WHERE jobs.job_key BETWEEN $1 AND $2`, int64(first), int64(last))
	if err != nil {
		return snapshot, fmt.Errorf("read jobs: %w", err)
	}

	snapshot.Unfinished, err = database.Collect(ctx, s.db.Read, scanExecution,
		`SELECT `+executionColumns+` FROM unfinished WHERE id % $1 = $2 ORDER BY id`, ident.MaxShards, lease.Shard)
	if err != nil {
		return snapshot, fmt.Errorf("read unfinished executions: %w", err)
	}

	snapshot.Journal, err = s.journal(ctx, lease.Shard)
	if err != nil {
		return snapshot, fmt.Errorf("read the journal: %w", err)
	}

	snapshot.Reservations, err = s.reservations(ctx, lease.Shard)
	if err != nil {
		return snapshot, fmt.Errorf("read reservations: %w", err)
	}

	snapshot.Troubles, err = database.Collect(ctx, s.db.Read, scanTrouble,
		allTroubles+` WHERE resolved_at = 0 AND job_key BETWEEN $1 AND $2`, int64(first), int64(last))
	if err != nil {
		return snapshot, fmt.Errorf("read troubles: %w", err)
	}

	snapshot.Versions, err = database.Collect(ctx, s.db.Read, scanVersion, `SELECT `+versionColumns+` FROM superseded_jobs
		WHERE (job_key, version) IN (SELECT job_key, version FROM unfinished WHERE job_key BETWEEN $1 AND $2)`, int64(first), int64(last))
	if err != nil {
		return snapshot, fmt.Errorf("read superseded jobs: %w", err)
	}
	return snapshot, nil
}
