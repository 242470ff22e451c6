package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hotaru/hotaru/scheduler-svc/internal/app"
	"github.com/hotaru/hotaru/shared/database"
)

const hintChannel = "hotaru_scheduler"

// refusalCodes are the SQLSTATEs with which a commit undoes itself.
var refusalCodes = map[error]string{app.ErrFenced: "HT001", app.ErrStale: "HT002", app.ErrEarly: "HT003", app.ErrLate: "HT004"}

// commitSettings pins the plans to index look-ups: the hot tables swing between
// empty and huge faster than their statistics can follow.
var commitSettings = map[string]string{
	"statement_timeout": "10s",
	"plan_cache_mode":   "force_generic_plan",
	"enable_seqscan":    "off",
	"enable_hashjoin":   "off",
	"enable_mergejoin":  "off",
	"enable_bitmapscan": "off",
	"jit":               "off",
}

// postgresLanes is at least two, so that one lane decides while another commits.
func postgresLanes() int { return min(max(runtime.GOMAXPROCS(0), 2), 8) }

type postgres struct {
	db *database.DB
	// commits has a connection for each lane, so that no reader can starve them.
	commits *pgxpool.Pool
}

func openPostgres(ctx context.Context, db *database.DB, lanes int) (*postgres, error) {
	cfg := db.Pool.Config()
	cfg.MaxConns, cfg.MinConns = int32(lanes), int32(lanes)
	database.SetOnConnect(&cfg.ConnConfig.Config, commitSettings)
	commits, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), cfg)
	if err != nil {
		return nil, fmt.Errorf("create the pool for commits: %w", err)
	}
	return &postgres{db: db, commits: commits}, nil
}

func (p *postgres) close() { p.commits.Close() }

func (*postgres) contains(text, part string) string { return "strpos(" + text + ", " + part + ") > 0" }

// commit is a single statement. The server runs and commits it without waiting
// for the client, so an owner that freezes holds no lock and cannot block takeover.
func (p *postgres) commit(ctx context.Context, fence *write, writes []*write, within window) error {
	var args arguments
	var statement strings.Builder
	matched := func(name string, w *write) string {
		return fmt.Sprintf("demand((SELECT count(*) FROM %s) = %s, '%s')", name, args.add(w.rows()), refusalCodes[w.unmatched])
	}
	// Every other write waits for fenced, so the lease rows are locked first.
	fmt.Fprintf(&statement, "WITH fence AS (%s RETURNING 1),\nfenced AS MATERIALIZED (SELECT %s"+
		" AND demand(%s::bigint <= extract(epoch FROM clock_timestamp()) * 1000000, '%s') AS ok)",
		setBased(fence, &args, "true"), matched("fence", fence), args.add(database.Micros(within.latestSlot)), refusalCodes[app.ErrEarly])
	checks := "ok"
	for i, w := range writes {
		name, returning := fmt.Sprint("write", i), ""
		if w.unmatched != nil {
			returning, checks = " RETURNING 1", checks+" AND "+matched(name, w)
		}
		fmt.Fprintf(&statement, ",\n%s AS (%s%s)", name, setBased(w, &args, "(SELECT ok FROM fenced)"), returning)
	}
	// This comes last, so that it counts the waits for locks.
	if !within.deadline.IsZero() {
		checks += fmt.Sprintf(" AND demand(extract(epoch FROM clock_timestamp()) * 1000000 <= %s::bigint, '%s')",
			args.add(database.Micros(within.deadline)), refusalCodes[app.ErrLate])
	}
	fmt.Fprintf(&statement, "\nSELECT %s FROM fenced", checks)

	_, err := p.commits.Exec(ctx, statement.String(), args...)
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok {
		for cause, code := range refusalCodes {
			if refused.Code == code {
				return cause
			}
		}
	}
	return database.Explain(err)
}

// setBased returns the write as one statement over arrays, one for each column.
func setBased(w *write, args *arguments, condition string) string {
	arrays, names := make([]string, w.width()), make([]string, w.width())
	for n := range arrays {
		names[n] = fmt.Sprint("v", n)
		if _, text := w.values[n].(string); text {
			arrays[n] = args.add(column[string](w, n)) + "::text[]"
		} else {
			arrays[n] = args.add(column[int64](w, n)) + "::bigint[]"
		}
	}
	source := fmt.Sprintf("unnest(%s) AS given (%s)", strings.Join(arrays, ", "), strings.Join(names, ", "))
	return w.sql(func(n int) string { return names[n] }, source, condition)
}

func column[T any](w *write, n int) pgtype.FlatArray[T] {
	values, width := make([]T, w.rows()), w.width()
	for row := range values {
		values[row] = w.values[row*width+n].(T)
	}
	return values
}

// Hint implements app.Hints. NOTIFY takes a global lock through its commit, so
// it is never part of another transaction.
func (p *postgres) Hint(ctx context.Context, hint app.Hint) error {
	_, err := p.db.Pool.Exec(ctx, `SELECT pg_notify($1, $2)`, hintChannel, string(hint))
	return err
}

// FollowHints implements app.Hints.
func (p *postgres) FollowHints(ctx context.Context, notice func(app.Hint)) error {
	// Whatever was sent while nobody listened is gone.
	listening := func() { notice(app.RequestsHint) }
	return p.db.Listen(ctx, hintChannel, listening, func(payload string) { notice(app.Hint(payload)) })
}
