package sqlstore

import (
	"context"
	"time"
)

// Now implements engine.TimeSource.
func (s *Store) Now(ctx context.Context) (now time.Time, confirmations int64, err error) {
	err = s.db.Read.QueryRowContext(ctx, `SELECT value FROM settings WHERE name = 'clock_confirmations'`).Scan(&confirmations)
	if err == nil {
		now, err = s.db.Now(ctx)
	}
	return now, confirmations, err
}

// StoreJump implements engine.TimeSource.
func (s *Store) StoreJump(ctx context.Context, jump time.Duration) error {
	_, err := s.db.Exec(ctx, `UPDATE settings SET value = $1 WHERE name = 'clock_jump'`, int64(jump))
	return err
}

// Jump implements engine.TimeSource.
func (s *Store) Jump(ctx context.Context) (jump time.Duration, err error) {
	err = s.db.Read.QueryRowContext(ctx, `SELECT value FROM settings WHERE name = 'clock_jump'`).Scan(&jump)
	return jump, err
}

// ConfirmClock implements command.Transaction.
func (t transaction) ConfirmClock(ctx context.Context) error {
	return t.exec(ctx, `UPDATE settings SET value = CASE name WHEN 'clock_jump' THEN 0 ELSE value + 1 END
		WHERE name IN ('clock_confirmations', 'clock_jump')`)
}
