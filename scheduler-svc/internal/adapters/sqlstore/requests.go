package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"time"

	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

// maxBatchedBytes is the size above which a call's requests get a statement of their own, so that no small call waits for them.
const maxBatchedBytes = 64 << 10

// requestRow is a request as it is stored.
type requestRow struct {
	key, actor, body        string
	shard, madeAt, deadline int64
}

// requestQueries is what each dialect does its own way, to serve many calls or shards in one round trip.
type requestQueries interface {
	// insertRequests has the contract of app.Desk's Submit. A request may be among the rows twice.
	insertRequests(ctx context.Context, rows []requestRow) error
	// selectRequests returns a query for the shard, request_key, deadline and body of each shard's oldest unanswered requests.
	selectRequests(shards []int, now time.Time, limit int) (query string, args []any)
}

// Submit implements app.Desk.
func (s *Store) Submit(ctx context.Context, requests []shard.Request, deadline time.Time) error {
	if len(requests) == 0 {
		return nil
	}
	rows, size := make([]requestRow, len(requests)), 0
	for i, request := range requests {
		body, err := json.Marshal(request)
		if err != nil {
			return fmt.Errorf("encode request: %w", err)
		}
		rows[i] = requestRow{
			key: request.Key, actor: request.Actor, body: string(body),
			shard: int64(request.Shard), madeAt: database.Micros(request.At), deadline: database.Micros(deadline),
		}
		size += len(body)
	}
	if size > maxBatchedBytes {
		return s.insertRequests(ctx, rows)
	}
	_, err := s.submits.Do(ctx, rows...)
	return err
}

// Outcomes implements app.Desk.
func (s *Store) Outcomes(ctx context.Context, key string) (map[int]shard.RequestResult, error) {
	byKey, err := s.OutcomesByKey(ctx, []string{key})
	return byKey[key], err
}

// OutcomesByKey implements app.OutcomeReader.
func (s *Store) OutcomesByKey(ctx context.Context, keys []string) (map[string]map[int]shard.RequestResult, error) {
	type answer struct {
		shard   int
		outcome shard.RequestResult
	}
	var args arguments
	query := `SELECT request_key, shard, outcome FROM requests WHERE outcome <> '' AND ` + s.oneOf("request_key", keys, &args)
	answers, err := database.Collect(ctx, s.db.Read, func(rows *sql.Rows) (a answer, err error) {
		var body sql.RawBytes
		if err := rows.Scan(&a.outcome.Key, &a.shard, &body); err != nil {
			return a, err
		}
		// A corrupt answer must not keep other callers from theirs.
		if json.Unmarshal(body, &a.outcome) != nil {
			a.outcome = shard.RequestResult{Key: a.outcome.Key, Fault: fault.New(fault.Unavailable, "the stored answer to the request cannot be read")}
		}
		return a, nil
	}, query, args...)

	byKey := map[string]map[int]shard.RequestResult{}
	for _, a := range answers {
		if byKey[a.outcome.Key] == nil {
			byKey[a.outcome.Key] = map[int]shard.RequestResult{}
		}
		byKey[a.outcome.Key][a.shard] = a.outcome
	}
	return byKey, err
}

// Requests implements app.Inbox.
func (s *Store) Requests(ctx context.Context, shards []int, now time.Time, limit int) ([]shard.Request, error) {
	query, args := s.selectRequests(shards, now, limit)
	return database.Collect(ctx, s.db.Read, func(rows *sql.Rows) (shard.Request, error) {
		var number int
		var key string
		var deadline time.Time
		var body sql.RawBytes
		if err := rows.Scan(&number, &key, database.Instant(&deadline), &body); err != nil {
			return shard.Request{}, err
		}
		var request shard.Request
		if json.Unmarshal(body, &request) != nil {
			request = shard.Request{} // The owner refuses it, and goes on to the next.
		}
		request.Shard, request.Key, request.Deadline = number, key, deadline
		return request, nil
	}, query, args...)
}
