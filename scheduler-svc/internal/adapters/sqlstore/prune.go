package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

// PruneRequests implements app.Pruner. It also forgets nodes that are long dead.
func (s *Store) PruneRequests(ctx context.Context, before time.Time, limit int) (bool, error) {
	if _, err := s.db.Exec(ctx, `DELETE FROM nodes WHERE expires_at < $1`, database.Micros(before)); err != nil {
		return false, fmt.Errorf("delete dead nodes: %w", err)
	}
	decisions, err := s.pruneDecisions(ctx, before, limit)
	if err != nil {
		return false, fmt.Errorf("delete old decisions: %w", err)
	}
	requests, err := s.deleteSome(ctx, "requests", "request_key, shard", limit, `deadline < $2 ORDER BY deadline`, database.Micros(before))
	return decisions || requests, err
}

// PruneRecords implements app.Pruner.
func (s *Store) PruneRecords(ctx context.Context, troublesBefore, auditBefore time.Time, limit int) (bool, error) {
	troubles, err := s.deleteSome(ctx, "troubles", "id", limit, `resolved_at BETWEEN 1 AND $2`, database.Micros(troublesBefore))
	if err != nil {
		return false, err
	}
	audit, err := s.deleteSome(ctx, "audit", "made_at, id", limit, `made_at < $2 ORDER BY made_at`, database.Micros(auditBefore))
	return troubles || audit, err
}

// byDefault selects the rows of a table whose job has no retention of its own.
func byDefault(table string) string {
	return `NOT EXISTS (SELECT 1 FROM jobs WHERE jobs.job_key = ` + table + `.job_key AND retention > 0)`
}

// PruneHistory implements app.Pruner.
func (s *Store) PruneHistory(ctx context.Context, before, now time.Time, limit int) (more bool, err error) {
	// What ended before then was also created before then, which the id tells. A pass
	// goes on from where it was, so that it does not read again the rows that are kept longer.
	firstKept := int64(ident.NewExecution(shard.SerialAt(before), 0))
	usual, more, err := s.deleteExecutions(ctx, limit, `SELECT id FROM history WHERE id > $1 AND id < $2 AND ended_at < $3 AND `+byDefault("history")+` ORDER BY id LIMIT $4`,
		s.prunedTo.Swap(0), firstKept, database.Micros(before), limit)
	if err != nil {
		return false, err
	}
	if len(usual) == limit {
		s.prunedTo.Store(slices.Max(usual))
	}
	_, moreOwn, err := s.deleteExecutions(ctx, limit, `SELECT history.id FROM jobs JOIN history ON history.job_key = jobs.job_key
		WHERE retention > 0 AND scheduled_at < $1 - retention AND ended_at < $1 - retention LIMIT $2`, database.Micros(now), limit)
	more = more || moreOwn
	if err != nil || more {
		return more, err
	}
	for _, rest := range []struct {
		table, key, where string
		bound             int64
	}{
		{"gaps", "job_key, first_at", `last_at < $2 AND ` + byDefault("gaps"), database.Micros(before)},
		{"gaps", "job_key, first_at", `job_key IN (SELECT job_key FROM jobs WHERE retention > 0)
			AND last_at < $2 - (SELECT retention FROM jobs WHERE jobs.job_key = gaps.job_key)`, database.Micros(now)},
		// Chunks can arrive for an execution that does not exist.
		{"logs", "execution_id, position", `execution_id < $2
			AND NOT EXISTS (SELECT 1 FROM history WHERE id = execution_id) AND NOT EXISTS (SELECT 1 FROM unfinished WHERE id = execution_id)`, firstKept},
		{"receipts", "id", `execution_id < $2
			AND NOT EXISTS (SELECT 1 FROM history WHERE history.id = execution_id) AND NOT EXISTS (SELECT 1 FROM unfinished WHERE unfinished.id = execution_id)`, firstKept},
		{"outbox", "topic, shard, serial", `serial < $2`, shard.SerialAt(before)},
	} {
		full, err := s.deleteSome(ctx, rest.table, rest.key, limit, rest.where, rest.bound)
		more = more || full
		if err != nil {
			return false, err
		}
	}
	return more, nil
}

// deleteExecutions deletes from history the ids that a query selects, and returns them. Their logs
// go first, and it deletes no execution if those alone reach the limit.
func (s *Store) deleteExecutions(ctx context.Context, limit int, query string, args ...any) (ids []int64, more bool, err error) {
	ids, err = database.Collect(ctx, s.db.Read, func(rows *sql.Rows) (id int64, err error) {
		err = rows.Scan(&id)
		return id, err
	}, query, args...)
	if len(ids) == 0 {
		return nil, false, err
	}
	list := arguments{limit}
	in := ` IN (` + list.add(anys(ids)...) + `)`
	if more, err := s.deleteSome(ctx, "logs", "execution_id, position", limit, "execution_id"+in, list[1:]...); more || err != nil {
		return nil, more, err
	}
	more, err = s.deleteSome(ctx, "history", "id", limit, "id"+in, list[1:]...)
	return ids, more, err
}

// deleteSome reports whether it reached the limit. where numbers its parameters from $2.
func (s *Store) deleteSome(ctx context.Context, table, key string, limit int, where string, args ...any) (bool, error) {
	count, err := changed(s.db.Exec(ctx,
		fmt.Sprintf(`DELETE FROM %[1]s WHERE (%[2]s) IN (SELECT %[2]s FROM %[1]s WHERE %[3]s LIMIT $1)`, table, key, where),
		append([]any{limit}, args...)...))
	if err != nil {
		return false, fmt.Errorf("delete from %s: %w", table, err)
	}
	return count == int64(limit), nil
}
