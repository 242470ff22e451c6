package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/shard"
)

// Submit implements app.Desk.
func (s *Store) Submit(ctx context.Context, requests []shard.Request, deadline time.Time) error {
	if len(requests) == 0 {
		return nil
	}
	var args arguments
	rows := make([]string, len(requests))
	for i, request := range requests {
		body, err := json.Marshal(request)
		if err != nil {
			return fmt.Errorf("encode request: %w", err)
		}
		rows[i] = "(" + args.add(request.Key, request.Shard, database.Micros(request.At), database.Micros(deadline), request.Actor, string(body)) + ")"
	}
	_, err := s.db.Exec(ctx, `
		INSERT INTO requests (request_key, shard, made_at, deadline, actor, body) VALUES `+strings.Join(rows, ", ")+`
		ON CONFLICT (request_key, shard) DO UPDATE SET deadline = excluded.deadline WHERE requests.outcome = ''`, args...)
	return err
}

// Outcomes implements app.Desk.
func (s *Store) Outcomes(ctx context.Context, key string) (map[int]shard.Outcome, error) {
	outcomes := map[int]shard.Outcome{}
	_, err := database.Collect(ctx, s.db.Read, func(rows *sql.Rows) (number int, err error) {
		var body sql.RawBytes
		outcome := shard.Outcome{Key: key}
		if err = rows.Scan(&number, &body); err == nil {
			err = json.Unmarshal(body, &outcome)
		}
		outcomes[number] = outcome
		return number, err
	}, `SELECT shard, outcome FROM requests WHERE request_key = $1 AND outcome <> ''`, key)
	return outcomes, err
}

// ShardsWithRequests implements app.Inbox.
func (s *Store) ShardsWithRequests(ctx context.Context, now time.Time) ([]int, error) {
	return database.Collect(ctx, s.db.Read, func(rows *sql.Rows) (number int, err error) {
		err = rows.Scan(&number)
		return number, err
	}, `SELECT DISTINCT shard FROM requests WHERE outcome = '' AND deadline > $1`, database.Micros(now))
}

// Requests implements app.Inbox.
func (s *Store) Requests(ctx context.Context, number int, now time.Time, limit int) ([]shard.Request, error) {
	return database.Collect(ctx, s.db.Read, func(rows *sql.Rows) (shard.Request, error) {
		var key string
		var body sql.RawBytes
		if err := rows.Scan(&key, &body); err != nil {
			return shard.Request{}, err
		}
		var request shard.Request
		if json.Unmarshal(body, &request) != nil {
			request = shard.Request{} // The owner refuses it, and goes on to the next.
		}
		request.Shard, request.Key = number, key
		return request, nil
	}, `SELECT request_key, body FROM requests WHERE shard = $1 AND outcome = '' AND deadline > $2 ORDER BY made_at LIMIT $3`,
		number, database.Micros(now), limit)
}
