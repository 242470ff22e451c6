package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/hotaru/hotaru/scheduler-svc/internal/adapters/sqlstore/dialect"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/unixmicro"
)

// refusalCodes are the SQLSTATEs with which a commit undoes itself.
var refusalCodes = map[error]string{engine.ErrFenced: "HT001", engine.ErrStale: "HT002", engine.ErrEarly: "HT003", engine.ErrLate: "HT004"}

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

// CommitWrites implements dialect.Dialect in a single statement.
// The server runs and commits it without waiting
// for the client, so an owner that freezes holds no lock and cannot block takeover.
func (d *Dialect) CommitWrites(ctx context.Context, fence *dialect.Write, writes []*dialect.Write, within dialect.TimeBounds) error {
	var args dialect.Args
	var statement strings.Builder
	matched := func(name string, w *dialect.Write) string {
		return fmt.Sprintf("demand((SELECT count(*) FROM %s) = %s, '%s')", name, args.Add(w.Rows()), refusalCodes[w.Unmatched])
	}
	// Every other write waits for fenced, so the lease rows are locked first.
	fmt.Fprintf(&statement, "WITH fence AS (%s RETURNING 1),\nfenced AS MATERIALIZED (SELECT %s"+
		" AND demand(%s::bigint <= extract(epoch FROM clock_timestamp()) * 1000000, '%s') AS ok)",
		setBased(fence, &args, "true"), matched("fence", fence),
		args.Add(unixmicro.From(within.LatestSlot)), refusalCodes[engine.ErrEarly])
	checks := "ok"
	for i, w := range writes {
		name, returning := fmt.Sprint("write", i), ""
		if w.Unmatched != nil {
			returning, checks = " RETURNING 1", checks+" AND "+matched(name, w)
		}
		fmt.Fprintf(&statement, ",\n%s AS (%s%s)", name, setBased(w, &args, "(SELECT ok FROM fenced)"), returning)
	}
	// This comes last, so that it counts the waits for locks.
	if !within.Deadline.IsZero() {
		checks += fmt.Sprintf(" AND demand(extract(epoch FROM clock_timestamp()) * 1000000 <= %s::bigint, '%s')",
			args.Add(unixmicro.From(within.Deadline)), refusalCodes[engine.ErrLate])
	}
	fmt.Fprintf(&statement, "\nSELECT %s FROM fenced", checks)

	_, err := d.commits.Exec(ctx, statement.String(), args...)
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
func setBased(w *dialect.Write, args *dialect.Args, condition string) string {
	arrays, names := make([]string, w.Width()), make([]string, w.Width())
	for n := range arrays {
		names[n] = fmt.Sprint("v", n)
		if _, text := w.Values[n].(string); text {
			arrays[n] = args.Add(column[string](w, n)) + "::text[]"
		} else {
			arrays[n] = args.Add(column[int64](w, n)) + "::bigint[]"
		}
	}
	source := fmt.Sprintf("unnest(%s) AS given (%s)", strings.Join(arrays, ", "), strings.Join(names, ", "))
	return w.SQL(func(n int) string { return names[n] }, source, condition)
}

func column[T any](w *dialect.Write, n int) pgtype.FlatArray[T] {
	values, width := make([]T, w.Rows()), w.Width()
	for row := range values {
		values[row] = w.Values[row*width+n].(T)
	}
	return values
}
