package sqlstore

import (
	"context"
	"database/sql"

	"github.com/hotaru/hotaru/scheduler-svc/internal/adapters/sqlstore/dialect"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/unixmicro"
)

// keptZoneReleases is about five years of them. Older gaps may still be listed by a former one.
const keptZoneReleases = 30

// ZoneReleases implements engine.ZoneStore.
func (s *Store) ZoneReleases(ctx context.Context) ([]shard.ZoneRecord, error) {
	return zoneReleases(ctx, s.db.Read)
}

// ZoneReleases implements command.Transaction.
func (t transaction) ZoneReleases(ctx context.Context) ([]shard.ZoneRecord, error) {
	return zoneReleases(ctx, t.tx)
}

func zoneReleases(ctx context.Context, from database.Querier) ([]shard.ZoneRecord, error) {
	return database.Collect(ctx, from, func(rows *sql.Rows) (r shard.ZoneRecord, err error) {
		err = rows.Scan(&r.Release, database.ScanTime(&r.LoadedAt), &r.LoadedBy)
		return r, err
	}, `SELECT name, loaded_at, loaded_by FROM zone_data ORDER BY name DESC`)
}

// ZoneArchive implements engine.ZoneStore.
func (s *Store) ZoneArchive(ctx context.Context, release string) (string, error) {
	var archive []byte
	err := s.db.Read.QueryRowContext(ctx, `SELECT (SELECT archive FROM zone_data WHERE name = $1)`, release).Scan(&archive)
	return string(archive), err
}

// PutZoneData implements command.Transaction.
func (t transaction) PutZoneData(ctx context.Context, release shard.ZoneRecord, archive string) error {
	err := t.exec(ctx, `INSERT INTO zone_data (name, loaded_at, loaded_by, archive) VALUES ($1, $2, $3, $4)`,
		release.Release, unixmicro.From(release.LoadedAt), release.LoadedBy, []byte(archive))
	if err != nil {
		return err
	}
	return t.exec(ctx, `DELETE FROM zone_data
		WHERE name NOT IN (SELECT name FROM zone_data ORDER BY name DESC LIMIT $1)
		AND name NOT IN (SELECT name FROM shard_zones)`, keptZoneReleases)
}

// JobsInZones implements query.ZoneJobs.
func (s *Store) JobsInZones(ctx context.Context, zones, groups []string, limit int) ([]job.Record, error) {
	if len(zones) == 0 {
		return nil, nil
	}
	var args dialect.Args
	statement := liveJobs + " AND " + s.OneOf("schedule_zone", zones, &args)
	if len(groups) > 0 {
		statement += " AND job_group IN (" + args.Add(toAny(groups)...) + ")"
	}
	statement += " ORDER BY id LIMIT " + args.Add(limit)
	return database.Collect(ctx, s.db.Read, scanJob, statement, args...)
}
