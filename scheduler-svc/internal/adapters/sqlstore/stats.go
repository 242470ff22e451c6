package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/scheduler-svc/internal/adapters/sqlstore/dialect"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/query"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/unixmicro"
)

// HistoryHeads implements query.StatsStore.
func (s *Store) HistoryHeads(ctx context.Context, state execution.State, ranges []query.IDRange, limit int) ([]query.RangeHead, error) {
	var args dialect.Args
	values := make([]string, len(ranges))
	for i, r := range ranges {
		values[i] = fmt.Sprintf("(%d, CAST(%s AS bigint), CAST(%s AS bigint))", i, args.Add(int64(r.From)), args.Add(int64(r.To)))
	}
	within := `FROM history WHERE id >= low AND id < high` + inState(state, &args)
	statement := fmt.Sprintf(`WITH ranges (number, low, high) AS (VALUES %[1]s) SELECT
		coalesce((SELECT string_agg(CAST(id AS text), ' ') FROM (SELECT id %[2]s ORDER BY id LIMIT %[3]d) AS head), ''),
		coalesce((SELECT id %[2]s ORDER BY id DESC LIMIT 1), 0)
		FROM ranges ORDER BY number`, strings.Join(values, ", "), within, limit)
	return database.Collect(ctx, s.db.Read, func(rows *sql.Rows) (head query.RangeHead, err error) {
		var list string
		if err := rows.Scan(&list, &head.Last); err != nil {
			return head, err
		}
		for text := range strings.FieldsSeq(list) {
			id, err := strconv.ParseInt(text, 10, 64)
			if err != nil {
				return head, err
			}
			head.IDs = append(head.IDs, ident.Execution(id))
		}
		slices.Sort(head.IDs)
		return head, nil
	}, statement, args...)
}

// ExecutionStats implements query.StatsStore. The spread is that of the version which ran, if that is still kept.
func (s *Store) ExecutionStats(ctx context.Context, ids []ident.Execution) ([]query.ExecutionStat, error) {
	const versionThatRan = ` AS ran WHERE ran.job_key = history.job_key AND ran.version = history.version`
	return collectIn(ctx, s.db.Read, func(rows *sql.Rows) (query.ExecutionStat, error) {
		var columns execution.Execution
		var body sql.RawBytes
		var spread spec.Duration
		if err := rows.Scan(append(executionFields(&columns, &body), &spread)...); err != nil {
			return query.ExecutionStat{}, err
		}
		e := columns.WithBody(body)
		return query.StatOf(e, job.OffsetOf(e.Job, spec.Schedule{Spread: spread})), nil
	}, `SELECT `+executionColumns+`, coalesce(
			(SELECT schedule_spread FROM jobs`+versionThatRan+`), (SELECT schedule_spread FROM superseded_jobs`+versionThatRan+`), '')
		FROM history WHERE id IN `, ids)
}

// DueJobs implements query.StatsStore. Ids hash to shards, so the first few are a fair sample.
func (s *Store) DueJobs(ctx context.Context, before time.Time, limit int) ([]query.DueJob, float64, error) {
	var beyond job.Key
	_, end := job.KeyRange(s.Shards - 1)
	err := s.db.Read.QueryRowContext(ctx, `SELECT coalesce((SELECT job_key FROM cursors ORDER BY job_key LIMIT 1 OFFSET $1), $2)`,
		limit, int64(end)).Scan(&beyond)
	if err != nil {
		return nil, 0, err
	}
	shards := 1
	for ; shards < s.Shards; shards++ {
		if _, last := job.KeyRange(shards); last > beyond {
			break
		}
	}
	_, last := job.KeyRange(shards - 1)
	due, err := database.Collect(ctx, s.db.Read, func(rows *sql.Rows) (due query.DueJob, err error) {
		err = rows.Scan(&due.Key, &due.Group, database.ScanTime(&due.Next))
		return due, err
	}, `SELECT jobs.job_key, job_group, next_at FROM cursors JOIN jobs ON jobs.job_key = cursors.job_key
		WHERE cursors.job_key <= $1 AND jobs.job_key <= $1 AND deleted_at = 0 AND paused_at = 0
		AND next_at < $2 AND (next_at <> 0 OR schedule_kind = 'delay')`,
		int64(last), unixmicro.From(before))
	return due, float64(shards) / float64(s.Shards), err
}
