package database_test

import (
	"database/sql"
	"errors"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
	"github.com/hotaru/hotaru/shared/unixmicro"
)

var errRefused = errors.New("refused")

func TestInTxCommitsOnlyWorkThatSucceeds(t *testing.T) {
	testserver.Databases(t, func(t *testing.T, cfg database.Config) {
		db := open(t, cfg, "billing", createBills)
		insertThen := func(end func() error) (panicked any, err error) {
			defer func() { panicked = recover() }()
			return nil, db.InTx(t.Context(), func(tx *sql.Tx) error {
				if _, err := tx.ExecContext(t.Context(), insertBill); err != nil {
					return err
				}
				return end()
			})
		}

		if _, err := insertThen(func() error { return errRefused }); !errors.Is(err, errRefused) {
			t.Errorf("InTx: %v; want the work's error", err)
		}
		if panicked, _ := insertThen(func() error { panic("bug") }); panicked != "bug" {
			t.Errorf("InTx panicked with %v, want the work's panic", panicked)
		}
		wantValue(t, db.Read, 0, countBills)

		if _, err := insertThen(func() error { return nil }); err != nil {
			t.Fatal(err)
		}
		wantValue(t, db.Read, 1, countBills)
	})
}

func TestConcurrentTransactionsAllCommit(t *testing.T) {
	testserver.Databases(t, func(t *testing.T, cfg database.Config) {
		const count = 30 // more than there are connections
		db := open(t, cfg, "billing", createBills)
		var writers errgroup.Group
		for id := range count {
			writers.Go(func() error {
				return db.InTx(t.Context(), func(tx *sql.Tx) error {
					_, err := tx.ExecContext(t.Context(), `INSERT INTO bills VALUES ($1)`, id)
					return err
				})
			})
		}
		if err := writers.Wait(); err != nil {
			t.Fatal(err)
		}
		wantValue(t, db.Read, count, countBills)
	})
}

func TestCollectReturnsEveryRowOrNone(t *testing.T) {
	testserver.Databases(t, func(t *testing.T, cfg database.Config) {
		db := open(t, cfg, "billing", createBills, `INSERT INTO bills VALUES (1), (2), (3);`)
		scanID := func(rows *sql.Rows) (id int, err error) {
			err = rows.Scan(&id)
			return id, err
		}

		ids, err := database.Collect(t.Context(), db.Read, scanID, `SELECT id FROM bills WHERE id > $1 ORDER BY id`, 1)
		if err != nil || !slices.Equal(ids, []int{2, 3}) {
			t.Errorf("Collect = %v, %v; want [2 3]", ids, err)
		}
		for failure, query := range map[string]string{
			"query":     `SELECT id FROM missing`,
			"last scan": `SELECT nullif(id, 3) FROM bills ORDER BY id`,
			"last row":  `SELECT abs(-9223372036854775805 - id) FROM bills`, // overflows
		} {
			if ids, err := database.Collect(t.Context(), db.Read, scanID, query); err == nil || ids != nil {
				t.Errorf("Collect with a failing %s = %v, %v; want only an error", failure, ids, err)
			}
		}
	})
}

func TestAWriteThatFindsNoRoomSaysThatTheDiskIsFull(t *testing.T) {
	testserver.Databases(t, func(t *testing.T, cfg database.Config) {
		db := open(t, cfg, "billing", `CREATE TABLE notes (body text NOT NULL);`)
		// e2e/limits fills a real disk. Here each database is made to give the error that it then gives.
		tooMuch := `DO $$ BEGIN RAISE disk_full; END $$`
		if db.Pool == nil {
			exec(t, db.Write, `PRAGMA max_page_count = 1`)
			tooMuch = `INSERT INTO notes VALUES (zeroblob(100000))`
		}
		for statement, full := range map[string]bool{tooMuch: true, `INSERT INTO notes VALUES (NULL)`: false} {
			_, alone := db.Exec(t.Context(), statement)
			inTx := db.InTx(t.Context(), func(tx *sql.Tx) error {
				_, err := tx.ExecContext(t.Context(), statement)
				return err
			})
			for _, err := range []error{alone, inTx} {
				if err == nil || errors.Is(err, database.ErrFull) != full {
					t.Errorf("%s: %v; want an error, and ErrFull to be %v", statement, err, full)
				}
			}
		}
	})
}

func TestATimeIsUnchangedByBeingStored(t *testing.T) {
	testserver.Databases(t, func(t *testing.T, cfg database.Config) {
		db := open(t, cfg, "billing", createBills)
		for _, want := range []time.Time{{}, time.Date(2199, 12, 31, 23, 59, 59, 999_999_000, time.UTC)} {
			got, null := time.Now(), time.Now()
			err := db.Read.QueryRowContext(t.Context(), `SELECT CAST($1 AS bigint), NULL`, unixmicro.From(want)).Scan(database.ScanTime(&got), database.ScanTime(&null))
			if err != nil || !got.Equal(want) || got.Location() != time.UTC || !null.IsZero() {
				t.Errorf("%s and NULL came back as %s and %s: %v", want, got, null, err)
			}
		}
	})
}
