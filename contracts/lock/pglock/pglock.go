// Package pglock keeps locks in PostgreSQL, in ShedLock's table.
package pglock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hotaru/hotaru/contracts/lock"
)

// ErrNoTable says that CreateTable is needed.
var ErrNoTable = errors.New("the table of locks does not exist")

// sessionSettings hold for the one statement that follows them. In UTC, a column without a zone is read and
// written as UTC, as ShedLock has it, and one with a zone as the instant; so one statement suits both.
// A lock whose commit is not durable could be granted again after a crash.
const sessionSettings = `SELECT set_config('TimeZone', 'UTC', true),
	set_config('synchronous_commit', coalesce(nullif(current_setting('synchronous_commit'), 'off'), 'on'), true)`

// The table has no column for a slot, so that follows the owner in locked_by, in milliseconds.
const (
	owner   = `regexp_replace(locked_by, ' slot=\d+$', '')`
	holders = `SELECT name, ` + owner + `, locked_at::timestamptz, lock_until::timestamptz FROM %s`
	// A row is never deleted: ShedLock remembers that it exists, and then only updates.
	// locked_at rises with each holder, so it is the token. It rises by enough for a column of milliseconds.
	acquire = `INSERT INTO %s AS held (name, lock_until, locked_at, locked_by)
		VALUES ($1, now() + $2::interval, now(), $3::text || coalesce(' slot=' || $4::bigint, ''))
		ON CONFLICT (name) DO UPDATE SET lock_until = excluded.lock_until,
			locked_at = greatest(excluded.locked_at, held.locked_at + interval '1 millisecond'),
			locked_by = excluded.locked_by ||
				CASE WHEN $4 IS NULL THEN coalesce(substring(held.locked_by FROM ' slot=\d+$'), '') ELSE '' END
		WHERE held.lock_until <= now() AND coalesce(substring(held.locked_by FROM ' slot=(\d+)$')::bigint < $4, true)
		RETURNING locked_at::timestamptz, lock_until::timestamptz`
	stillOwn = ` WHERE name = $1 AND ` + owner + ` = $2 AND lock_until > now()`
	renew    = `UPDATE %s SET lock_until = now() + $3::interval` + stillOwn
	// locked_at may be ahead, if ShedLock has written it by a host's clock. The lease's own start is not.
	release = `UPDATE %s SET lock_until = greatest(now(), $3::timestamptz)` + stillOwn
)

// Store implements lock.Store.
type Store struct {
	pool  *pgxpool.Pool
	table string
}

// New returns the store in a table, which may name its schema. The default is shedlock.
// As in ShedLock, the name's case does not count.
func New(pool *pgxpool.Pool, table string) *Store {
	return &Store{pool: pool, table: pgx.Identifier(strings.Split(strings.ToLower(cmp.Or(table, "shedlock")), ".")).Sanitize()}
}

// CreateTable creates the table, unless it exists. Many replicas may call it at once.
func (s *Store) CreateTable(ctx context.Context) error {
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		// Two that both find it absent would collide in the catalogue.
		_, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtext('shedlock')); CREATE TABLE IF NOT EXISTS `+s.table+` (
			name varchar(64) PRIMARY KEY, lock_until timestamp NOT NULL, locked_at timestamp NOT NULL, locked_by varchar(255) NOT NULL)`)
		return err
	})
}

// Acquire implements lock.Store.
func (s *Store) Acquire(ctx context.Context, spec lock.Spec, owner string) (lock.Lease, error) {
	var slot *int64
	if !spec.Slot.IsZero() {
		slot = new(spec.Slot.UnixMilli())
	}
	lease := lock.Lease{Holder: lock.Holder{Name: spec.Name, Owner: owner}}
	taken, err := s.run(ctx, acquire, []any{spec.Name, spec.AtMost, owner, slot}, func(row pgx.Rows) error {
		return row.Scan(&lease.Since, &lease.Until)
	})
	if err != nil {
		return lock.Lease{}, err
	}
	if taken > 0 {
		lease.Token, lease.Until = lease.Since.UnixMicro(), lease.Until.UTC()
		lease.Since = lease.Until.Add(-spec.AtMost)
		return lease, nil
	}
	held, err := s.holders(ctx, ` WHERE name = $1`, spec.Name)
	if len(held) == 0 {
		return lock.Lease{}, cmp.Or(err, errors.New("its row has just been deleted"))
	}
	return lock.Lease{}, &lock.HeldError{Holder: held[0]}
}

// Renew implements lock.Store.
func (s *Store) Renew(ctx context.Context, lease lock.Lease, length time.Duration) error {
	return s.updateLease(ctx, renew, lease, length)
}

// Release implements lock.Store.
func (s *Store) Release(ctx context.Context, lease lock.Lease, atLeast time.Duration) error {
	return s.updateLease(ctx, release, lease, lease.Since.Add(atLeast))
}

func (s *Store) updateLease(ctx context.Context, statement string, lease lock.Lease, value any) error {
	changed, err := s.run(ctx, statement, []any{lease.Name, lease.Owner, value}, nil)
	if err == nil && changed == 0 {
		return lock.ErrLost
	}
	return err
}

// run commits a statement on the table, under settings and in one round trip. It returns
// how many rows that found or changed, and calls scan with each row that it gives.
func (s *Store) run(ctx context.Context, statement string, args []any, scan func(pgx.Rows) error) (count int64, err error) {
	var batch pgx.Batch
	batch.Queue(sessionSettings)
	batch.Queue(fmt.Sprintf(statement, s.table), args...).Query(func(rows pgx.Rows) error {
		for rows.Next() {
			if err := scan(rows); err != nil {
				return err
			}
		}
		count = rows.CommandTag().RowsAffected()
		return rows.Err()
	})
	err = s.pool.SendBatch(ctx, &batch).Close()
	return count, s.translateError(err)
}

// List implements lock.Store.
func (s *Store) List(ctx context.Context) ([]lock.Holder, error) {
	all, err := s.holders(ctx, ` LIMIT $1`, lock.MaxListed+1)
	if len(all) > lock.MaxListed {
		return all[:lock.MaxListed], lock.ErrTooMany
	}
	return all, err
}

func (s *Store) holders(ctx context.Context, rest string, arg any) ([]lock.Holder, error) {
	var found []lock.Holder
	_, err := s.run(ctx, holders+rest, []any{arg}, func(row pgx.Rows) error {
		holder, err := pgx.RowToStructByPos[lock.Holder](row)
		holder.Since, holder.Until = holder.Since.UTC(), holder.Until.UTC()
		found = append(found, holder)
		return err
	})
	if err != nil {
		return nil, err
	}
	return found, nil
}

// Now implements lock.Store.
func (s *Store) Now(ctx context.Context) (t time.Time, err error) {
	err = s.pool.QueryRow(ctx, `SELECT now()`).Scan(&t)
	return t, err
}

func (s *Store) translateError(err error) error {
	const undefinedTable = "42P01"
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == undefinedTable {
		return fmt.Errorf("%w: %s", ErrNoTable, s.table)
	}
	return err
}
