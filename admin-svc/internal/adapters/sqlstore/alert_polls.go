package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app/alerts"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/unixmicro"
)

// PollState implements alerts.PollStore.
func (s *Store) PollState(ctx context.Context) (state alerts.PollState, now time.Time, err error) {
	err = s.db.Read.QueryRowContext(ctx, `SELECT turn, looked_at, told_at FROM alert_watch`).
		Scan(&state.Revision, database.ScanTime(&state.PolledAt), database.ScanTime(&state.NotifiedAt))
	if err == nil {
		now, err = s.db.Now(ctx)
	}
	return state, now, wrapError("read the watch", err)
}

// TrackedTroubles implements alerts.PollStore.
func (s *Store) TrackedTroubles(ctx context.Context) (map[string]alerts.TrackedTrouble, error) {
	tracked := map[string]alerts.TrackedTrouble{}
	_, err := database.Collect(ctx, s.db.Read, func(rows *sql.Rows) (key string, err error) {
		var body []byte
		var stored storedTracked
		err = rows.Scan(&key, &body)
		if err == nil {
			err = json.Unmarshal(body, &stored)
		}
		tracked[key] = stored.tracked()
		return key, err
	}, `SELECT subject, body FROM alert_tracks`)
	return tracked, wrapError("read the tracks", err)
}

// CommitPoll implements alerts.PollStore.
func (s *Store) CommitPoll(ctx context.Context, result alerts.PollResult) error {
	return s.writeBatch(ctx, "commit a look at the troubles", func(ctx context.Context, b *batch, now time.Time) {
		updated := b.exec(ctx, `UPDATE alert_watch SET turn = turn + 1, looked_at = $1, told_at = $2 WHERE turn = $3`,
			unixmicro.From(result.State.PolledAt), unixmicro.From(result.State.NotifiedAt), result.State.Revision)
		if updated == 0 {
			return
		}
		if len(result.Save) > 0 {
			stored := make(map[string]storedTracked, len(result.Save))
			for key, tracked := range result.Save {
				stored[key] = newStoredTracked(tracked)
			}
			b.exec(ctx, s.dialect.saveTracked, b.encode(stored))
		}
		if len(result.Forget) > 0 {
			b.exec(ctx, s.dialect.deleteTracked, b.encode(result.Forget))
		}
		for _, notice := range result.Notices {
			b.enqueue(ctx, notice, now)
		}
		if len(result.Notices) > 0 {
			b.pruneHistory(ctx)
		}
	})
}
