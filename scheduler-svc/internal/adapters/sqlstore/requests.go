package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"time"

	"github.com/hotaru/hotaru/scheduler-svc/internal/adapters/sqlstore/dialect"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/unixmicro"
)

// maxBatchedBytes is the size above which a call's requests get a statement of their own, so that no small call waits for them.
const maxBatchedBytes = 64 << 10

// Submit implements command.RequestSubmitter.
func (s *Store) Submit(ctx context.Context, requests []shard.Request, deadline time.Time) error {
	if len(requests) == 0 {
		return nil
	}
	rows, size := make([]dialect.RequestRow, len(requests)), 0
	for i, request := range requests {
		body, err := json.Marshal(request)
		if err != nil {
			return fmt.Errorf("encode request: %w", err)
		}
		rows[i] = dialect.RequestRow{
			Key: request.Key, Actor: request.Actor, Body: string(body),
			Shard: int64(request.Shard), MadeAt: unixmicro.From(request.At), Deadline: unixmicro.From(deadline),
		}
		size += len(body)
	}
	if size > maxBatchedBytes {
		return s.InsertRequests(ctx, rows)
	}
	_, err := s.submits.Do(ctx, rows...)
	return err
}

// ResultsByKey implements engine.ResultReader.
func (s *Store) ResultsByKey(ctx context.Context, keys []string) (map[string]map[int]shard.RequestResult, error) {
	type answer struct {
		shard  int
		result shard.RequestResult
	}
	var args dialect.Args
	statement := `SELECT request_key, shard, outcome FROM requests WHERE outcome <> '' AND ` + s.OneOf("request_key", keys, &args)
	answers, err := database.Collect(ctx, s.db.Read, func(rows *sql.Rows) (a answer, err error) {
		var body sql.RawBytes
		if err := rows.Scan(&a.result.Key, &a.shard, &body); err != nil {
			return a, err
		}
		// A corrupt answer must not keep other callers from theirs.
		if json.Unmarshal(body, &a.result) != nil {
			unreadable := fault.New(fault.Unavailable, "request-answer-unreadable", "the stored answer to the request cannot be read")
			a.result = shard.RequestResult{Key: a.result.Key, Fault: unreadable}
		}
		return a, nil
	}, statement, args...)

	byKey := map[string]map[int]shard.RequestResult{}
	for _, a := range answers {
		if byKey[a.result.Key] == nil {
			byKey[a.result.Key] = map[int]shard.RequestResult{}
		}
		byKey[a.result.Key][a.shard] = a.result
	}
	return byKey, err
}
