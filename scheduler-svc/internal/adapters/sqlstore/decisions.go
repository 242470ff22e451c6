package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/hotaru/hotaru/scheduler-svc/internal/adapters/sqlstore/dialect"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/command"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/unixmicro"
)

const (
	// decisionTimeout bounds a decision, and so how long a node that freezes in one keeps its locks.
	decisionTimeout = 15 * time.Second
	// noDeadline is the deadline column of a request that waits for as long as it takes.
	noDeadline = int64(1) << 57
)

// transaction implements command.Transaction.
type transaction struct {
	tx *sql.Tx
}

func (t transaction) exec(ctx context.Context, statement string, args ...any) error {
	_, err := t.tx.ExecContext(ctx, statement, args...)
	return err
}

// Decide implements command.Decisions. The key's row is inserted first, so a repeat on another node waits for this one to end.
func (s *Store) Decide(
	ctx context.Context, key string, deadline time.Time, decide func(command.Transaction) (command.Decision, error),
) (command.Decision, error) {
	var body []byte
	err := s.db.InBoundedTx(ctx, decisionTimeout, func(ctx context.Context, tx *sql.Tx) error {
		inserted, err := rowsAffected(tx.ExecContext(ctx,
			`INSERT INTO decisions (change_key, deadline, body) VALUES ($1, $2, '') ON CONFLICT DO NOTHING`,
			key, unixmicro.From(deadline)))
		if err != nil {
			return err
		}
		if inserted == 0 {
			return tx.QueryRowContext(ctx, `SELECT body FROM decisions WHERE change_key = $1`, key).Scan(&body)
		}
		body, err = s.decideFirst(ctx, transaction{tx}, key, deadline, decide)
		return err
	})
	var decision command.Decision
	if err == nil {
		err = json.Unmarshal(body, &decision)
	}
	return decision, err
}

// decideFirst undoes what decide has written, unless that commits in time. It returns the decision as it is stored.
func (s *Store) decideFirst(
	ctx context.Context, t transaction, key string, deadline time.Time, decide func(command.Transaction) (command.Decision, error),
) ([]byte, error) {
	if err := t.exec(ctx, `SAVEPOINT undecided`); err != nil {
		return nil, err
	}
	decision, err := decide(t)
	if err != nil {
		return nil, err
	}
	if decision.Committed() {
		body, err := t.storeDecision(ctx, key, decision)
		if err != nil {
			return nil, err
		}
		inTime, err := s.db.CommitBy(ctx, t.tx, deadline)
		if err != nil || inTime {
			return body, err
		}
		decision = command.Decision{Abandoned: true}
	}
	if err := t.exec(ctx, `ROLLBACK TO SAVEPOINT undecided`); err != nil {
		return nil, err
	}
	return t.storeDecision(ctx, key, decision)
}

func (t transaction) storeDecision(ctx context.Context, key string, decision command.Decision) ([]byte, error) {
	body, err := json.Marshal(decision)
	if err != nil {
		return nil, err
	}
	return body, t.exec(ctx, `UPDATE decisions SET body = $2 WHERE change_key = $1`, key, string(body))
}

// LockRules implements command.Transaction. It also has every node read the rules again.
func (t transaction) LockRules(ctx context.Context) (version int64, err error) {
	err = t.tx.QueryRowContext(ctx, `UPDATE settings SET value = value + 1 WHERE name = 'rules_version' RETURNING value`).Scan(&version)
	return version, err
}

// Submit implements command.Transaction.
func (t transaction) Submit(ctx context.Context, requests []shard.Request) error {
	if len(requests) == 0 {
		return nil
	}
	var args dialect.Args
	rows := make([]string, len(requests))
	for i, request := range requests {
		body, err := json.Marshal(request)
		if err != nil {
			return fmt.Errorf("encode request: %w", err)
		}
		rows[i] = "(" + args.Add(request.Key, request.Shard, unixmicro.From(request.At), noDeadline, request.Actor, string(body)) + ")"
	}
	return t.exec(ctx, `INSERT INTO requests (request_key, shard, made_at, deadline, actor, body)
		VALUES `+strings.Join(rows, ", "), args...)
}

// ExpiredReservations implements command.Decisions.
func (s *Store) ExpiredReservations(ctx context.Context, before time.Time) (map[string][]int, error) {
	expired := map[string][]int{}
	_, err := database.Collect(ctx, s.db.Read, func(rows *sql.Rows) (number int, err error) {
		var change string
		err = rows.Scan(&change, &number)
		expired[change] = append(expired[change], number)
		return number, err
	}, `SELECT change_key, shard FROM reservations WHERE deadline < $1 ORDER BY shard`, unixmicro.From(before))
	return expired, err
}

func (s *Store) reservations(ctx context.Context, number int) ([]shard.Reservation, error) {
	return database.Collect(ctx, s.db.Read, func(rows *sql.Rows) (reservation shard.Reservation, err error) {
		var body sql.RawBytes
		err = rows.Scan(&reservation.Change, &body)
		_ = json.Unmarshal(body, &reservation) // A corrupt one reserves nothing, and can still be released.
		return reservation, err
	}, `SELECT change_key, body FROM reservations WHERE shard = $1`, number)
}
