package alertstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app/alerts"
	"github.com/hotaru/hotaru/shared/database"
)

// Watch implements alerts.WatchStore.
func (s Store) Watch(ctx context.Context) (watch alerts.Watch, now time.Time, err error) {
	if err = s.DB.Read.QueryRowContext(ctx, `SELECT turn, looked_at, told_at FROM alert_watch`).Scan(&watch.Turn, database.Instant(&watch.LookedAt), database.Instant(&watch.ToldAt)); err == nil {
		now, err = s.DB.Now(ctx)
	}
	return watch, now, failed("read the watch", err)
}

// Tracks implements alerts.WatchStore.
func (s Store) Tracks(ctx context.Context) (map[string]alerts.Track, error) {
	tracks := map[string]alerts.Track{}
	_, err := database.Collect(ctx, s.DB.Read, func(rows *sql.Rows) (key string, err error) {
		var body []byte
		var track alerts.Track
		if err = rows.Scan(&key, &body); err == nil {
			err = json.Unmarshal(body, &track)
		}
		tracks[key] = track
		return key, err
	}, `SELECT subject, body FROM alert_tracks`)
	return tracks, failed("read the tracks", err)
}

// CommitLook implements alerts.WatchStore.
func (s Store) CommitLook(ctx context.Context, look alerts.Look) error {
	// Each statement takes all its rows as one JSON value, since thousands of
	// jobs can fail at once. SQLite's parser needs the WHERE.
	each, elements := "json_each($1)", "json_each($1)"
	if s.DB.Pool != nil {
		each, elements = "json_each_text($1::text::json)", "json_array_elements_text($1::text::json)"
	}
	return s.write(ctx, "commit a look at the troubles", func(ctx context.Context, b *batch, now time.Time) {
		if b.exec(ctx, `UPDATE alert_watch SET turn = turn + 1, looked_at = $1, told_at = $2 WHERE turn = $3`,
			database.Micros(look.Watch.LookedAt), database.Micros(look.Watch.ToldAt), look.Watch.Turn) == 0 {
			return
		}
		if len(look.Save) > 0 {
			b.exec(ctx, `INSERT INTO alert_tracks (subject, body) SELECT key, value FROM `+each+` WHERE true
				ON CONFLICT (subject) DO UPDATE SET body = excluded.body`, b.encode(look.Save))
		}
		if len(look.Forget) > 0 {
			b.exec(ctx, `DELETE FROM alert_tracks WHERE subject IN (SELECT value FROM `+elements+`)`, b.encode(look.Forget))
		}
		for _, notice := range look.Notices {
			b.enqueue(ctx, notice, now)
		}
		if len(look.Notices) > 0 {
			b.prune(ctx)
		}
	})
}
