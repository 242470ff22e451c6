package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/scheduling/balance"
)

// RulesVersion implements app.RuleBook. The count of changes goes back with a restored
// database, so the time of the restore is added: a node must not take the rules for those it has.
func (s *Store) RulesVersion(ctx context.Context) (version int64, err error) {
	err = s.db.Read.QueryRowContext(ctx, `SELECT CAST(sum(value) AS bigint) FROM settings WHERE name IN ('rules_version', 'restored_at')`).Scan(&version)
	return version, err
}

// Restoration implements app.RuleBook.
func (s *Store) Restoration(ctx context.Context) (at time.Time, held bool, err error) {
	err = s.db.Read.QueryRowContext(ctx, `SELECT (SELECT value FROM settings WHERE name = 'restored_at'), value <> 0 FROM settings WHERE name = 'firing_held'`).
		Scan(database.Instant(&at), &held)
	return at, held, err
}

// ReleaseFiring implements app.Transaction.
func (t transaction) ReleaseFiring(ctx context.Context) (bool, error) {
	count, err := changed(t.tx.ExecContext(ctx, `UPDATE settings SET value = 0 WHERE name = 'firing_held' AND value <> 0`))
	return count > 0, err
}

// ConfirmClock implements app.Transaction.
func (t transaction) ConfirmClock(ctx context.Context) error {
	return t.exec(ctx, `UPDATE settings SET value = CASE name WHEN 'clock_jump' THEN 0 ELSE value + 1 END WHERE name IN ('clock_confirmations', 'clock_jump')`)
}

// LiveNodes implements app.Transaction.
func (t transaction) LiveNodes(ctx context.Context, now time.Time) ([]balance.Node, error) {
	return database.Collect(ctx, t.tx, func(rows *sql.Rows) (node balance.Node, err error) {
		err = rows.Scan(&node.ID, &node.Draining)
		return node, err
	}, `SELECT id, draining FROM nodes WHERE expires_at > $1`, database.Micros(now))
}

// SetDraining implements app.Transaction.
func (t transaction) SetDraining(ctx context.Context, node string, draining bool) error {
	return t.exec(ctx, `UPDATE nodes SET draining = $2 WHERE id = $1`, node, draining)
}

// Calendars implements app.RuleBook.
func (s *Store) Calendars(ctx context.Context) ([]spec.Calendar, error) {
	return database.Collect(ctx, s.db.Read, scanCalendar, `SELECT name, version, document FROM calendars ORDER BY name`)
}

func scanCalendar(rows *sql.Rows) (doc spec.Calendar, err error) {
	var document sql.RawBytes
	if err = rows.Scan(&doc.Name, &doc.Version, &document); err == nil && json.Unmarshal(document, &doc) != nil {
		doc.Excluded = []string{"its stored document cannot be read"} // It then fails to compile, and alone.
	}
	return doc, err
}

// Calendar implements app.Transaction.
func (t transaction) Calendar(ctx context.Context, name string) (*spec.Calendar, error) {
	found, err := database.Collect(ctx, t.tx, scanCalendar, `SELECT name, version, document FROM calendars WHERE name = $1`, name)
	if len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

// CountCalendars implements app.Transaction.
func (t transaction) CountCalendars(ctx context.Context) (count int, err error) {
	err = t.tx.QueryRowContext(ctx, `SELECT count(*) FROM calendars`).Scan(&count)
	return count, err
}

// PutCalendar implements app.Transaction.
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

// DeleteCalendar implements app.Transaction.
func (t transaction) DeleteCalendar(ctx context.Context, name string) error {
	return t.exec(ctx, `DELETE FROM calendars WHERE name = $1`, name)
}

// UserOfCalendar implements app.RuleBook.
func (s *Store) UserOfCalendar(ctx context.Context, name string) (string, error) {
	records, err := database.Collect(ctx, s.db.Read, scanJob, liveJobs+` AND document LIKE '%"calendar":%' ORDER BY id`)
	for _, record := range records {
		if record.Current().Job().Schedule.Calendar == name {
			return record.ID, nil
		}
	}
	return "", err
}

// Cordons implements app.RuleBook.
func (s *Store) Cordons(ctx context.Context) ([]api.Cordon, error) { return cordons(ctx, s.db.Read) }

// Cordons implements app.Transaction.
func (t transaction) Cordons(ctx context.Context) ([]api.Cordon, error) { return cordons(ctx, t.tx) }

func cordons(ctx context.Context, from database.Querier) ([]api.Cordon, error) {
	return database.Collect(ctx, from, func(rows *sql.Rows) (c api.Cordon, err error) {
		err = rows.Scan(&c.Executor, &c.Instance, &c.Actor, &c.Reason, database.Instant(&c.At))
		return c, err
	}, `SELECT executor, instance, actor, reason, made_at FROM cordons ORDER BY made_at DESC, executor, instance`)
}

// PutCordon implements app.Transaction.
func (t transaction) PutCordon(ctx context.Context, c api.Cordon) error {
	return t.exec(ctx, `INSERT INTO cordons (executor, instance, actor, reason, made_at) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
		c.Executor, c.Instance, c.Actor, c.Reason, database.Micros(c.At))
}

// DeleteCordon implements app.Transaction.
func (t transaction) DeleteCordon(ctx context.Context, executor, instance string) error {
	return t.exec(ctx, `DELETE FROM cordons WHERE executor = $1 AND instance = $2`, executor, instance)
}
