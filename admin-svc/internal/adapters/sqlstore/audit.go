package sqlstore

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/unixmicro"
)

// pruneBatch keeps each delete from holding SQLite's one writer for long.
const pruneBatch = 1000

const auditColumns = `at, id, actor, action, subject, job_group, reason, refusal, coded_refusal, before_state, after_state`

// insertAudit adds an entry to the transaction of the change that it describes. It sets the id and the time.
func (s *Store) insertAudit(ctx context.Context, tx *sql.Tx, entry api.AuditEntry) error {
	now, err := s.db.NowIn(ctx, tx)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO audit (`+auditColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)`,
		unixmicro.From(now), rand.Text(), entry.Actor, entry.Action, entry.Subject, entry.Group, entry.Reason,
		entry.Refusal, encodeCoded(text.FromView(entry.Refusal, entry.Coded)), string(entry.Before), string(entry.After))
	return err
}

// AppendAudit implements audit.Writer.
func (s *Store) AppendAudit(ctx context.Context, entry api.AuditEntry) error {
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error { return s.insertAudit(ctx, tx, entry) })
}

// ListAudit implements audit.Reader.
func (s *Store) ListAudit(ctx context.Context, query control.AuditQuery) ([]api.AuditEntry, error) {
	var args []any
	arg := func(value any) string {
		args = append(args, value)
		return fmt.Sprint("$", len(args))
	}
	where := "at >= " + arg(unixmicro.From(query.Since))
	if !query.BeforeAt.IsZero() {
		where += " AND (at, id) < (" + arg(unixmicro.From(query.BeforeAt)) + ", " + arg(query.BeforeID) + ")"
	}
	if query.Subject != "" {
		where += " AND subject = " + arg(query.Subject)
	}
	if query.Actor != "" {
		where += " AND actor = " + arg(query.Actor)
	}
	if len(query.Groups) > 0 {
		groups := make([]string, len(query.Groups))
		for i, group := range query.Groups {
			groups[i] = arg(group)
		}
		where += " AND job_group IN (" + strings.Join(groups, ", ") + ")"
	}
	statement := `SELECT ` + auditColumns + ` FROM audit WHERE ` + where + ` ORDER BY at DESC, id DESC LIMIT ` + arg(query.Limit)
	return read(ctx, func(ctx context.Context) ([]api.AuditEntry, error) {
		return database.Collect(ctx, s.db.Read, func(rows *sql.Rows) (e api.AuditEntry, err error) {
			var coded []byte
			err = rows.Scan(database.ScanTime(&e.At), &e.ID, &e.Actor, &e.Action, &e.Subject, &e.Group, &e.Reason, &e.Refusal,
				&coded, (*[]byte)(&e.Before), (*[]byte)(&e.After))
			e.Coded = decodeCoded(e.Refusal, coded)
			return e, err
		}, statement, args...)
	})
}

// PruneAudit implements audit.Pruner.
func (s *Store) PruneAudit(ctx context.Context, age time.Duration, refusals int) error {
	now, err := s.db.Now(ctx)
	if err != nil {
		return err
	}
	if err := s.deleteAudit(ctx, `at < $1`, unixmicro.From(now.Add(-age))); err != nil {
		return err
	}
	actors, err := database.Collect(ctx, s.db.Read, scanValue[string],
		`SELECT actor FROM audit WHERE refusal <> '' GROUP BY actor HAVING count(*) > $1`, refusals)
	if err != nil {
		return err
	}
	for _, actor := range actors {
		var oldestKept int64
		err := s.db.Read.QueryRowContext(ctx,
			`SELECT coalesce((SELECT at FROM audit WHERE actor = $1 AND refusal <> '' ORDER BY at DESC LIMIT 1 OFFSET $2), 0)`,
			actor, refusals-1).Scan(&oldestKept)
		if err != nil {
			return err
		}
		if err := s.deleteAudit(ctx, `actor = $1 AND refusal <> '' AND at < $2`, actor, oldestKept); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) deleteAudit(ctx context.Context, where string, args ...any) error {
	statement := fmt.Sprintf(`DELETE FROM audit WHERE (at, id) IN (SELECT at, id FROM audit WHERE %s LIMIT %d)`, where, pruneBatch)
	for {
		result, err := s.db.Exec(ctx, statement, args...)
		if err != nil {
			return err
		}
		if deleted, err := result.RowsAffected(); err != nil || deleted < pruneBatch {
			return err
		}
	}
}
