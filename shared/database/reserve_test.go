package database_test

import (
	"context"
	"database/sql"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
)

func reserve(t *testing.T, db *database.DB) *database.DB {
	t.Helper()
	reserved, err := db.Reserve(1)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := reserved.Close(); err != nil {
			t.Errorf("Close: %v", err)
		}
	})
	return reserved
}

func TestAReservedHandleWorksWhileEveryOtherConnectionIsTaken(t *testing.T) {
	testserver.Databases(t, func(t *testing.T, cfg database.Config) {
		db := open(t, cfg, "billing", createBills)
		reserved := reserve(t, db)
		connections := db.Read.Stats().MaxOpenConnections
		if db.Pool != nil {
			connections = int(db.Pool.Stat().MaxConns())
		}
		for range connections {
			conn, err := db.Read.Conn(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			defer conn.Close()
		}

		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if _, err := reserved.Exec(ctx, insertBill); err != nil {
			t.Fatal(err)
		}
		var bills int
		if err := reserved.Read.QueryRowContext(ctx, countBills).Scan(&bills); err != nil || bills != 1 {
			t.Errorf("counted %d bills: %v", bills, err)
		}
	})
}

func TestOnSQLiteAReservedWriteGoesAheadOfThoseThatQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := open(t, database.Config{DataDir: t.TempDir()}, "billing", createBills)
		reserved := reserve(t, db)
		release := make(chan struct{})
		var begun atomic.Int64
		var writers sync.WaitGroup
		write := func(on *database.DB, work func()) {
			if err := on.InTx(t.Context(), func(*sql.Tx) error { work(); return nil }); err != nil {
				t.Error(err)
			}
		}
		for range 50 {
			writers.Go(func() { write(db, func() { begun.Add(1); <-release }) })
		}
		synctest.Wait()
		writers.Go(func() {
			write(reserved, func() {
				if ahead := begun.Load(); ahead != 1 {
					t.Errorf("%d writes went first, want only the one that was under way", ahead)
				}
			})
		})
		synctest.Wait()
		close(release)
		writers.Wait()
	})
}
