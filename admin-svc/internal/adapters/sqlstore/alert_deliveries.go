package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"math"
	"strconv"
	"time"

	"github.com/hotaru/hotaru/admin-svc/internal/app/alerts"
	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/unixmicro"
)

const (
	// maxWaiting is for each channel, besides the delivery that is being tried.
	maxWaiting = 200
	// maxHistory is how many later deliveries it takes to remove one that has ended.
	maxHistory = 10_000
)

// failPending gives up the pending deliveries that meet a condition, whose own arguments are from $4 on.
func (b *batch) failPending(ctx context.Context, cause text.Message, now time.Time, condition string, args ...any) {
	b.exec(ctx, `UPDATE alert_deliveries SET state = 'failed', last_error = $1, coded_error = $2, ended_at = $3, next_try_at = 0,
		notice = '' WHERE state = 'pending' AND `+condition, append([]any{cause.Text, encodeCoded(cause), unixmicro.From(now)}, args...)...)
}

// enqueue drops a full channel's oldest notice, as the newest says what holds now.
func (b *batch) enqueue(ctx context.Context, notice api.Notice, now time.Time) {
	b.exec(ctx, `INSERT INTO alert_deliveries (id, channel, type, summary, state, created_at, next_try_at, notice)
		VALUES ($1, $2, $3, $4, 'pending', $5, $5, $6)`,
		notice.ID, notice.Channel, notice.Type, notice.Summary, unixmicro.From(notice.At), b.encode(notice))
	dropped := text.New("notice-dropped", "dropped: too many later notices were waiting")
	b.failPending(ctx, dropped, now, `channel = $4 AND tries = 0 AND serial <= (
		SELECT serial FROM alert_deliveries WHERE state = 'pending' AND channel = $4 ORDER BY serial DESC LIMIT 1 OFFSET $5)`,
		notice.Channel, maxWaiting)
}

func (b *batch) pruneHistory(ctx context.Context) {
	b.exec(ctx, `DELETE FROM alert_deliveries WHERE state <> 'pending' AND serial <= (SELECT max(serial) FROM alert_deliveries) - $1`,
		maxHistory)
}

// ClaimDeliveries implements alerts.DeliveryQueue.
func (s *Store) ClaimDeliveries(ctx context.Context, lease, horizon time.Duration) ([]alerts.Claim, error) {
	const action = "claim deliveries"
	now, err := s.db.Now(ctx)
	if err != nil {
		return nil, wrapError(action, err)
	}
	const free = `state = 'pending' AND (tries = 0 OR next_try_at <= $1 OR next_try_at > $2) AND (claimed_until <= $1 OR claimed_until > $2)
		AND channel NOT IN (SELECT channel FROM alert_pauses WHERE until_at > $1 AND until_at <= $3)`
	at, beyond := unixmicro.From(now), unixmicro.From(now.Add(horizon))
	latestPause := unixmicro.From(now.Add(alerts.MaxPause + horizon))
	heads, err := database.Collect(ctx, s.db.Read, scanValue[int64],
		`SELECT serial FROM alert_deliveries WHERE `+free+`
		AND serial IN (SELECT min(serial) FROM alert_deliveries WHERE state = 'pending' GROUP BY channel)`, at, beyond, latestPause)
	if err != nil {
		return nil, wrapError(action, err)
	}
	var claims []alerts.Claim
	for _, serial := range heads {
		won, err := database.Collect(ctx, s.db.Write, func(rows *sql.Rows) (claim alerts.Claim, err error) {
			var notice []byte
			err = rows.Scan(&claim.Try, &notice)
			if err == nil {
				err = json.Unmarshal(notice, &claim.Notice)
			}
			claim.At = now
			return claim, err
		}, `UPDATE alert_deliveries SET tries = tries + 1, claimed_until = $4 WHERE `+free+` AND serial = $5 RETURNING tries, notice`,
			at, beyond, latestPause, unixmicro.From(now.Add(lease)), serial)
		if err != nil {
			return claims, wrapError(action, err)
		}
		claims = append(claims, won...)
	}
	return claims, nil
}

