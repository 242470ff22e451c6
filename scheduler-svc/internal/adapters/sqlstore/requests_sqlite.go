package sqlstore

import (
	"context"
	"database/sql"
	"time"

	"github.com/hotaru/hotaru/shared/database"
)

func (s *sqlite) insertRequests(ctx context.Context, rows []requestRow) error {
	return s.db.InTx(ctx, func(tx *sql.Tx) error {
		statement, err := tx.PrepareContext(ctx, `
			INSERT INTO requests (request_key, shard, deadline, made_at, actor, body) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (request_key, shard) DO UPDATE SET deadline = excluded.deadline
			WHERE requests.outcome = '' AND requests.deadline < excluded.deadline`)
		if err != nil {
			return err
		}
		defer statement.Close()
		for _, row := range rows {
			if _, err := statement.ExecContext(ctx, row.key, row.shard, row.deadline, row.madeAt, row.actor, row.body); err != nil {
				return err
			}
		}
		return nil
	})
}

// selectRequests has a CROSS JOIN because SQLite keeps the order of one, and so looks each shard up in its index.
func (*sqlite) selectRequests(shards []int, now time.Time, limit int) (string, []any) {
	return `
		SELECT shard, request_key, deadline, body FROM json_each($1) AS wanted CROSS JOIN requests ON requests.rowid IN (
			SELECT rowid FROM requests WHERE shard = wanted.value AND outcome = '' AND deadline > $2 ORDER BY made_at LIMIT $3)
		ORDER BY shard, made_at`, []any{jsonList(shards), database.Micros(now), limit}
}
