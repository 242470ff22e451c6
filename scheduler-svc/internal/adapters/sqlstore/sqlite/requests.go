package sqlite

import (
	"context"
	"database/sql"
	"time"

	"github.com/hotaru/hotaru/scheduler-svc/internal/adapters/sqlstore/dialect"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/unixmicro"
)

// InsertRequests implements dialect.Dialect.
func (d *Dialect) InsertRequests(ctx context.Context, rows []dialect.RequestRow) error {
	return d.db.InTx(ctx, func(tx *sql.Tx) error {
		statement, err := tx.PrepareContext(ctx, `
			INSERT INTO requests (request_key, shard, deadline, made_at, actor, body) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (request_key, shard) DO UPDATE SET deadline = excluded.deadline
			WHERE requests.outcome = '' AND requests.deadline < excluded.deadline`)
		if err != nil {
			return err
		}
		defer statement.Close()
		for _, row := range rows {
			if _, err := statement.ExecContext(ctx, row.Key, row.Shard, row.Deadline, row.MadeAt, row.Actor, row.Body); err != nil {
				return err
			}
		}
		return nil
	})
}

// Requests implements engine.RequestQueue. SQLite keeps the order of a CROSS JOIN, and so looks each shard up in its index.
func (d *Dialect) Requests(ctx context.Context, shards []int, now time.Time, limit int) ([]shard.Request, error) {
	return database.Collect(ctx, d.db.Read, dialect.ScanRequest, `
		SELECT shard, request_key, deadline, body FROM json_each($1) AS wanted CROSS JOIN requests ON requests.rowid IN (
			SELECT rowid FROM requests WHERE shard = wanted.value AND outcome = '' AND deadline > $2 ORDER BY made_at LIMIT $3)
		ORDER BY shard, made_at`, jsonList(shards), unixmicro.From(now), limit)
}
