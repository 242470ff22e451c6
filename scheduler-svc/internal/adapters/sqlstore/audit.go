package sqlstore

import (
	"context"
	"database/sql"
	"strings"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/database"
)

const auditColumns = "made_at id actor action subject job_group reason was became"

func auditRow(e *api.AuditEntry) []any {
	return []any{database.Micros(e.At), e.ID, e.Actor, e.Action, e.Subject, e.Group, e.Reason, string(e.Before), string(e.After)}
}

// beginAudited starts a change that the scheduler or the host makes by itself. It has every node read the rules again.
func beginAudited(ctx context.Context, tx *sql.Tx, entry api.AuditEntry) error {
	if _, err := (transaction{tx}).LockRules(ctx); err != nil {
		return err
	}
	return insertAudit(ctx, tx, entry)
}

func insertAudit(ctx context.Context, tx *sql.Tx, entry api.AuditEntry) error {
	var args arguments
	values := args.add(auditRow(&entry)...)
	_, err := tx.ExecContext(ctx, `INSERT INTO audit (`+strings.ReplaceAll(auditColumns, " ", ", ")+`) VALUES (`+values+`)`, args...)
	return err
}

// ListAudit implements app.Records.
func (s *Store) ListAudit(ctx context.Context, query control.AuditQuery) ([]api.AuditEntry, error) {
	var args arguments
	where := `made_at >= ` + args.add(database.Micros(query.Since))
	if !query.BeforeAt.IsZero() {
		where += ` AND (made_at, id) < (` + args.add(database.Micros(query.BeforeAt), query.BeforeID) + `)`
	}
	if query.Subject != "" {
		where += ` AND subject = ` + args.add(query.Subject)
	}
	if query.Actor != "" {
		where += ` AND actor = ` + args.add(query.Actor)
	}
	if len(query.Groups) > 0 {
		where += ` AND job_group IN (` + args.add(anys(query.Groups)...) + `)`
	}
	statement := `SELECT ` + strings.ReplaceAll(auditColumns, " ", ", ") + ` FROM audit WHERE ` + where + ` ORDER BY made_at DESC, id DESC LIMIT ` + args.add(query.Limit)
	return database.Collect(ctx, s.db.Read, func(rows *sql.Rows) (e api.AuditEntry, err error) {
		err = rows.Scan(database.Instant(&e.At), &e.ID, &e.Actor, &e.Action, &e.Subject, &e.Group, &e.Reason, (*[]byte)(&e.Before), (*[]byte)(&e.After))
		return e, err
	}, statement, args...)
}
