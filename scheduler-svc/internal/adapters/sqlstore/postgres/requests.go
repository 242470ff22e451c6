package postgres

import (
	"context"
	"time"

	"github.com/hotaru/hotaru/scheduler-svc/internal/adapters/sqlstore/dialect"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/unixmicro"
)

// InsertRequests implements dialect.Dialect. It cannot deadlock with a commit, which locks the requests that it answers in
// an order of its own: it never waits for a row while it holds a lock on another that a commit can see.
func (d *Dialect) InsertRequests(ctx context.Context, rows []dialect.RequestRow) error {
	var keys, actors, bodies []string
	var shards, madeAts, deadlines []int64
	for _, row := range rows {
		keys, shards, deadlines = append(keys, row.Key), append(shards, row.Shard), append(deadlines, row.Deadline)
		madeAts, actors, bodies = append(madeAts, row.MadeAt), append(actors, row.Actor), append(bodies, row.Body)
	}
	// The order keeps two nodes that insert the same keys from waiting for each other.
	inserted, err := d.db.Pool.Exec(ctx, `
		INSERT INTO requests (request_key, shard, deadline, made_at, actor, body)
		SELECT * FROM unnest($1::text[], $2::bigint[], $3::bigint[], $4::bigint[], $5::text[], $6::text[]) ORDER BY 1, 2, 4
		ON CONFLICT DO NOTHING`, keys, shards, deadlines, madeAts, actors, bodies)
	if err != nil || inserted.RowsAffected() == int64(len(rows)) {
		return database.Explain(err)
	}

	// A row that is locked is being answered, or is getting a new deadline from another node.
	_, err = d.db.Pool.Exec(ctx, `
		WITH repeated AS (
			SELECT request_key, shard, given.deadline
			FROM unnest($1::text[], $2::bigint[], $3::bigint[]) AS given (request_key, shard, deadline)
				JOIN requests USING (request_key, shard)
			WHERE outcome = '' AND requests.deadline < given.deadline
			FOR UPDATE OF requests SKIP LOCKED)
		UPDATE requests SET deadline = repeated.deadline FROM repeated
		WHERE requests.request_key = repeated.request_key AND requests.shard = repeated.shard`, keys, shards, deadlines)
	return database.Explain(err)
}

// Requests implements engine.RequestQueue.
func (d *Dialect) Requests(ctx context.Context, shards []int, now time.Time, limit int) ([]shard.Request, error) {
	return database.Collect(ctx, d.db.Read, dialect.ScanRequest, `
		SELECT shard, request_key, deadline, body FROM unnest($1::bigint[]) AS wanted (number), LATERAL (
			SELECT shard, request_key, deadline, body, made_at FROM requests
			WHERE shard = number AND outcome = '' AND deadline > $2 ORDER BY made_at LIMIT $3) AS oldest
		ORDER BY shard, made_at`, shards, unixmicro.From(now), limit)
}
