package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"github.com/hotaru/hotaru/admin-svc/internal/app/identity"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/unixmicro"
)

// Keyring implements identity.KeyStore.
func (s *Store) Keyring(ctx context.Context) (identity.Keyring, error) {
	return read(ctx, func(ctx context.Context) (ring identity.Keyring, err error) {
		ring.Keys, err = selectKeys(ctx, s.db.Read)
		if err == nil {
			ring.Now, err = s.db.Now(ctx)
		}
		return ring, err
	})
}

func selectKeys(ctx context.Context, q database.Querier) ([]identity.Key, error) {
	return database.Collect(ctx, q, func(rows *sql.Rows) (key identity.Key, err error) {
		var executors, groups, former []byte
		err = rows.Scan(&key.Name, &key.Hash, &executors, &groups, &former,
			database.ScanTime(&key.CreatedAt), database.ScanTime(&key.RotatedAt))
		if err != nil {
			return key, err
		}
		err = errors.Join(json.Unmarshal(executors, &key.Executors), json.Unmarshal(groups, &key.Groups),
			json.Unmarshal(former, &key.Former))
		return key, err
	}, `SELECT name, hash, executors, job_groups, former, created_at, rotated_at FROM integration_keys ORDER BY name`)
}

// ChangeKey implements identity.KeyStore.
func (s *Store) ChangeKey(ctx context.Context, name string, change func(identity.Keyring) (*identity.Key, api.AuditEntry, error)) error {
	return s.writeSerialized(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		var ring identity.Keyring
		ring.Keys, err = selectKeys(ctx, tx)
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
		return s.insertAudit(ctx, tx, entry)
	})
}

func insertKey(ctx context.Context, tx *sql.Tx, key identity.Key) error {
	args := []any{
		key.Name, key.Hash, unixmicro.From(key.CreatedAt),
		sql.NullInt64{Int64: unixmicro.From(key.RotatedAt), Valid: !key.RotatedAt.IsZero()},
	}
	for _, list := range []any{key.Executors, append([]string{}, key.Groups...), append([]identity.FormerSecret{}, key.Former...)} {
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
