package sqlstore

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"

	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/committoken"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

// keptLoads is how many of a shard's loads are kept at least. Older ones are deleted once in as many loads.
const keptLoads = 64

// recordLoad must come before the lease's first commit. It records nothing for a lease that is fenced already.
func (s *Store) recordLoad(ctx context.Context, node string, lease shard.Lease) error {
	_, err := s.db.Exec(ctx, `
		INSERT INTO shard_loads (shard, token, node, stored_serial)
		SELECT shard, token, $3, serial FROM shards WHERE shard = $1 AND token = $2
		ON CONFLICT DO NOTHING`, lease.Shard, lease.Token, node)
	if err == nil && lease.Token%keptLoads == 0 {
		_, err = s.db.Exec(ctx, `DELETE FROM shard_loads WHERE shard = $1 AND token <= $2`, lease.Shard, lease.Token-keptLoads)
	}
	if err != nil {
		return fmt.Errorf("record the load of shard %d: %w", lease.Shard, err)
	}
	return nil
}

// CommitHistory implements engine.RestoreStore.
func (s *Store) CommitHistory(ctx context.Context) (*committoken.History, error) {
	history := &committoken.History{}
	err := s.db.Read.QueryRowContext(ctx, `SELECT signing_key, accepted_serial FROM restore_state`).Scan(&history.Key, &history.Accepted)
	if err == nil && history.Key == "" {
		err = s.db.Write.QueryRowContext(ctx, `
			UPDATE restore_state SET signing_key = CASE signing_key WHEN '' THEN $1 ELSE signing_key END
			RETURNING signing_key`, rand.Text()).Scan(&history.Key)
	}
	if err != nil {
		return nil, fmt.Errorf("read the key of commit tokens: %w", err)
	}

	// The serials are read first, so that the loads account for every commit up to them.
	history.Shards, err = database.Collect(ctx, s.db.Read, func(rows *sql.Rows) (commits committoken.Shard, err error) {
		err = rows.Scan(&commits.Serial)
		return commits, err
	}, `SELECT serial FROM shards ORDER BY shard`)
	if err != nil {
		return nil, fmt.Errorf("read the shards' serials: %w", err)
	}
	loads, err := database.Collect(ctx, s.db.Read, func(rows *sql.Rows) (load loadRow, err error) {
		err = rows.Scan(&load.shard, &load.node, &load.storedSerial)
		return load, err
	}, `SELECT shard, node, stored_serial FROM shard_loads WHERE shard < $1 ORDER BY shard, token`, len(history.Shards))
	if err != nil {
		return nil, fmt.Errorf("read the shards' loads: %w", err)
	}
	for _, load := range loads {
		commits := &history.Shards[load.shard]
		commits.Loads = append(commits.Loads, committoken.Load{Node: committoken.NodeHash(load.node), StoredSerial: load.storedSerial})
	}
	return history, nil
}

type loadRow struct {
	shard        int
	node         string
	storedSerial int64
}
