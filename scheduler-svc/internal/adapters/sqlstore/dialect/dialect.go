// Package dialect is the contract between package sqlstore and the package of each database.
//
// To Add a database, implement Dialect in a package beside this one, put its migrations there, and
// choose it in sqlstore.Open. The tests of sqlstore are the suite that it must pass.
package dialect

import (
	"context"
	"database/sql"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/hotaru/hotaru/scheduler-svc/internal/app/diagnostics"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

// Dialect is what each database does in its own way.
type Dialect interface {
	engine.Notifier
	engine.RequestQueue
	diagnostics.VacuumStore

	// CommitWrites makes the writes in one transaction, the fence first, if the database's clock is within the window.
	CommitWrites(ctx context.Context, fence *Write, writes []*Write, within TimeBounds) error
	// CommitLoops returns how many commits the database can usefully take at once.
	CommitLoops() int
	// InsertRequests has the contract of command.RequestSubmitter. A request may be among the rows twice.
	InsertRequests(ctx context.Context, rows []RequestRow) error

	// Contains returns the condition that one text has another in it, byte for byte.
	Contains(text, part string) string
	// OneOf returns the condition that a column has one of the values, a slice of strings or of
	// integers. Its text does not depend on how many they are, so one prepared statement serves.
	OneOf(column string, values any, args *Args) string

	// WithDB returns the dialect on another pool of the same database. Only the original is closed.
	WithDB(db *database.DB) Dialect
	Close()
}

// Args numbers the parameters of a query that is put together in parts.
type Args []any

// Add returns the placeholders of the values, with commas between.
func (a *Args) Add(values ...any) string {
	placeholders := make([]string, len(values))
	for i, value := range values {
		*a = append(*a, value)
		placeholders[i] = "$" + strconv.Itoa(len(*a))
	}
	return strings.Join(placeholders, ", ")
}

// RequestRow is a request as it is stored.
type RequestRow struct {
	Key, Actor, Body        string
	Shard, MadeAt, Deadline int64
}

// ScanRequest reads the columns shard, request_key, deadline and body of a request.
func ScanRequest(rows *sql.Rows) (shard.Request, error) {
	var number int
	var key string
	var deadline time.Time
	var body sql.RawBytes
	if err := rows.Scan(&number, &key, database.ScanTime(&deadline), &body); err != nil {
		return shard.Request{}, err
	}
	var request shard.Request
	if json.Unmarshal(body, &request) != nil {
		request = shard.Request{} // The owner refuses it, and goes on to the next.
	}
	request.Shard, request.Key, request.Deadline = number, key, deadline
	return request, nil
}
