package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/unixmicro"
)

// RulesVersion implements engine.RulesStore. The count of changes goes back with a restored
// database, so the time of the restore is added: a node must not mistake the restored rules for those it has.
func (s *Store) RulesVersion(ctx context.Context) (version int64, err error) {
	err = s.db.Read.QueryRowContext(ctx,
		`SELECT CAST(sum(value) AS bigint) FROM settings WHERE name IN ('rules_version', 'restored_at')`).Scan(&version)
	return version, err
}

// Calendars implements engine.RulesStore.
func (s *Store) Calendars(ctx context.Context) ([]spec.Calendar, error) {
	return database.Collect(ctx, s.db.Read, scanCalendar, `SELECT name, version, document FROM calendars ORDER BY name`)
}

func scanCalendar(rows *sql.Rows) (doc spec.Calendar, err error) {
	var document sql.RawBytes
	err = rows.Scan(&doc.Name, &doc.Version, &document)
	if err == nil && json.Unmarshal(document, &doc) != nil {
		doc.Excluded = []string{"its stored document cannot be read"} // This calendar then fails to compile, and no other does.
	}
	return doc, err
}

// Calendar implements command.Transaction.
func (t transaction) Calendar(ctx context.Context, name string) (*spec.Calendar, error) {
	found, err := database.Collect(ctx, t.tx, scanCalendar, `SELECT name, version, document FROM calendars WHERE name = $1`, name)
	if len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

// CountCalendars implements command.Transaction.
func (t transaction) CountCalendars(ctx context.Context) (count int, err error) {
	err = t.tx.QueryRowContext(ctx, `SELECT count(*) FROM calendars`).Scan(&count)
	return count, err
}

// PutCalendar implements command.Transaction.
func (t transaction) PutCalendar(ctx context.Context, doc spec.Calendar) error {
	version := doc.Version
	doc.Version = 0
	document, err := json.Marshal(doc)
	if err != nil {
		return err
	}
	return t.exec(ctx, `INSERT INTO calendars (name, version, document) VALUES ($1, $2, $3)
		ON CONFLICT (name) DO UPDATE SET version = excluded.version, document = excluded.document`, doc.Name, version, string(document))
}

// DeleteCalendar implements command.Transaction.
func (t transaction) DeleteCalendar(ctx context.Context, name string) error {
	return t.exec(ctx, `DELETE FROM calendars WHERE name = $1`, name)
}

// JobUsingCalendar implements command.CalendarReader.
func (s *Store) JobUsingCalendar(ctx context.Context, name string) (id string, err error) {
	err = s.db.Read.QueryRowContext(ctx,
		`SELECT coalesce(min(id), '') FROM jobs WHERE deleted_at = 0 AND schedule_calendar = $1`, name).Scan(&id)
	return id, err
}

// Cordons implements engine.RulesStore.
func (s *Store) Cordons(ctx context.Context) ([]shard.CordonRecord, error) {
	return cordons(ctx, s.db.Read)
}

// Cordons implements command.Transaction.
func (t transaction) Cordons(ctx context.Context) ([]shard.CordonRecord, error) {
	return cordons(ctx, t.tx)
}

func cordons(ctx context.Context, from database.Querier) ([]shard.CordonRecord, error) {
	return database.Collect(ctx, from, func(rows *sql.Rows) (c shard.CordonRecord, err error) {
		err = rows.Scan(&c.Executor, &c.Instance, &c.Actor, &c.Reason, database.ScanTime(&c.At))
		return c, err
	}, `SELECT executor, instance, actor, reason, made_at FROM cordons ORDER BY made_at DESC, executor, instance`)
}

// PutCordon implements command.Transaction.
func (t transaction) PutCordon(ctx context.Context, c shard.CordonRecord) error {
	return t.exec(ctx, `INSERT INTO cordons (executor, instance, actor, reason, made_at) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT DO NOTHING`, c.Executor, c.Instance, c.Actor, c.Reason, unixmicro.From(c.At))
}

// DeleteCordon implements command.Transaction.
func (t transaction) DeleteCordon(ctx context.Context, executor, instance string) error {
	return t.exec(ctx, `DELETE FROM cordons WHERE executor = $1 AND instance = $2`, executor, instance)
}
