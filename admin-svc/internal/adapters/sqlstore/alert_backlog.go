package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app/alerts"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/unixmicro"
)

var errClaimLapsed = errors.New("its claim has lapsed")

// MergeBacklog implements alerts.DeliveryQueue. The claim keeps every other node from the channel's deliveries.
func (s *Store) MergeBacklog(ctx context.Context, claim alerts.Claim, merge func([]api.Notice) ([]api.Notice, int)) (api.Notice, error) {
	first := claim.Notice
	err := s.writeBatch(ctx, "merge the backlog of "+first.Channel, func(ctx context.Context, b *batch, now time.Time) {
		held := b.exec(ctx, `UPDATE alert_deliveries SET tries = tries WHERE state = 'pending' AND id = $1 AND tries = $2`,
			first.ID, claim.Try)
		if held == 0 {
			b.err = errors.Join(b.err, errClaimLapsed)
			return
		}
		var backlog []api.Notice
		backlog, b.err = database.Collect(ctx, b.tx, scanJSON[api.Notice],
			`SELECT notice FROM alert_deliveries WHERE state = 'pending' AND channel = $1 ORDER BY serial`, first.Channel)

		merged, replaced := merge(backlog)
		for _, notice := range merged {
			b.exec(ctx, `UPDATE alert_deliveries SET type = $1, summary = $2, notice = $3 WHERE id = $4`,
				notice.Type, notice.Summary, b.encode(notice), notice.ID)
		}
		for _, notice := range backlog[len(merged):replaced] {
			b.exec(ctx, `UPDATE alert_deliveries SET state = 'merged', ended_at = $1, next_try_at = 0, notice = '' WHERE id = $2`,
				unixmicro.From(now), notice.ID)
		}
		if len(merged) > 0 {
			first = merged[0]
		}
	})
	return first, err
}

// LatestFailures implements alerts.DeliveryHistory.
func (s *Store) LatestFailures(ctx context.Context) (map[string]api.Delivery, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	failures := map[string]api.Delivery{}
	_, err := database.Collect(ctx, s.db.Read, func(rows *sql.Rows) (d api.Delivery, err error) {
		var coded []byte
		err = rows.Scan(&d.Channel, &d.LastError, &coded, database.ScanTime(&d.CreatedAt))
		d.Coded = decodeCoded(d.LastError, coded)
		failures[d.Channel] = d
		return d, err
	}, `SELECT channel, last_error, coded_error, created_at FROM alert_deliveries
		WHERE state = 'pending' AND last_error <> ''
			OR state = 'failed' AND (channel, ended_at) IN (SELECT channel, max(ended_at)
				FROM alert_deliveries WHERE tries > 0 GROUP BY channel)
		ORDER BY serial`)
	return failures, wrapError("read the failures of the channels", err)
}