// FinishTry implements alerts.DeliveryQueue.
func (s *Store) FinishTry(ctx context.Context, claim alerts.Claim, result alerts.TryResult) error {
	id := claim.Notice.ID
	return s.writeBatch(ctx, "settle delivery "+id, func(ctx context.Context, b *batch, now time.Time) {
		if result.Pause > 0 {
			b.exec(ctx, `INSERT INTO alert_pauses (channel, until_at) SELECT name, CAST($2 AS bigint) FROM alert_channels WHERE name = $1
				ON CONFLICT (channel) DO UPDATE SET until_at = excluded.until_at`,
				claim.Notice.Channel, unixmicro.From(now.Add(result.Pause)))
		}
		if result.Replacement != nil {
			b.exec(ctx, `UPDATE alert_deliveries SET notice = $1 WHERE state = 'pending' AND id = $2 AND tries = $3`,
				b.encode(result.Replacement), id, claim.Try)
		}
		switch result.State {
		case api.DeliverySent:
			b.exec(ctx, `UPDATE alert_deliveries SET state = 'sent', last_error = $1, coded_error = $2, ended_at = $3, next_try_at = 0,
				notice = '' WHERE id = $4`,
				result.Error.Text, encodeCoded(result.Error), unixmicro.From(now), id)
		case api.DeliveryFailed:
			b.failPending(ctx, result.Error, now, `id = $4 AND tries = $5`, id, claim.Try)
		default:
			b.exec(ctx, `UPDATE alert_deliveries SET last_error = $1, coded_error = $2, next_try_at = $3, claimed_until = 0
				WHERE state = 'pending' AND id = $4 AND tries = $5`,
				result.Error.Text, encodeCoded(result.Error), unixmicro.From(now.Add(result.RetryIn)), id, claim.Try)
		}
	})
}

// RecordDelivery implements alerts.DeliveryHistory.
func (s *Store) RecordDelivery(ctx context.Context, notice api.Notice, result alerts.TryResult) (api.Delivery, error) {
	d := api.Delivery{
		ID: notice.ID, Type: notice.Type, Channel: notice.Channel, Summary: notice.Summary,
		State: result.State, Tries: 1, LastError: result.Error.Text, Coded: result.Error.Coded.View(), CreatedAt: notice.At,
	}
	err := s.writeBatch(ctx, "record delivery "+d.ID, func(ctx context.Context, b *batch, now time.Time) {
		d.EndedAt = now
		b.exec(ctx, `INSERT INTO alert_deliveries (id, channel, type, summary, state, tries, last_error, coded_error, created_at, ended_at)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`,
			d.ID, d.Channel, d.Type, d.Summary, d.State, d.Tries, d.LastError, encodeCoded(result.Error),
			unixmicro.From(d.CreatedAt), unixmicro.From(now))
		b.pruneHistory(ctx)
	})
	return d, err
}

// Deliveries implements alerts.DeliveryHistory.
func (s *Store) Deliveries(
	ctx context.Context, filter alerts.DeliveryFilter, paging control.Paging,
) (page api.Page[api.Delivery], err error) {
	before := int64(math.MaxInt64)
	if paging.After != "" {
		before, err = strconv.ParseInt(paging.After, 10, 64)
		if err != nil {
			var faults fault.Fields
			faults.Add("after", "delivery-position-malformed", "%.40q is not the next of a page", paging.After)
			return page, faults.Err()
		}
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	limit := cmp.Or(paging.Limit, control.DefaultPageSize)
	var serials []int64
	found, err := database.Collect(ctx, s.db.Read, func(rows *sql.Rows) (d api.Delivery, err error) {
		var serial int64
		var coded []byte
		err = rows.Scan(&serial, &d.ID, &d.Channel, &d.Type, &d.Summary, &d.State, &d.Tries, &d.LastError, &coded,
			database.ScanTime(&d.CreatedAt), database.ScanTime(&d.NextTryAt), database.ScanTime(&d.EndedAt))
		d.Coded = decodeCoded(d.LastError, coded)
		serials = append(serials, serial)
		return d, err
	}, `SELECT serial, id, channel, type, summary, state, tries, last_error, coded_error, created_at, next_try_at, ended_at
		FROM alert_deliveries WHERE serial < $1 AND ($2 = '' OR channel = $2) AND ($3 = '' OR state = $3)
		ORDER BY serial DESC LIMIT $4`,
		before, filter.Channel, filter.State, limit+1)
	if err != nil {
		return page, wrapError("list the deliveries", err)
	}
	if len(found) > limit {
		found, page.Next = found[:limit], strconv.FormatInt(serials[limit-1], 10)
	}
	page.Items = append([]api.Delivery{}, found...)
	return page, nil
}
