package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"github.com/hotaru/hotaru/admin-svc/internal/app"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/database"
)

// Keyring implements app.KeyStore.
func (s *Store) Keyring(ctx context.Context) (app.Keyring, error) {
	return read(ctx, func(ctx context.Context) (ring app.Keyring, err error) {
		ring.Keys, err = keys(ctx, s.db.Read)
		if err == nil {
			ring.Now, err = s.db.Now(ctx)
		}
		return ring, err
	})
}

func keys(ctx context.Context, q database.Querier) ([]app.Key, error) {
	return database.Collect(ctx, q, func(rows *sql.Rows) (key app.Key, err error) {
		var executors, groups, former []byte
		if err := rows.Scan(&key.Name, &key.Hash, &executors, &groups, &former, database.Instant(&key.CreatedAt), database.Instant(&key.RotatedAt)); err != nil {
			return key, err
		}
		err = errors.Join(json.Unmarshal(executors, &key.Executors), json.Unmarshal(groups, &key.Groups), json.Unmarshal(former, &key.Former))
		return key, err
	}, `SELECT name, hash, executors, job_groups, former, created_at, rotated_at FROM integration_keys ORDER BY name`)
}

// ChangeKey implements app.KeyStore.
func (s *Store) ChangeKey(ctx context.Context, name string, change func(app.Keyring) (*app.Key, api.AuditEntry, error)) error {
	return s.inTurn(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		var ring app.Keyring
		ring.Keys, err = keys(ctx, tx)
		if err != nil {
			return err
		}
		ring.Now, err = s.db.NowIn(ctx, tx)
		if err != nil {
			return err
		}
		key, entry, err := change(ring)
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `DELETE FROM integration_keys WHERE name = $1`, name); err != nil {
			return err
		}
		if key != nil {
			if err := insertKey(ctx, tx, *key); err != nil {
				return err
			}
		}
		return s.InsertAudit(ctx, tx, entry)
	})
}

func insertKey(ctx context.Context, tx *sql.Tx, key app.Key) error {
	args := []any{key.Name, key.Hash, key.CreatedAt.UnixMicro(), sql.NullInt64{Int64: key.RotatedAt.UnixMicro(), Valid: !key.RotatedAt.IsZero()}}
	for _, list := range []any{key.Executors, append([]string{}, key.Groups...), append([]app.FormerSecret{}, key.Former...)} {
		encoded, err := json.Marshal(list)
		if err != nil {
			return err
		}
		args = append(args, string(encoded))
	}
	_, err := tx.ExecContext(ctx, `INSERT INTO integration_keys (name, hash, created_at, rotated_at, executors, job_groups, former)
		VALUES ($1, $2, $3, $4, $5, $6, $7)`, args...)
	return err
}
