package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/database"
)

// RulesVersion implements app.RuleBook.
func (s *Store) RulesVersion(ctx context.Context) (version int64, err error) {
	err = s.db.Read.QueryRowContext(ctx, `SELECT value FROM settings WHERE name = 'rules_version'`).Scan(&version)
	return version, err
}

// Restoration implements app.RuleBook.
func (s *Store) Restoration(ctx context.Context) (at time.Time, held bool, err error) {
	err = s.db.Read.QueryRowContext(ctx, `SELECT (SELECT value FROM settings WHERE name = 'restored_at'), value <> 0 FROM settings WHERE name = 'firing_held'`).
		Scan(database.Instant(&at), &held)
	return at, held, err
}

// ReleaseFiring implements app.RuleBook.
func (s *Store) ReleaseFiring(ctx context.Context, entry api.AuditEntry) error {
	return s.audited(ctx, entry, `UPDATE settings SET value = 0 WHERE name = 'firing_held'`)
}

// Calendars implements app.RuleBook.
func (s *Store) Calendars(ctx context.Context) ([]spec.Calendar, error) {
	return database.Collect(ctx, s.db.Read, func(rows *sql.Rows) (doc spec.Calendar, err error) {
		var document sql.RawBytes
		if err = rows.Scan(&doc.Name, &document); err == nil && json.Unmarshal(document, &doc) != nil {
			doc.Excluded = []string{"its stored document cannot be read"} // It then fails to compile, and alone.
		}
		return doc, err
	}, `SELECT name, document FROM calendars ORDER BY name`)
}

// PutCalendar implements app.RuleBook.
func (s *Store) PutCalendar(ctx context.Context, doc spec.Calendar, entry api.AuditEntry) error {
	document, err := json.Marshal(doc)
	if err != nil {
		return err
	}
	return s.audited(ctx, entry, `INSERT INTO calendars (name, document) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET document = excluded.document`,
		doc.Name, string(document))
}

// DeleteCalendar implements app.RuleBook.
func (s *Store) DeleteCalendar(ctx context.Context, name string, entry api.AuditEntry) error {
	return s.audited(ctx, entry, `DELETE FROM calendars WHERE name = $1`, name)
}

// UserOfCalendar implements app.RuleBook.
func (s *Store) UserOfCalendar(ctx context.Context, name string) (string, error) {
	records, err := database.Collect(ctx, s.db.Read, scanJob, liveJobs+` AND document LIKE '%"calendar":%' ORDER BY id`)
	for _, record := range records {
		if doc, _, _ := record.Read(); doc.Schedule.Calendar == name {
			return record.ID, nil
		}
	}
	return "", err
}

// Cordons implements app.RuleBook.
func (s *Store) Cordons(ctx context.Context) ([]api.Cordon, error) {
	return database.Collect(ctx, s.db.Read, func(rows *sql.Rows) (c api.Cordon, err error) {
		err = rows.Scan(&c.Executor, &c.Instance, &c.Actor, &c.Reason, database.Instant(&c.At))
		return c, err
	}, `SELECT executor, instance, actor, reason, made_at FROM cordons ORDER BY made_at DESC, executor, instance`)
}

// PutCordon implements app.RuleBook.
func (s *Store) PutCordon(ctx context.Context, c api.Cordon, entry api.AuditEntry) error {
	return s.audited(ctx, entry, `INSERT INTO cordons (executor, instance, actor, reason, made_at) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
		c.Executor, c.Instance, c.Actor, c.Reason, database.Micros(c.At))
}

// DeleteCordon implements app.RuleBook.
func (s *Store) DeleteCordon(ctx context.Context, executor, instance string, entry api.AuditEntry) error {
	return s.audited(ctx, entry, `DELETE FROM cordons WHERE executor = $1 AND instance = $2`, executor, instance)
}
