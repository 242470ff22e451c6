package sqlstore

import (
	"context"
	"database/sql"
	"slices"
	"time"
	"unique"

	"github.com/hotaru/hotaru/scheduler-svc/internal/adapters/sqlstore/dialect"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/query"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/unixmicro"
)

const (
	jobColumns = `jobs.job_key, id, version, document, job_group, executor, created_at, updated_at, updated_by, deleted_at,
		paused_at, paused_by, pause_reason, paused_until, retention, has_deadline <> 0, needs, reach,
		coalesce(next_at, 0), coalesce(last_at, 0), next_at IS NULL`
	allJobs  = `SELECT ` + jobColumns + ` FROM jobs LEFT JOIN cursors ON cursors.job_key = jobs.job_key`
	liveJobs = allJobs + ` WHERE deleted_at = 0`

	// idsPerQuery bounds a list of parameters.
	idsPerQuery = 500
)

func scanJob(rows *sql.Rows) (r job.Record, err error) {
	var pause job.Pause
	var retention int64
	err = rows.Scan(&r.Key, &r.ID, &r.Version, &r.Document, &r.Group, &r.Executor,
		database.ScanTime(&r.CreatedAt), database.ScanTime(&r.UpdatedAt), &r.UpdatedBy, database.ScanTime(&r.DeletedAt),
		database.ScanTime(&pause.At), &pause.Actor, &pause.Reason, database.ScanTime(&pause.Until),
		&retention, &r.HasDeadline, &r.Requirements, &r.AllowedGroups,
		database.ScanTime(&r.Cursor.Next), database.ScanTime(&r.Cursor.Last), &r.NoCursor)
	r.Retention = time.Duration(retention) * time.Microsecond
	// A million jobs have only a few values of each of these, so they share the strings.
	for _, text := range [...]*string{&r.Group, &r.Executor, &r.UpdatedBy, &r.Requirements, &r.AllowedGroups} {
		*text = unique.Make(*text).Value()
	}
	if !pause.At.IsZero() {
		r.Pause = new(pause)
	}
	return r, err
}

// Jobs implements query.JobFinder.
func (s *Store) Jobs(ctx context.Context, ids []string) ([]job.Record, error) {
	// An id that the database would refuse must not fail the batch of other callers.
	if len(ids) == 1 && job.CheckText("", ids[0]) == nil {
		found, err := s.jobReads.Do(ctx, ids[0])
		if record, ok := found[ids[0]]; ok {
			return []job.Record{record}, err
		}
		return nil, err
	}
	return collectIn(ctx, s.db.Read, scanJob, liveJobs+` AND id IN `, ids)
}

// collectIn runs a query that ends in "IN " for any number of values.
func collectIn[T, V any](
	ctx context.Context, q database.Querier, scan func(*sql.Rows) (T, error), statement string, values []V,
) ([]T, error) {
	var all []T
	for chunk := range slices.Chunk(values, idsPerQuery) {
		var args dialect.Args
		list := args.Add(toAny(chunk)...)
		found, err := database.Collect(ctx, q, scan, statement+"("+list+")", args...)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// JobsIncludingDeleted implements query.JobFinder.
func (s *Store) JobsIncludingDeleted(ctx context.Context, ids []string) ([]job.Record, error) {
	return collectIn(ctx, s.db.Read, scanJob, allJobs+` WHERE id IN `, ids)
}

// ListJobs implements query.JobLister.
func (s *Store) ListJobs(ctx context.Context, filter control.JobQuery, page query.Page) ([]job.Record, error) {
	var args dialect.Args
	statement := liveJobs
	if len(filter.Groups) > 0 {
		statement += ` AND job_group IN (` + args.Add(toAny(filter.Groups)...) + `)`
	}
	if len(filter.IDs) > 0 {
		statement += ` AND id IN (` + args.Add(toAny(filter.IDs)...) + `)`
	}
	if filter.Executor != "" {
		statement += ` AND executor = ` + args.Add(filter.Executor)
	}
	if filter.Paused {
		statement += ` AND paused_at <> 0`
	}
	for name, value := range filter.Labels {
		statement += ` AND ` + s.Contains("labels", args.Add(labelTerm(name, value)))
	}
	if filter.Search != "" {
		statement += ` AND ` + s.Contains("search_text", args.Add(foldCase(filter.Search)))
	}
	if page.After != (query.Position{}) {
		statement += ` AND (created_at, jobs.job_key) < (` + args.Add(page.After.Major, page.After.Minor) + `)`
	}
	statement += ` ORDER BY created_at DESC, jobs.job_key DESC LIMIT ` + args.Add(page.Limit)
	return database.Collect(ctx, s.db.Read, scanJob, statement, args...)
}

// ListGaps implements query.JobLister.
func (s *Store) ListGaps(ctx context.Context, key job.Key, page query.Page) ([]job.Gap, error) {
	var args dialect.Args
	statement := allGaps + ` WHERE job_key = ` + args.Add(int64(key))
	if page.After != (query.Position{}) {
		statement += ` AND first_at < ` + args.Add(page.After.Major)
	}
	statement += ` ORDER BY first_at DESC LIMIT ` + args.Add(page.Limit)
	return database.Collect(ctx, s.db.Read, scanGap, statement, args...)
}

// GapsBetween implements query.SlotReader.
func (s *Store) GapsBetween(ctx context.Context, key job.Key, from, to time.Time, limit int) ([]job.Gap, error) {
	// Gaps do not overlap, so only the last that began before the period can reach into it.
	return database.Collect(ctx, s.db.Read, scanGap, allGaps+`
		WHERE job_key = $1 AND last_at >= $2 AND first_at <= $3
		AND first_at >= coalesce((SELECT max(first_at) FROM gaps WHERE job_key = $1 AND first_at <= $2), 0) ORDER BY first_at LIMIT $4`,
		int64(key), unixmicro.From(from), unixmicro.From(to), limit)
}

const allGaps = `SELECT job_key, first_at, last_at, slots, reason, actor, detail, awaited_id FROM gaps`

func scanGap(rows *sql.Rows) (g job.Gap, err error) {
	err = rows.Scan(&g.Job, database.ScanTime(&g.First), database.ScanTime(&g.Last), &g.Slots, &g.Reason, &g.Actor, &g.Detail, &g.Awaited)
	return g, err
}

// ListVersions implements query.JobFinder.
func (s *Store) ListVersions(ctx context.Context, key job.Key, page query.Page) ([]job.Version, error) {
	return database.Collect(ctx, s.db.Read, scanVersion, `SELECT `+versionColumns+` FROM superseded_jobs
		WHERE job_key = $1 AND version < $2 ORDER BY version DESC LIMIT $3`, int64(key), page.After.Major, page.Limit)
}

const versionColumns = `job_key, version, document, saved_at, saved_by`

func scanVersion(rows *sql.Rows) (v job.Version, err error) {
	err = rows.Scan(&v.Key, &v.Version, &v.Document, database.ScanTime(&v.SavedAt), &v.SavedBy)
	return v, err
}
