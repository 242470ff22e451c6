package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/hotaru/hotaru/scheduler-svc/internal/adapters/sqlstore/dialect"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/query"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/unixmicro"
)

// pruneStep deletes up to limit rows with each of several statements. After an error it runs no more of them.
type pruneStep struct {
	db    *database.DB
	limit int
	// more is set once a statement has reached the limit, so that rows may be left.
	more bool
	err  error
}

func (p *pruneStep) delete(ctx context.Context, statement string, args ...any) {
	if p.err != nil {
		return
	}
	var count int64
	count, p.err = rowsAffected(p.db.Exec(ctx, statement, args...))
	p.more = p.more || count == int64(p.limit)
}

func (p *pruneStep) result(what string) (more bool, err error) {
	if p.err != nil {
		return false, fmt.Errorf("delete %s: %w", what, p.err)
	}
	return p.more, nil
}

// PruneRequests implements engine.Pruner. It also deletes old decisions, and nodes that are long dead.
func (s *Store) PruneRequests(ctx context.Context, before time.Time, limit int) (bool, error) {
	step, cutoff := pruneStep{db: s.db, limit: limit}, unixmicro.From(before)
	if _, err := s.db.Exec(ctx, `DELETE FROM nodes WHERE expires_at < $1`, cutoff); err != nil {
		return false, fmt.Errorf("delete dead nodes: %w", err)
	}
	// A decision is kept for as long as a shard holds a reservation for it.
	step.delete(ctx, `DELETE FROM decisions WHERE change_key IN (SELECT change_key FROM decisions
		WHERE deadline < $2 AND change_key NOT IN (SELECT change_key FROM reservations) ORDER BY deadline LIMIT $1)`, limit, cutoff)
	step.delete(ctx, `DELETE FROM requests WHERE (request_key, shard) IN (SELECT request_key, shard FROM requests
		WHERE deadline = $2 AND outcome <> '' AND made_at < $3 LIMIT $1)`, limit, noDeadline, cutoff)
	step.delete(ctx, `DELETE FROM requests WHERE (request_key, shard) IN (SELECT request_key, shard FROM requests
		WHERE deadline < $2 ORDER BY deadline LIMIT $1)`, limit, cutoff)
	return step.result("old decisions and requests")
}

// PruneRecords implements engine.Pruner.
func (s *Store) PruneRecords(ctx context.Context, troublesBefore, auditBefore time.Time, limit int) (bool, error) {
	step := pruneStep{db: s.db, limit: limit}
	step.delete(ctx, `DELETE FROM troubles WHERE id IN (SELECT id FROM troubles
		WHERE resolved_at BETWEEN 1 AND $2 LIMIT $1)`, limit, unixmicro.From(troublesBefore))
	step.delete(ctx, `DELETE FROM audit WHERE (made_at, id) IN (SELECT made_at, id FROM audit
		WHERE made_at < $2 ORDER BY made_at LIMIT $1)`, limit, unixmicro.From(auditBefore))
	return step.result("old troubles and audit entries")
}

// PruneHistory implements engine.Pruner.
func (s *Store) PruneHistory(ctx context.Context, before, now time.Time, limit int) (bool, error) {
	if more, err := s.pruneExecutions(ctx, before, now, limit); more || err != nil {
		return more, err
	}
	step, firstKept := pruneStep{db: s.db, limit: limit}, int64(query.FirstIDAt(before))
	step.delete(ctx, `DELETE FROM gaps WHERE (job_key, first_at) IN (SELECT job_key, first_at FROM gaps
		WHERE last_at < $2 AND NOT EXISTS (SELECT 1 FROM jobs WHERE jobs.job_key = gaps.job_key AND retention > 0) LIMIT $1)`,
		limit, unixmicro.From(before))
	step.delete(ctx, `DELETE FROM gaps WHERE (job_key, first_at) IN (SELECT job_key, first_at FROM gaps
		WHERE job_key IN (SELECT job_key FROM jobs WHERE retention > 0)
		AND last_at < $2 - (SELECT retention FROM jobs WHERE jobs.job_key = gaps.job_key) LIMIT $1)`, limit, unixmicro.From(now))
	// Chunks can arrive for an execution that does not exist.
	step.delete(ctx, `DELETE FROM logs WHERE (execution_id, position) IN (SELECT execution_id, position FROM logs
		WHERE execution_id < $2 AND `+executionIsGone+` LIMIT $1)`, limit, firstKept)
	step.delete(ctx, `DELETE FROM receipts WHERE id IN (SELECT id FROM receipts
		WHERE execution_id < $2 AND `+executionIsGone+` LIMIT $1)`, limit, firstKept)
	step.delete(ctx, `DELETE FROM outbox WHERE (topic, shard, serial) IN (SELECT topic, shard, serial FROM outbox
		WHERE serial < $2 LIMIT $1)`, limit, shard.SerialAt(before))
	return step.result("old gaps, logs, receipts and events")
}

const executionIsGone = `NOT EXISTS (SELECT 1 FROM history WHERE history.id = execution_id)
	AND NOT EXISTS (SELECT 1 FROM unfinished WHERE unfinished.id = execution_id)`

// pruneExecutions deletes those of the jobs with no retention of their own, and then those of the other jobs.
func (s *Store) pruneExecutions(ctx context.Context, before, now time.Time, limit int) (bool, error) {
	// What ended before then was also created before then, which the id tells. A pass
	// goes on from where it was, so that it does not read again the rows that are kept longer.
	from := s.prunedTo.Swap(0)
	ids, err := database.Collect(ctx, s.db.Read, scanID, `
		SELECT id FROM history WHERE id > $1 AND id < $2 AND ended_at < $3
		AND NOT EXISTS (SELECT 1 FROM jobs WHERE jobs.job_key = history.job_key AND retention > 0) ORDER BY id LIMIT $4`,
		from, int64(query.FirstIDAt(before)), unixmicro.From(before), limit)
	if err != nil {
		return false, err
	}
	deleted, more, err := s.deleteExecutions(ctx, ids, limit)
	if err != nil {
		return false, err
	}
	if deleted && len(ids) == limit {
		s.prunedTo.Store(slices.Max(ids))
	}

	ids, err = database.Collect(ctx, s.db.Read, scanID, `
		SELECT history.id FROM jobs JOIN history ON history.job_key = jobs.job_key
		WHERE retention > 0 AND scheduled_at < $1 - retention AND ended_at < $1 - retention LIMIT $2`, unixmicro.From(now), limit)
	if err != nil {
		return false, err
	}
	_, moreOwn, err := s.deleteExecutions(ctx, ids, limit)
	return more || moreOwn, err
}

func scanID(rows *sql.Rows) (id int64, err error) {
	err = rows.Scan(&id)
	return id, err
}

// deleteExecutions deletes executions from history. Their logs go first, and if those alone reach the limit, the executions stay.
func (s *Store) deleteExecutions(ctx context.Context, ids []int64, limit int) (deleted, more bool, err error) {
	if len(ids) == 0 {
		return false, false, nil
	}
	step, args := pruneStep{db: s.db, limit: limit}, dialect.Args{limit}
	list := args.Add(toAny(ids)...)
	step.delete(ctx, `DELETE FROM logs WHERE (execution_id, position) IN (SELECT execution_id, position FROM logs
		WHERE execution_id IN (`+list+`) LIMIT $1)`, args...)
	deleted = !step.more
	if deleted {
		step.delete(ctx, `DELETE FROM history WHERE id IN (SELECT id FROM history WHERE id IN (`+list+`) LIMIT $1)`, args...)
	}
	more, err = step.result("old executions")
	return deleted, more, err
}
