// Package alertstore keeps the alerts' tables of the schema "admin", on
// PostgreSQL or SQLite. Their migrations are in package sqlstore.
package alertstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app/alerts"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/database"
)

// timeout turns a database that hangs into an answer.
const timeout = 10 * time.Second

// Store implements the ports of package alerts that keep data.
type Store struct {
	DB *database.DB
	// Audit inserts an entry in the transaction of its change.
	Audit func(context.Context, *sql.Tx, api.AuditEntry) error
}

func failed(action string, cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", action, database.AsFault(cause))
}

// batch runs the statements of a transaction up to the first that fails.
type batch struct {
	tx  *sql.Tx
	err error
}

// exec returns how many rows were changed.
func (b *batch) exec(ctx context.Context, statement string, args ...any) (rows int64) {
	if b.err != nil {
		return 0
	}
	var result sql.Result
	result, b.err = b.tx.ExecContext(ctx, statement, args...)
	if b.err == nil {
		rows, b.err = result.RowsAffected()
	}
	return rows
}

func (b *batch) encode(value any) string {
	encoded, err := json.Marshal(value)
	if b.err == nil {
		b.err = err
	}
	return string(encoded)
}

// write commits what work does, unless one of its statements failed.
func (s Store) write(ctx context.Context, action string, work func(ctx context.Context, b *batch, now time.Time)) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	// Not inside the transaction, where it would wait for a second connection.
	now, err := s.DB.Now(ctx)
	if err != nil {
		return failed(action, err)
	}
	return failed(action, s.DB.InBoundedTx(ctx, timeout, func(ctx context.Context, tx *sql.Tx) error {
		b := &batch{tx: tx}
		work(ctx, b, now)
		return b.err
	}))
}

// Setup implements alerts.SetupStore.
func (s Store) Setup(ctx context.Context) (alerts.Setup, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	setup, err := readSetup(ctx, s.DB.Read)
	return setup, failed("read the channels", err)
}

func readSetup(ctx context.Context, from database.Querier) (setup alerts.Setup, err error) {
	setup.Channels, err = database.Collect(ctx, from, func(rows *sql.Rows) (channel alerts.Channel, err error) {
		var body []byte
		if err = rows.Scan(&body); err == nil {
			err = json.Unmarshal(body, &channel)
		}
		channel.Version = max(channel.Version, 1) // 0.1.0 stored none.
		return channel, err
	}, `SELECT body FROM alert_channels ORDER BY name`)
	if err != nil {
		return alerts.Setup{}, err
	}
	setup.Hosts, err = database.Collect(ctx, from, func(rows *sql.Rows) (host string, err error) {
		err = rows.Scan(&host)
		return host, err
	}, `SELECT host FROM alert_hosts`)
	return setup, err
}

// ChangeSetup implements alerts.SetupStore.
func (s Store) ChangeSetup(ctx context.Context, decide func(alerts.Setup, time.Time) (alerts.Change, error)) error {
	var refusal error
	err := s.write(ctx, "change the channels or hosts", func(ctx context.Context, b *batch, now time.Time) {
		b.exec(ctx, `UPDATE alert_watch SET turn = turn + 1`)
		if b.err != nil {
			return
		}
		var setup alerts.Setup
		setup, b.err = readSetup(ctx, b.tx)
		if b.err != nil {
			return
		}
		var change alerts.Change
		change, refusal = decide(setup, now)
		if refusal != nil || change.Audit.Action == "" {
			b.err = refusal
			return
		}
		b.apply(ctx, change, now)
		if b.err == nil {
			change.Audit.At = now
			b.err = s.Audit(ctx, b.tx, change.Audit)
		}
	})
	if refusal != nil {
		return refusal
	}
	return err
}

func (b *batch) apply(ctx context.Context, change alerts.Change, now time.Time) {
	switch {
	case change.Save != nil:
		b.exec(ctx, `INSERT INTO alert_channels (name, body) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET body = excluded.body`,
			change.Save.Name, b.encode(change.Save))
		b.exec(ctx, `UPDATE alert_deliveries SET next_try_at = $1 WHERE state = 'pending' AND tries > 0 AND channel = $2`, database.Micros(now), change.Save.Name)
		b.exec(ctx, `DELETE FROM alert_pauses WHERE channel = $1`, change.Save.Name)
	case change.Delete != "":
		b.exec(ctx, `DELETE FROM alert_channels WHERE name = $1`, change.Delete)
		b.exec(ctx, `DELETE FROM alert_pauses WHERE channel = $1`, change.Delete)
		b.exec(ctx, giveUp+` AND channel = $3`, "the channel was deleted", database.Micros(now), change.Delete)
		// With no channel there are no looks, which would forget them.
		b.exec(ctx, `DELETE FROM alert_tracks WHERE NOT EXISTS (SELECT 1 FROM alert_channels)`)
	case change.Allow != "":
		b.exec(ctx, `INSERT INTO alert_hosts (host) VALUES ($1)`, change.Allow)
		b.exec(ctx, `UPDATE alert_deliveries SET next_try_at = $1 WHERE state = 'pending' AND tries > 0`, database.Micros(now))
	case change.Disallow != "":
		b.exec(ctx, `DELETE FROM alert_hosts WHERE host = $1`, change.Disallow)
	}
}
