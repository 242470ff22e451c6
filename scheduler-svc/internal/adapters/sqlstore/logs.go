package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/hotaru/hotaru/scheduler-svc/internal/app/query"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/message"
)

// maxCollisions is far more than the nodes that can append at once.
const maxCollisions = 100

// AppendLogs implements command.LogWriter.
func (s *Store) AppendLogs(ctx context.Context, chunks []message.LogChunk) error {
	// Transactions that take executions in one order cannot deadlock.
	chunks = slices.SortedFunc(slices.Values(chunks), func(a, b message.LogChunk) int {
		return cmp.Or(cmp.Compare(a.Attempt.Execution, b.Attempt.Execution), cmp.Compare(a.Number, b.Number))
	})
	return s.db.InTx(ctx, func(tx *sql.Tx) error {
		for _, chunk := range chunks {
			if err := appendChunk(ctx, tx, chunk); err != nil {
				return err
			}
		}
		return nil
	})
}

// appendChunk takes a position only once the one before is committed, so a reader
// that follows the positions misses nothing.
func appendChunk(ctx context.Context, tx *sql.Tx, chunk message.LogChunk) error {
	id, nonce := int64(chunk.Attempt.Execution), int64(chunk.Attempt.Nonce)
	for range maxCollisions {
		var end execution.LogEnd
		err := tx.QueryRowContext(ctx, `
			SELECT number, bytes_so_far FROM logs WHERE execution_id = $1 AND nonce = $2 ORDER BY number DESC LIMIT 1`,
			id, nonce).Scan(&end.Number, &end.Bytes)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		end, text, isNew := end.Add(chunk)
		if !isNew {
			return nil
		}
		count, err := rowsAffected(tx.ExecContext(ctx, `
			INSERT INTO logs (execution_id, position, nonce, number, bytes_so_far, body)
			VALUES ($1, (SELECT coalesce(max(position), 0) + 1 FROM logs WHERE execution_id = $1), $2, $3, $4, $5)
			ON CONFLICT DO NOTHING`,
			id, nonce, end.Number, end.Bytes, text))
		if err != nil || count > 0 {
			return err
		}
	}
	return errors.New("others keep taking the chunk's position")
}

// Logs implements query.LogReader.
func (s *Store) Logs(ctx context.Context, id ident.Execution, after, limit int) ([]query.StoredChunk, error) {
	return database.Collect(ctx, s.db.Read, func(rows *sql.Rows) (chunk query.StoredChunk, err error) {
		var nonce int64
		err = rows.Scan(&chunk.Position, &nonce, &chunk.Text)
		chunk.Nonce = uint64(nonce)
		return chunk, err
	}, `SELECT position, nonce, body FROM logs WHERE execution_id = $1 AND position > $2 ORDER BY position LIMIT $3`,
		int64(id), after, limit)
}

// LastChunks implements query.LogReader.
func (s *Store) LastChunks(ctx context.Context, id ident.Execution) (map[uint64]int, error) {
	last := map[uint64]int{}
	_, err := database.Collect(ctx, s.db.Read, func(rows *sql.Rows) (number int, err error) {
		var nonce int64
		err = rows.Scan(&nonce, &number)
		last[uint64(nonce)] = number
		return number, err
	}, `SELECT nonce, max(number) FROM logs WHERE execution_id = $1 GROUP BY nonce`, int64(id))
	return last, err
}
