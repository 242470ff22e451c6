package sqlstore

import (
	"context"
	"database/sql"

	"github.com/hotaru/hotaru/scheduler-svc/internal/adapters/sqlstore/dialect"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/unixmicro"
)

const auditColumns = "made_at, id, actor, action, subject, job_group, reason, was, became"

func auditRow(e *shard.AuditEntry) []any {
	return []any{unixmicro.From(e.At), e.ID, e.Actor, e.Action, e.Subject, e.Group, e.Reason, string(e.Before), string(e.After)}
}

// Audit implements command.Transaction.
func (t transaction) Audit(ctx context.Context, entry shard.AuditEntry) error {
	return t.exec(ctx, `INSERT INTO audit (`+auditColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
		auditRow(&entry)...)
}

// ListAudit implements query.AuditReader.
func (s *Store) ListAudit(ctx context.Context, filter control.AuditQuery) ([]shard.AuditEntry, error) {
	var args dialect.Args
	where := `made_at >= ` + args.Add(unixmicro.From(filter.Since))
	if !filter.BeforeAt.IsZero() {
		where += ` AND (made_at, id) < (` + args.Add(unixmicro.From(filter.BeforeAt), filter.BeforeID) + `)`
	}
	if filter.Subject != "" {
		where += ` AND subject = ` + args.Add(filter.Subject)
	}
	if filter.Actor != "" {
		where += ` AND actor = ` + args.Add(filter.Actor)
	}
	if len(filter.Groups) > 0 {
		where += ` AND job_group IN (` + args.Add(toAny(filter.Groups)...) + `)`
	}
	statement := `SELECT ` + auditColumns + ` FROM audit WHERE ` + where +
		` ORDER BY made_at DESC, id DESC LIMIT ` + args.Add(filter.Limit)
	return database.Collect(ctx, s.db.Read, func(rows *sql.Rows) (e shard.AuditEntry, err error) {
		err = rows.Scan(database.ScanTime(&e.At), &e.ID, &e.Actor, &e.Action, &e.Subject, &e.Group, &e.Reason,
			(*[]byte)(&e.Before), (*[]byte)(&e.After))
		return e, err
	}, statement, args...)
}
