package sqlstore

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/event"
	"github.com/hotaru/hotaru/scheduler-svc/internal/adapters/sqlstore/dialect"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/diagnostics"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	commandsTopic = "commands"
	eventsTopic   = "events"
)

// CommandBatches implements engine.CommandOutbox.
func (s *Store) CommandBatches(ctx context.Context, number int) ([]engine.CommandBatch, error) {
	return database.Collect(ctx, s.db.Read, func(rows *sql.Rows) (engine.CommandBatch, error) {
		batch := engine.CommandBatch{Shard: number}
		var body sql.RawBytes
		err := rows.Scan(&batch.Serial, &body)
		if err == nil && json.Unmarshal(body, &batch.Commands) != nil {
			batch.Commands = nil // A lost command costs only a repeat.
		}
		return batch, err
	}, `SELECT serial, body FROM outbox WHERE topic = $1 AND shard = $2 ORDER BY serial`, commandsTopic, number)
}

// DeleteCommandBatches implements engine.CommandOutbox.
func (s *Store) DeleteCommandBatches(ctx context.Context, upTo map[int]int64) error {
	return s.deleteBatches(ctx, commandsTopic, upTo)
}

// encodeEvents writes each event on a line, after its key and a space, which no
// job's id has. The relay then has nothing to decode.
func encodeEvents(events []event.Execution) (string, error) {
	var lines strings.Builder
	encoder := json.NewEncoder(&lines)
	for i := range events {
		lines.WriteString(events[i].Subject + " ")
		if err := encoder.Encode(&events[i]); err != nil {
			return "", err
		}
	}
	return lines.String(), nil
}

// EventBatches implements engine.EventOutbox.
func (s *Store) EventBatches(ctx context.Context, shards []int, limit int) ([]engine.EventBatch, error) {
	if len(shards) == 0 {
		return nil, nil
	}
	var args dialect.Args
	statement := `SELECT shard, serial, body FROM outbox WHERE topic = ` + args.Add(eventsTopic) +
		` AND shard IN (` + args.Add(toAny(shards)...) + `) ORDER BY shard, serial LIMIT ` + args.Add(limit)
	return database.Collect(ctx, s.db.Read, func(rows *sql.Rows) (batch engine.EventBatch, err error) {
		var body []byte
		err = rows.Scan(&batch.Shard, &batch.Serial, &body)
		for line := range bytes.Lines(body) {
			key, value, _ := bytes.Cut(bytes.TrimSpace(line), []byte(" "))
			batch.Events = append(batch.Events, message.Event{Key: string(key), Value: value})
		}
		return batch, err
	}, statement, args...)
}

// DeleteEventBatches implements engine.EventOutbox.
func (s *Store) DeleteEventBatches(ctx context.Context, upTo map[int]int64) error {
	return s.deleteBatches(ctx, eventsTopic, upTo)
}

func (s *Store) deleteBatches(ctx context.Context, topic string, upTo map[int]int64) error {
	if len(upTo) == 0 {
		return nil
	}
	var args dialect.Args
	var rows []string
	for number, serial := range upTo {
		rows = append(rows, "(CAST("+args.Add(number)+" AS bigint), CAST("+args.Add(serial)+" AS bigint))")
	}
	placeholder := args.Add(topic)
	_, err := s.db.Exec(ctx, `
		WITH published (shard, up_to) AS (VALUES `+strings.Join(rows, ", ")+`)
		DELETE FROM outbox WHERE topic = `+placeholder+`
		AND serial <= (SELECT up_to FROM published WHERE published.shard = outbox.shard)`, args...)
	return err
}

// Backlogs implements diagnostics.ClusterReader.
func (s *Store) Backlogs(ctx context.Context, now time.Time) (map[string]diagnostics.Backlog, error) {
	backlogs := map[string]diagnostics.Backlog{commandsTopic: {}, eventsTopic: {}}
	_, err := database.Collect(ctx, s.db.Read, func(rows *sql.Rows) (topic string, err error) {
		var count int
		var oldest int64
		err = rows.Scan(&topic, &count, &oldest)
		backlogs[topic] = diagnostics.Backlog{Rows: count, Age: max(time.Duration(shard.SerialAt(now)-oldest)*time.Microsecond, 0)}
		return topic, err
	}, `SELECT topic, count(*), min(serial) FROM outbox GROUP BY topic`)
	if err != nil {
		return nil, err
	}
	return backlogs, nil
}
