package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/gateway/receipt"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// MakeReceipt implements command.ReceiptStore. The table's unique keys decide each race.
func (s *Store) MakeReceipt(ctx context.Context, wanted receipt.Receipt) (receipt.Made, error) {
	id := receipt.IDOf(wanted.Attempt)
	for try := range maxCollisions {
		stored, err := s.findReceipt(ctx, `SELECT body FROM receipts WHERE id = $1`, int64(id))
		if err != nil {
			return receipt.Made{}, err
		}
		if stored != nil {
			return receipt.Made{Receipt: *stored}, nil
		}
		made, err := s.assignQueue(ctx, wanted, try)
		if err != nil {
			return receipt.Made{}, err
		}
		queue, exclusive, body := receiptColumns(made.Receipt)
		count, err := rowsAffected(s.db.Exec(ctx, `
			INSERT INTO receipts (id, execution_id, instance, queue, exclusive, body) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT DO NOTHING`,
			int64(id), int64(wanted.Attempt.Execution), wanted.Instance, queue, exclusive, body))
		if err != nil || count > 0 {
			return made, err
		}
	}
	return receipt.Made{}, errors.New("others keep taking the receipt's queue")
}

// assignQueue gives a receipt a queue that is free now, or refuses it for one that blocks it.
func (s *Store) assignQueue(ctx context.Context, r receipt.Receipt, try int) (receipt.Made, error) {
	if !r.Open() {
		return receipt.Made{Receipt: r}, nil
	}
	if r.Exclusive != "" {
		blocker, err := s.findReceipt(ctx, `SELECT body FROM receipts WHERE instance = $1 AND exclusive = $2`, r.Instance, r.Exclusive)
		if blocker != nil || err != nil {
			r.Refuse(text.New("xxl-handler-busy", "it runs one attempt of a handler at a time"))
			return receipt.Made{Receipt: r, Blocker: blocker}, err
		}
	}
	held, err := database.Collect(ctx, s.db.Read, func(rows *sql.Rows) (queue int32, err error) {
		err = rows.Scan(&queue)
		return queue, err
	}, `SELECT queue FROM receipts WHERE instance = $1 AND queue >= $2 AND queue < $3`,
		r.Instance, int64(r.Queue), int64(r.Queue)+receipt.NearQueues)
	r.Queue = r.FreeQueue(held, try)
	return receipt.Made{Receipt: r}, err
}

// ChangeReceipt implements command.ReceiptStore.
func (s *Store) ChangeReceipt(ctx context.Context, change receipt.Change) (*receipt.Receipt, error) {
	for range maxCollisions {
		before, err := s.findReceipt(ctx, `SELECT body FROM receipts WHERE id = $1`, int64(change.ID))
		if before == nil {
			return nil, err
		}
		after, chunks := before.With(change)
		if after == *before {
			return before, nil
		}
		_, _, old := receiptColumns(*before)
		queue, exclusive, body := receiptColumns(after)
		var count int64
		err = s.db.InTx(ctx, func(tx *sql.Tx) (err error) {
			count, err = rowsAffected(tx.ExecContext(ctx,
				`UPDATE receipts SET queue = $1, exclusive = $2, body = $3 WHERE id = $4 AND body = $5`,
				queue, exclusive, body, int64(change.ID), old))
			for i := 0; i < len(chunks) && count > 0 && err == nil; i++ {
				err = appendChunk(ctx, tx, chunks[i])
			}
			return err
		})
		if err != nil {
			return nil, err
		} else if count > 0 {
			return &after, nil
		}
	}
	return nil, errors.New("others keep changing the receipt")
}

func (s *Store) findReceipt(ctx context.Context, statement string, args ...any) (*receipt.Receipt, error) {
	var body []byte
	err := s.db.Read.QueryRowContext(ctx, statement, args...).Scan(&body)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var r receipt.Receipt
	if err := json.Unmarshal(body, &r); err != nil {
		return nil, fmt.Errorf("decode a receipt: %w", err)
	}
	return &r, nil
}

func receiptColumns(r receipt.Receipt) (queue sql.NullInt64, exclusive sql.NullString, body string) {
	encoded, _ := json.Marshal(r) // It is text, numbers and the clock's times.
	queue = sql.NullInt64{Int64: int64(r.Queue), Valid: r.HoldsQueue()}
	exclusive = sql.NullString{String: r.Exclusive, Valid: r.Exclusive != "" && r.Open()}
	return queue, exclusive, string(encoded)
}
