package sqlstore

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/event"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	commandsTopic = "commands"
	eventsTopic   = "events"
)

// Parcels implements app.Outbox.
func (s *Store) Parcels(ctx context.Context, number int) ([]app.Parcel, error) {
	return database.Collect(ctx, s.db.Read, func(rows *sql.Rows) (app.Parcel, error) {
		parcel := app.Parcel{Shard: number}
		var body sql.RawBytes
		err := rows.Scan(&parcel.Serial, &body)
		if err == nil && json.Unmarshal(body, &parcel.Commands) != nil {
			parcel.Commands = nil // A lost command costs only a repeat.
		}
		return parcel, err
	}, `SELECT serial, body FROM outbox WHERE topic = $1 AND shard = $2 ORDER BY serial`, commandsTopic, number)
}

// DeleteParcels implements app.Outbox.
func (s *Store) DeleteParcels(ctx context.Context, upTo map[int]int64) error {
	return s.deleteParcels(ctx, commandsTopic, upTo)
}

// packEvents writes each event on a line, after its key and a space, which no
// job's id has. The relay then has nothing to decode.
func packEvents(events []event.Execution) (string, error) {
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

// EventParcels implements app.EventOutbox.
func (s *Store) EventParcels(ctx context.Context, shards []int, limit int) ([]app.EventParcel, error) {
	if len(shards) == 0 {
		return nil, nil
	}
	var args arguments
	query := `SELECT shard, serial, body FROM outbox WHERE topic = ` + args.add(eventsTopic) +
		` AND shard IN (` + args.add(anys(shards)...) + `) ORDER BY shard, serial LIMIT ` + args.add(limit)
	return database.Collect(ctx, s.db.Read, func(rows *sql.Rows) (parcel app.EventParcel, err error) {
		var body []byte
		err = rows.Scan(&parcel.Shard, &parcel.Serial, &body)
		for line := range bytes.Lines(body) {
			key, value, _ := bytes.Cut(bytes.TrimSpace(line), []byte(" "))
			parcel.Events = append(parcel.Events, message.Event{Key: string(key), Value: value})
		}
		return parcel, err
	}, query, args...)
}

// DeleteEventParcels implements app.EventOutbox.
func (s *Store) DeleteEventParcels(ctx context.Context, upTo map[int]int64) error {
	return s.deleteParcels(ctx, eventsTopic, upTo)
}

func (s *Store) deleteParcels(ctx context.Context, topic string, upTo map[int]int64) error {
	if len(upTo) == 0 {
		return nil
	}
	var args arguments
	var rows []string
	for number, serial := range upTo {
		rows = append(rows, "(CAST("+args.add(number)+" AS bigint), CAST("+args.add(serial)+" AS bigint))")
	}
	placeholder := args.add(topic)
	_, err := s.db.Exec(ctx, `
		WITH published (shard, up_to) AS (VALUES `+strings.Join(rows, ", ")+`)
		DELETE FROM outbox WHERE topic = `+placeholder+` AND serial <= (SELECT up_to FROM published WHERE published.shard = outbox.shard)`, args...)
	return err
}

// Backlogs implements app.Outbox.
func (s *Store) Backlogs(ctx context.Context, now time.Time) (map[string]app.Backlog, error) {
	backlogs := map[string]app.Backlog{commandsTopic: {}, eventsTopic: {}}
	_, err := database.Collect(ctx, s.db.Read, func(rows *sql.Rows) (topic string, err error) {
		var count int
		var oldest int64
		err = rows.Scan(&topic, &count, &oldest)
		backlogs[topic] = app.Backlog{Rows: count, Age: max(time.Duration(shard.SerialAt(now)-oldest)*time.Microsecond, 0)}
		return topic, err
	}, `SELECT topic, count(*), min(serial) FROM outbox GROUP BY topic`)
	if err != nil {
		return nil, err
	}
	return backlogs, nil
}
