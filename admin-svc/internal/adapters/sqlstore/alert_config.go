package sqlstore

import (
	"context"
	"database/sql"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app/alerts"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/unixmicro"
)

// Config implements alerts.ConfigStore.
func (s *Store) Config(ctx context.Context) (alerts.Config, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	config, err := selectConfig(ctx, s.db.Read)
	return config, wrapError("read the channels", err)
}

func selectConfig(ctx context.Context, from database.Querier) (config alerts.Config, err error) {
	config.Channels, err = database.Collect(ctx, from, func(rows *sql.Rows) (alerts.Channel, error) {
		stored, err := scanJSON[storedChannel](rows)
		return stored.channel(), err
	}, `SELECT body FROM alert_channels ORDER BY name`)
	if err != nil {
		return alerts.Config{}, err
	}
	config.Hosts, err = database.Collect(ctx, from, scanValue[string],
		`SELECT host FROM alert_hosts`)
	return config, err
}

// ChangeConfig implements alerts.ConfigStore.
func (s *Store) ChangeConfig(ctx context.Context, decide func(alerts.Config, time.Time) (alerts.ConfigChange, error)) error {
	var refusal error
	err := s.writeBatch(ctx, "change the channels or hosts", func(ctx context.Context, b *batch, now time.Time) {
		b.exec(ctx, `UPDATE alert_watch SET turn = turn + 1`)
		if b.err != nil {
			return
		}
		var config alerts.Config
		config, b.err = selectConfig(ctx, b.tx)
		if b.err != nil {
			return
		}
		var change alerts.ConfigChange
		change, refusal = decide(config, now)
		if refusal != nil || change.Audit.Action == "" {
			b.err = refusal
			return
		}
		b.applyConfigChange(ctx, change, now)
		if b.err == nil {
			change.Audit.At = now
			b.err = s.insertAudit(ctx, b.tx, change.Audit)
		}
	})
	if refusal != nil {
		return refusal
	}
	return err
}

func (b *batch) applyConfigChange(ctx context.Context, change alerts.ConfigChange, now time.Time) {
	switch {
	case change.Save != nil:
		b.exec(ctx, `INSERT INTO alert_channels (name, body) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET body = excluded.body`,
			change.Save.Name, b.encode(newStoredChannel(*change.Save)))
		b.exec(ctx, `UPDATE alert_deliveries SET next_try_at = $1 WHERE state = 'pending' AND tries > 0 AND channel = $2`,
			unixmicro.From(now), change.Save.Name)
		b.exec(ctx, `DELETE FROM alert_pauses WHERE channel = $1`, change.Save.Name)
	case change.Delete != "":
		b.exec(ctx, `DELETE FROM alert_channels WHERE name = $1`, change.Delete)
		b.exec(ctx, `DELETE FROM alert_pauses WHERE channel = $1`, change.Delete)
		b.failPending(ctx, text.New("channel-deleted", "the channel was deleted"), now, `channel = $4`, change.Delete)
		// With no channel there are no polls, so nothing else would delete the tracked troubles.
		b.exec(ctx, `DELETE FROM alert_tracks WHERE NOT EXISTS (SELECT 1 FROM alert_channels)`)
	case change.Allow != "":
		b.exec(ctx, `INSERT INTO alert_hosts (host) VALUES ($1)`, change.Allow)
		b.exec(ctx, `UPDATE alert_deliveries SET next_try_at = $1 WHERE state = 'pending' AND tries > 0`, unixmicro.From(now))
	case change.Disallow != "":
		b.exec(ctx, `DELETE FROM alert_hosts WHERE host = $1`, change.Disallow)
	}
}
