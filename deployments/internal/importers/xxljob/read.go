package xxljob

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/hotaru/hotaru/deployments/internal/importers"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

const maxTableBytes = 256 << 20

// Read returns the tables as they were at one instant. It needs only SELECT on the two.
func Read(ctx context.Context, config *mysql.Config) (Tables, error) {
	config = config.Clone()
	config.Logger = &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return Tables{}, fmt.Errorf("connect to %s: %w", config.Addr, err)
	}
	db := sql.OpenDB(connector)
	defer db.Close()
	tx, err := db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return Tables{}, translateError(config, err)
	}
	defer tx.Rollback() //nolint:errcheck // Nothing was written.

	var tables Tables
	tables.Groups, err = readTable(ctx, tx, "xxl_job_group")
	if err == nil {
		tables.Jobs, err = readTable(ctx, tx, "xxl_job_info")
	}
	if err != nil {
		return Tables{}, translateError(config, err)
	}
	return tables, nil
}

// readTable takes whichever columns there are, since they differ between versions.
func readTable(ctx context.Context, tx *sql.Tx, table string) ([]Row, error) {
	rows, err := tx.QueryContext(ctx, "SELECT * FROM "+table+" ORDER BY id")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	values, targets := make([]sql.NullString, len(columns)), make([]any, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	var all []Row
	for size := 0; rows.Next(); {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		row := Row{}
		for i, column := range columns {
			row[strings.ToLower(column)] = values[i].String
			size += len(values[i].String)
		}
		all = append(all, row)
		if len(all) > importers.MaxJobs || size > maxTableBytes {
			return nil, fault.New(fault.Invalid, "", "%s has more than %d rows, or more than %d MiB", table, importers.MaxJobs,
				maxTableBytes>>20)
		}
	}
	return all, rows.Err()
}

// The numbers of MySQL's errors.
const (
	databaseDenied = 1044
	loginDenied    = 1045
	noSuchDatabase = 1049
	tableDenied    = 1142
	noSuchTable    = 1146
)

func translateError(config *mysql.Config, err error) error {
	if fault.Is(err, fault.Invalid) || errors.Is(err, context.Canceled) {
		return err
	}
	refusal, answered := errors.AsType[*mysql.MySQLError](err)
	if !answered {
		return fault.New(fault.Unavailable, "", "cannot read MySQL at %s: %v", config.Addr, err)
	}
	switch refusal.Number {
	case databaseDenied, loginDenied, tableDenied:
		return fault.New(fault.Unauthenticated, "", "MySQL at %s refused: %s", config.Addr, refusal.Message)
	case noSuchDatabase, noSuchTable:
		return fault.New(fault.NotFound, "", "that is not XXL-JOB's database: %s", refusal.Message)
	default:
		return fmt.Errorf("read MySQL at %s: %w", config.Addr, err)
	}
}
