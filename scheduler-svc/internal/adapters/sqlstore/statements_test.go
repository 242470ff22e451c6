package sqlstore

import (
	"database/sql"
	"fmt"
	"regexp"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/hotaru/hotaru/shared/database"
)

// builtAtRunTime names the functions whose statement is not a constant, so that only the other tests of this package check it.
var builtAtRunTime = []string{
	// The batch commit.
	"CommitWrites", "rowByRow",
	// They have optional filters, or lists of any length.
	"Demand", "EventBatches", "ExecutionsBetween", "HistoryHeads", "JobsInZones", "ListAudit", "ListExecutions", "ListGaps", "ListJobs",
	"RecentExecutions", "ResultsByKey", "Submit", "deleteBatches", "deleteExecutions", "executionsByID", "jobsByID",
	// They pass on a statement, which is checked where they are called.
	"collectIn", "delete", "exec", "findReceipt",
}

// TestStatementsFitTheSchema does for SQL what go vet does for Printf. Each database prepares each constant statement
// of the store, and must find in it the parameters that the call passes, and the columns that it scans.
func TestStatementsFitTheSchema(t *testing.T) {
	calls, built := findSQLCalls(t)
	equal(t, "the functions that build a statement", built, slices.Sorted(slices.Values(builtAtRunTime)))
	if len(calls) < 100 {
		t.Fatalf("only %d statements were found", len(calls))
	}
	onEachStore(t, func(t *testing.T, f *fixture) {
		for _, call := range calls {
			if err := f.check(call); err != nil {
				t.Errorf("%s: %v", call.position, err)
			}
		}
	})
}

func TestAStatementThatDoesNotFitIsCaught(t *testing.T) {
	const sound = `SELECT owner FROM shards WHERE shard = $1`
	number, text := []string{"integer"}, []string{"text"}
	onEachStore(t, func(t *testing.T, f *fixture) {
		f.ok(f.check(sqlCall{sql: sound, params: number, columns: text}))
		unfit := map[string]sqlCall{
			"an unknown column":  {sql: `SELECT holder FROM shards`, columns: text},
			"too few parameters": {sql: sound, columns: text},
			"too many columns":   {sql: sound, params: number, columns: []string{"text", "text"}},
		}
		if f.db.Pool != nil {
			unfit["a parameter's type"] = sqlCall{sql: sound, params: text, columns: text}
			unfit["a column's type"] = sqlCall{sql: sound, params: number, columns: number}
		}
		for name, call := range unfit {
			equal(t, name+" is caught", f.check(call) != nil, true)
		}
	})
}

// check passes a call that is only for another database.
func (f *fixture) check(call sqlCall) error {
	name, compare := "sqlite", f.compareOnSQLite
	if f.db.Pool != nil {
		name, compare = "postgres", f.compareOnPostgres
	}
	if call.onlyOn != "" && call.onlyOn != name {
		return nil
	}
	return compare(call)
}

// postgresKinds has the kinds of Go value that fit each type.
var postgresKinds = map[uint32][]string{
	pgtype.Int4OID: {"integer"}, pgtype.Int8OID: {"integer"}, pgtype.BoolOID: {"boolean"}, pgtype.TimestamptzOID: {"time"},
	pgtype.TextOID: {"text", "bytes"}, pgtype.ByteaOID: {"bytes"}, pgtype.Int8ArrayOID: {"[]integer"}, pgtype.TextArrayOID: {"[]text"},
}

func (f *fixture) compareOnPostgres(call sqlCall) error {
	conn := must(f.db.Pool.Acquire(f.ctx))
	defer conn.Release()
	prepared, err := conn.Conn().PgConn().Prepare(f.ctx, "", call.sql, nil)
	if err != nil {
		return err
	}
	fits := func(oid uint32, kind string) bool { return slices.Contains(postgresKinds[oid], kind) }
	if !slices.EqualFunc(prepared.ParamOIDs, call.params, fits) {
		return fmt.Errorf("its parameters have the type OIDs %v, and it is given %v", prepared.ParamOIDs, call.params)
	}
	var columns []uint32
	for _, field := range prepared.Fields {
		columns = append(columns, field.DataTypeOID)
	}
	if call.columns != nil && !slices.EqualFunc(columns, call.columns, fits) {
		return fmt.Errorf("its columns have the type OIDs %v, and are scanned into %v", columns, call.columns)
	}
	return nil
}

var placeholder = regexp.MustCompile(`\$\d+`)

// compareOnSQLite compares only counts, since SQLite gives no type to a parameter or an expression.
func (f *fixture) compareOnSQLite(call sqlCall) error {
	params := len(slices.Compact(slices.Sorted(slices.Values(placeholder.FindAllString(call.sql, -1)))))
	if params != len(call.params) && !call.prepareOnly {
		return fmt.Errorf("it has %d parameters, and is given %d", params, len(call.params))
	}
	// EXPLAIN compiles a statement without running it. The second operand of ResultRow is the number of columns.
	columns := 0
	_, err := database.Collect(f.ctx, f.db.Write, func(rows *sql.Rows) (opcode string, err error) {
		var second int
		var unused any
		err = rows.Scan(&unused, &opcode, &unused, &second, &unused, &unused, &unused, &unused)
		if opcode == "ResultRow" {
			columns = second
		}
		return opcode, err
	}, "EXPLAIN "+call.sql, make([]any, params)...)
	if err == nil && call.columns != nil && columns != len(call.columns) {
		return fmt.Errorf("it has %d columns, and %d are scanned", columns, len(call.columns))
	}
	return err
}
