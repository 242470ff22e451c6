package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"

	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
)

// batchers has the statements that nearly every change makes. Concurrent calls share
// them, so a bulk action, or a crowd of callers, costs a few round trips.
type batchers struct {
	submits        *database.Batcher[requestRow, struct{}]
	jobReads       *database.Batcher[string, map[string]job.Record]
	executionReads *database.Batcher[int64, map[ident.Execution]executionRow]
}

func newBatchers(s *Store) batchers {
	return batchers{
		submits: database.NewBatcher(func(ctx context.Context, rows []requestRow) (struct{}, error) {
			return struct{}{}, s.insertRequests(ctx, rows)
		}),
		jobReads:       database.NewBatcher(s.jobsByID),
		executionReads: database.NewBatcher(s.executionsByID),
	}
}

func (s *Store) jobsByID(ctx context.Context, ids []string) (map[string]job.Record, error) {
	var args arguments
	query := liveJobs + ` AND ` + s.oneOf("id", ids, &args)
	records, err := database.Collect(ctx, s.db.Read, scanJob, query, args...)
	byID := make(map[string]job.Record, len(records))
	for _, record := range records {
		byID[record.ID] = record
	}
	return byID, err
}

// executionRow is left undecoded, so that each caller gets an execution of its own.
type executionRow struct {
	columns execution.Execution
	body    []byte
}

// executionsByID is one statement, for the same reason as fromBothPlaces.
func (s *Store) executionsByID(ctx context.Context, ids []int64) (map[ident.Execution]executionRow, error) {
	var args arguments
	wanted := s.oneOf("id", ids, &args)
	rows, err := database.Collect(ctx, s.db.Read, func(rows *sql.Rows) (row executionRow, err error) {
		err = rows.Scan(executionFields(&row.columns, &row.body)...)
		return row, err
	}, `SELECT `+executionColumns+` FROM unfinished WHERE `+wanted+` UNION ALL SELECT `+executionColumns+` FROM history WHERE `+wanted, args...)
	byID := make(map[ident.Execution]executionRow, len(rows))
	for _, row := range rows {
		byID[row.columns.ID] = row
	}
	return byID, err
}

func (*postgres) oneOf(column string, values any, args *arguments) string {
	return column + ` = ANY(` + args.add(values) + `)`
}

func (*sqlite) oneOf(column string, values any, args *arguments) string {
	return column + ` IN (SELECT value FROM json_each(` + args.add(jsonList(values)) + `))`
}

// jsonList encodes a slice of strings or of integers, which cannot fail.
func jsonList(values any) string {
	list, _ := json.Marshal(values)
	return string(list)
}
