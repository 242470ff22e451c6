package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/shared/database"
)

const initializeTimeout = 30 * time.Second

// SigningKey implements identity.Installation.
func (s *Store) SigningKey(ctx context.Context) ([]byte, error) {
	var key []byte
	err := s.db.Read.QueryRowContext(ctx, `SELECT signing_key FROM installation`).Scan(&key)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return nil, database.AsFault(err)
	}
	return key, nil
}

// Initialize implements identity.Installation.
func (s *Store) Initialize(ctx context.Context, initial identity.InitialState, announce func()) error {
	// A stop must not undo secrets that have just been shown.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), initializeTimeout)
	defer cancel()
	return s.db.InTx(ctx, func(tx *sql.Tx) error {
		// Another node waits here until the first commits, and then inserts nothing.
		result, err := tx.ExecContext(ctx, `INSERT INTO installation (id, signing_key) VALUES (1, $1) ON CONFLICT DO NOTHING`,
			initial.SigningKey)
		if err != nil {
			return err
		}
		if inserted, err := result.RowsAffected(); err != nil || inserted == 0 {
			return err
		}
		now, err := s.db.NowIn(ctx, tx)
		if err != nil {
			return err
		}
		initial.User.CreatedAt, initial.Key.CreatedAt = now, now
		if err := insertUser(ctx, tx, initial.User, nil); err != nil {
			return err
		}
		if err := insertKey(ctx, tx, initial.Key); err != nil {
			return err
		}
		for _, entry := range initial.Entries {
			if err := s.insertAudit(ctx, tx, entry); err != nil {
				return err
			}
		}
		announce()
		return nil
	})
}
