package sqlstore

import (
	"context"
	"database/sql"

	"github.com/hotaru/hotaru/scheduler-svc/internal/adapters/sqlstore/dialect"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
)

// batchers has the statements that nearly every change makes. Concurrent calls share
// them, so a bulk action, or a crowd of callers, costs a few round trips.
type batchers struct {
	submits        *database.Batcher[dialect.RequestRow, struct{}]
	jobReads       *database.Batcher[string, map[string]job.Record]
	executionReads *database.Batcher[int64, map[ident.Execution]executionRow]
}

func newBatchers(s *Store) batchers {
	return batchers{
		submits: database.NewBatcher(func(ctx context.Context, rows []dialect.RequestRow) (struct{}, error) {
			return struct{}{}, s.InsertRequests(ctx, rows)
		}),
		jobReads:       database.NewBatcher(s.jobsByID),
		executionReads: database.NewBatcher(s.executionsByID),
	}
}

func (s *Store) jobsByID(ctx context.Context, ids []string) (map[string]job.Record, error) {
	var args dialect.Args
	statement := liveJobs + ` AND ` + s.OneOf("id", ids, &args)
	records, err := database.Collect(ctx, s.db.Read, scanJob, statement, args...)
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
	var args dialect.Args
	wanted := s.OneOf("id", ids, &args)
	statement := `SELECT ` + executionColumns + ` FROM unfinished WHERE ` + wanted +
		` UNION ALL SELECT ` + executionColumns + ` FROM history WHERE ` + wanted
	rows, err := database.Collect(ctx, s.db.Read, func(rows *sql.Rows) (row executionRow, err error) {
		err = rows.Scan(executionFields(&row.columns, &row.body)...)
		return row, err
	}, statement, args...)
	byID := make(map[ident.Execution]executionRow, len(rows))
	for _, row := range rows {
		byID[row.columns.ID] = row
	}
	return byID, err
}
