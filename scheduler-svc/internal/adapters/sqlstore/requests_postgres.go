package sqlstore

import (
	"context"
	"time"

	"github.com/hotaru/hotaru/shared/database"
)

// insertRequests cannot deadlock with a commit, which locks the requests that it answers in an
// order of its own: it waits for no lock on a row while it holds one on another that a commit can see.
func (p *postgres) insertRequests(ctx context.Context, rows []requestRow) error {
	var keys, actors, bodies []string
	var shards, madeAts, deadlines []int64
	for _, row := range rows {
		keys, shards, deadlines = append(keys, row.key), append(shards, row.shard), append(deadlines, row.deadline)
		madeAts, actors, bodies = append(madeAts, row.madeAt), append(actors, row.actor), append(bodies, row.body)
	}
	// The order keeps two nodes that insert the same keys from waiting for each other.
	inserted, err := p.db.Pool.Exec(ctx, `
		INSERT INTO requests (request_key, shard, deadline, made_at, actor, body)
		SELECT * FROM unnest($1::text[], $2::bigint[], $3::bigint[], $4::bigint[], $5::text[], $6::text[]) ORDER BY 1, 2, 4
		ON CONFLICT DO NOTHING`, keys, shards, deadlines, madeAts, actors, bodies)
	if err != nil || inserted.RowsAffected() == int64(len(rows)) {
		return database.Explain(err)
	}

	// A row that is locked is being answered, or is getting a new deadline from another node.
	_, err = p.db.Pool.Exec(ctx, `
		WITH repeated AS (
			SELECT request_key, shard, given.deadline
			FROM unnest($1::text[], $2::bigint[], $3::bigint[]) AS given (request_key, shard, deadline) JOIN requests USING (request_key, shard)
			WHERE outcome = '' AND requests.deadline < given.deadline
			FOR UPDATE OF requests SKIP LOCKED)
		UPDATE requests SET deadline = repeated.deadline FROM repeated
		WHERE requests.request_key = repeated.request_key AND requests.shard = repeated.shard`, keys, shards, deadlines)
	return database.Explain(err)
}

func (*postgres) selectRequests(shards []int, now time.Time, limit int) (string, []any) {
	return `
		SELECT shard, request_key, deadline, body FROM unnest($1::bigint[]) AS wanted (number), LATERAL (
			SELECT shard, request_key, deadline, body, made_at FROM requests
			WHERE shard = number AND outcome = '' AND deadline > $2 ORDER BY made_at LIMIT $3) AS oldest
		ORDER BY shard, made_at`, []any{shards, database.Micros(now), limit}
}
