package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hotaru/hotaru/scheduler-svc/internal/adapters/sqlstore/dialect"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/query"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/unixmicro"
)

const executionColumns = `id, job_key, version, scheduled_at, ended_at, state, body`

func scanExecution(rows *sql.Rows) (*execution.Execution, error) {
	var e execution.Execution
	var body sql.RawBytes
	if err := rows.Scan(executionFields(&e, &body)...); err != nil {
		return nil, err
	}
	return e.WithBody(body), nil
}

// executionFields returns where to scan executionColumns to.
func executionFields(e *execution.Execution, body any) []any {
	return []any{&e.ID, &e.JobKey, &e.Version, database.ScanTime(&e.ScheduledAt), database.ScanTime(&e.EndedAt), &e.State, body}
}

// Finished implements engine.ShardStore.
func (s *Store) Finished(ctx context.Context, ids []ident.Execution) ([]*execution.Execution, error) {
	// An id that stood in two chunks would be found twice.
	numbers := make([]int64, len(ids))
	for i, id := range ids {
		numbers[i] = int64(id)
	}
	slices.Sort(numbers)
	return collectIn(ctx, s.db.Read, scanExecution, `SELECT `+executionColumns+` FROM history WHERE id IN `, slices.Compact(numbers))
}

// Execution implements query.ExecutionReader.
func (s *Store) Execution(ctx context.Context, id ident.Execution) (*execution.Execution, error) {
	found, err := s.executionReads.Do(ctx, int64(id))
	row, ok := found[id]
	if !ok {
		return nil, err
	}
	return row.columns.WithBody(row.body), err
}

// ListExecutions implements query.ExecutionReader.
func (s *Store) ListExecutions(ctx context.Context, filter control.ExecutionQuery, page query.Page) ([]*execution.Execution, error) {
	var args dialect.Args
	where, order, paged := "true", "id DESC", page.After != query.Position{}
	switch {
	case filter.Job != "":
		where, order = `job_key = (SELECT job_key FROM jobs WHERE jobs.id = `+args.Add(filter.Job)+`)`, "scheduled_at DESC, id DESC"
		if paged {
			where += ` AND (scheduled_at, id) < (` + args.Add(page.After.Major, page.After.Minor) + `)`
		}
	case paged:
		where = `id < ` + args.Add(page.After.Minor)
	}
	where += inState(execution.State(filter.State), &args)
	if len(filter.Jobs) > 0 {
		where += ` AND job_key IN (SELECT job_key FROM jobs WHERE ` + s.OneOf("jobs.id", filter.Jobs, &args) + `)`
	}
	if len(filter.Groups) > 0 {
		where += ` AND job_key IN (SELECT job_key FROM jobs WHERE job_group IN (` + args.Add(toAny(filter.Groups)...) + `))`
	}
	if !filter.Since.IsZero() {
		where += ` AND id >= ` + args.Add(int64(query.FirstIDAt(filter.Since)))
	}
	if !filter.Before.IsZero() {
		where += ` AND id < ` + args.Add(int64(query.FirstIDAt(filter.Before)))
	}
	limit := args.Add(page.Limit)
	statement := fromBothTables(where, order, limit)
	if filter.Unfinished {
		statement = fmt.Sprintf(`SELECT %s FROM unfinished WHERE %s ORDER BY %s LIMIT %s`, executionColumns, where, order, limit)
	}
	return database.Collect(ctx, s.db.Read, scanExecution, statement, args...)
}

// inState returns a further condition, or none for no state.
func inState(state execution.State, args *dialect.Args) string {
	if state == "" {
		return ""
	}
	condition := ` AND state = ` + args.Add(string(state))
	if state != execution.Succeeded {
		condition += ` AND state <> 'succeeded'` // This lets the planner see that history_of_trouble applies.
	}
	return condition
}

// RecentExecutions implements query.JobLister. It is one statement, for the same reason as fromBothTables.
func (s *Store) RecentExecutions(ctx context.Context, keys []job.Key, limit int) (map[job.Key][]*execution.Execution, error) {
	const order = "ORDER BY scheduled_at DESC, id DESC"
	var args dialect.Args
	var parts, list []string
	for _, key := range keys {
		placeholder := args.Add(int64(key))
		list = append(list, placeholder)
		parts = append(parts, fmt.Sprintf(`SELECT id FROM (SELECT id FROM history WHERE job_key = %s %s LIMIT %d) AS cold`,
			placeholder, order, limit))
	}
	// Unfinished work has no index by job, so it is scanned once for all of them.
	found, err := database.Collect(ctx, s.db.Read, scanExecution, fmt.Sprintf(`
		SELECT %[1]s FROM history WHERE id IN (%[2]s)
		UNION ALL
		SELECT %[1]s FROM unfinished WHERE id IN (SELECT id FROM (
			SELECT id, row_number() OVER (PARTITION BY job_key %[3]s) AS place FROM unfinished WHERE job_key IN (%[4]s)
		) AS hot WHERE place <= %[5]d)
		%[3]s`, executionColumns, strings.Join(parts, " UNION ALL "), order, strings.Join(list, ", "), limit), args...)
	recent := map[job.Key][]*execution.Execution{}
	for _, e := range found {
		if len(recent[e.JobKey]) < limit {
			recent[e.JobKey] = append(recent[e.JobKey], e)
		}
	}
	return recent, err
}

// ExecutionsBetween implements query.SlotReader.
func (s *Store) ExecutionsBetween(ctx context.Context, key job.Key, from, to time.Time, limit int) ([]*execution.Execution, error) {
	return database.Collect(ctx, s.db.Read, scanExecution,
		fromBothTables(`job_key = $1 AND scheduled_at BETWEEN $2 AND $3`, "scheduled_at, id", "$4"),
		int64(key), unixmicro.From(from), unixmicro.From(to), limit)
}

// fromBothTables is one statement, so it sees an execution that is just ending exactly once.
func fromBothTables(where, order, limit string) string {
	return fmt.Sprintf(`
		SELECT * FROM (SELECT %[1]s FROM unfinished WHERE %[2]s ORDER BY %[3]s LIMIT %[4]s) AS hot
		UNION ALL
		SELECT * FROM (SELECT %[1]s FROM history WHERE %[2]s ORDER BY %[3]s LIMIT %[4]s) AS cold
		ORDER BY %[3]s LIMIT %[4]s`, executionColumns, where, order, limit)
}
