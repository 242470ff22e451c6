package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/unixmicro"
)

// latestWindowEnd is the latest that a window can end, with room for one that another node has opened since now was read.
// One that ends later was opened by a clock that was ahead, and is over.
func latestWindowEnd(now time.Time, window time.Duration) int64 {
	return unixmicro.From(now.Add(2 * window))
}

// LockedFor implements identity.Max.
func (s *Store) LockedFor(ctx context.Context, limits []identity.FailureLimit, window time.Duration) (time.Duration, error) {
	return read(ctx, func(ctx context.Context) (wait time.Duration, err error) {
		now, err := s.db.Now(ctx)
		if err != nil {
			return 0, err
		}
		for _, limit := range limits {
			ends := now
			err := s.db.Read.QueryRowContext(ctx,
				`SELECT ends_at FROM login_failures WHERE bucket = $1 AND failures >= $2 AND ends_at <= $3`,
				limit.Bucket, limit.Max, latestWindowEnd(now, window)).Scan(database.ScanTime(&ends))
			if err != nil && !errors.Is(err, sql.ErrNoRows) {
				return 0, err
			}
			wait = max(wait, ends.Sub(now))
		}
		return wait, nil
	})
}

// CountFailure implements identity.Max.
func (s *Store) CountFailure(ctx context.Context, limits []identity.FailureLimit, window time.Duration) (wait time.Duration, err error) {
	err = s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		now, err := s.db.NowIn(ctx, tx)
		if err != nil {
			return err
		}
		for _, limit := range limits {
			var failures int
			var ends time.Time
			err := tx.QueryRowContext(ctx, `INSERT INTO login_failures AS f (bucket, failures, ends_at) VALUES ($1, 1, $2)
				ON CONFLICT (bucket) DO UPDATE SET
					failures = CASE WHEN f.ends_at > $3 AND f.ends_at <= $4 THEN f.failures + 1 ELSE 1 END,
					ends_at = CASE WHEN f.ends_at > $3 AND f.ends_at <= $4 THEN f.ends_at ELSE excluded.ends_at END
				RETURNING failures, ends_at`,
				limit.Bucket, unixmicro.From(now.Add(window)), unixmicro.From(now), latestWindowEnd(now, window)).
				Scan(&failures, database.ScanTime(&ends))
			if err != nil {
				return err
			}
			if failures > limit.Max {
				wait = ends.Sub(now)
				break
			}
		}
		return nil
	})
	return wait, err
}
