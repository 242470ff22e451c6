package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app"
	"github.com/hotaru/hotaru/shared/database"
)

const plantTimeout = 30 * time.Second

// SigningKey implements app.Installation.
func (s *Store) SigningKey(ctx context.Context) ([]byte, error) {
	var key []byte
	err := s.db.Read.QueryRowContext(ctx, `SELECT signing_key FROM installation`).Scan(&key)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return nil, database.AsFault(err)
	}
	return key, nil
}

// Plant implements app.Installation.
func (s *Store) Plant(ctx context.Context, seed app.Seed, announce func()) error {
	// A stop must not undo secrets that have just been shown.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), plantTimeout)
	defer cancel()
	return s.db.InTx(ctx, func(tx *sql.Tx) error {
		// A rival waits here until the winner commits, and then inserts nothing.
		result, err := tx.ExecContext(ctx, `INSERT INTO installation (id, signing_key) VALUES (1, $1) ON CONFLICT DO NOTHING`, seed.SigningKey)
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
		seed.User.CreatedAt, seed.Key.CreatedAt = now, now
		if err := insertUser(ctx, tx, seed.User, nil); err != nil {
			return err
		}
		if err := insertKey(ctx, tx, seed.Key); err != nil {
			return err
		}
		for _, entry := range seed.Entries {
			if err := s.InsertAudit(ctx, tx, entry); err != nil {
				return err
			}
		}
		announce()
		return nil
	})
}
