package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/scheduling/balance"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/unixmicro"
)

// Renew implements engine.Membership.
func (s *Store) Renew(ctx context.Context, node balance.Node, ttl time.Duration) (balance.Cluster, error) {
	now, err := s.db.Now(ctx)
	if err != nil {
		return balance.Cluster{}, err
	}
	_, err = s.db.Exec(ctx, `
		INSERT INTO nodes (id, started_at, expires_at, all_or_none, clock_offset, clock_jump) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (id) DO UPDATE SET expires_at = $3, clock_offset = $5, clock_jump = $6`,
		node.ID, unixmicro.From(node.StartedAt), unixmicro.From(now.Add(ttl)), node.AllOrNone,
		int64(node.ClockOffset), int64(node.ClockJump))
	if err != nil {
		return balance.Cluster{}, fmt.Errorf("renew node %s: %w", node.ID, err)
	}
	cluster, err := s.Cluster(ctx, now)
	tooLong := func(n balance.Node) bool { return n.ExpiresAt.After(now.Add(2 * ttl)) }
	if err == nil && slices.ContainsFunc(cluster.Nodes, tooLong) && ttl > 0 {
		err = s.shortenLeases(ctx, ttl)
	}
	return cluster, err
}

// shortenLeases renews for ttl the leases from before the clock was set back. A node
// that died then would otherwise keep its shards until the clock had caught up.
func (s *Store) shortenLeases(ctx context.Context, ttl time.Duration) error {
	// The caller's time may be from before a freeze, and would end the leases of live nodes.
	now, err := s.db.Now(ctx)
	if err == nil {
		_, err = s.db.Exec(ctx, `UPDATE nodes SET expires_at = $1 WHERE expires_at > $2`,
			unixmicro.From(now.Add(ttl)), unixmicro.From(now.Add(2*ttl)))
	}
	return err
}

// Cluster implements diagnostics.ClusterReader.
func (s *Store) Cluster(ctx context.Context, now time.Time) (cluster balance.Cluster, err error) {
	// Shards are read first, so that an owner who has just joined is not taken for dead.
	cluster.Shards, err = database.Collect(ctx, s.db.Read, func(rows *sql.Rows) (holder balance.Holder, err error) {
		err = rows.Scan(&holder.Owner, &holder.Token)
		return holder, err
	}, `SELECT owner, token FROM shards ORDER BY shard`)
	if err != nil {
		return cluster, fmt.Errorf("read shards: %w", err)
	}
	cluster.Nodes, err = database.Collect(ctx, s.db.Read, func(rows *sql.Rows) (n balance.Node, err error) {
		err = rows.Scan(&n.ID, database.ScanTime(&n.StartedAt), database.ScanTime(&n.ExpiresAt),
			&n.AllOrNone, &n.Draining, &n.ClockOffset, &n.ClockJump)
		return n, err
	}, `SELECT id, started_at, expires_at, all_or_none, draining, clock_offset, clock_jump FROM nodes WHERE expires_at > $1 ORDER BY id`,
		unixmicro.From(now))
	if err != nil {
		return cluster, fmt.Errorf("read nodes: %w", err)
	}
	return cluster, nil
}

// Leave implements engine.Membership.
func (s *Store) Leave(ctx context.Context, node string) error {
	_, err := s.db.Exec(ctx, `DELETE FROM nodes WHERE id = $1`, node)
	return err
}

// Acquire implements engine.LeaseStore. The row's lock orders it with every commit.
func (s *Store) Acquire(ctx context.Context, node string, number int) (shard.Lease, bool, error) {
	lease := shard.Lease{Shard: number}
	now, err := s.db.Now(ctx)
	if err != nil {
		return lease, false, err
	}
	err = s.db.Write.QueryRowContext(ctx, `
		UPDATE shards SET owner = $1, token = token + 1
		WHERE shard = $2 AND (owner = $1 OR owner NOT IN (SELECT id FROM nodes WHERE expires_at > $3))
		RETURNING token`, node, number, unixmicro.From(now)).Scan(&lease.Token)
	if errors.Is(err, sql.ErrNoRows) {
		return lease, false, nil
	}
	if err == nil {
		err = s.recordLoad(ctx, node, lease)
	}
	return lease, err == nil, err
}

// Release implements engine.LeaseStore.
func (s *Store) Release(ctx context.Context, lease shard.Lease) error {
	_, err := s.db.Exec(ctx, `UPDATE shards SET owner = '' WHERE shard = $1 AND token = $2`, lease.Shard, lease.Token)
	return err
}

// LiveNodes implements command.Transaction.
func (t transaction) LiveNodes(ctx context.Context, now time.Time) ([]balance.Node, error) {
	return database.Collect(ctx, t.tx, func(rows *sql.Rows) (node balance.Node, err error) {
		err = rows.Scan(&node.ID, &node.Draining)
		return node, err
	}, `SELECT id, draining FROM nodes WHERE expires_at > $1`, unixmicro.From(now))
}

// SetDraining implements command.Transaction.
func (t transaction) SetDraining(ctx context.Context, node string, draining bool) error {
	return t.exec(ctx, `UPDATE nodes SET draining = $2 WHERE id = $1`, node, draining)
}
