package database_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
)

const countTablesIn = `SELECT count(*) FROM pg_tables WHERE schemaname = $1`

func TestTablesGoToTheirSchemaBehindAPoolerInSessionMode(t *testing.T) {
	for _, setting := range []string{"pool_mode=session", "ignore_startup_parameters=extra_float_digits,search_path"} {
		t.Run(setting, func(t *testing.T) {
			db := open(t, database.Config{URL: testserver.PgBouncerURL(t, testserver.PostgresURL(t), setting)}, "billing", createBills, insertBill)
			wantValue(t, db.Read, 1, countBills)
			wantValue(t, db.Read, 2, countTablesIn, "billing")
			wantValue(t, db.Read, 0, countTablesIn, "public")
		})
	}
}

func TestAPoolerInTransactionModeIsRefusedBeforeAnythingIsCreated(t *testing.T) {
	for _, setting := range []string{"default_pool_size=20", "default_pool_size=1", "server_round_robin=1"} {
		t.Run(setting, func(t *testing.T) {
			direct := database.Config{URL: testserver.PostgresURL(t)}
			pooled := database.Config{URL: testserver.PgBouncerURL(t, direct.URL, "pool_mode=transaction", setting)}
			// Each try leaves the pooler with other idle connections.
			for range 5 {
				if err := openAndClose(t.Context(), pooled, "billing", createBills); !errors.Is(err, database.ErrTransactionPooling) {
					t.Fatalf("got %v", err)
				}
			}
			observer := open(t, direct, "observer", createBills).Read
			wantValue(t, observer, 0, `SELECT count(*) FROM pg_namespace WHERE nspname = 'billing'`)
			wantValue(t, observer, 0, countTablesIn, "public")
		})
	}
}

func TestCommitsAreDurableWhateverTheServersDefault(t *testing.T) {
	for given, want := range map[string]string{"off": "on", "remote_apply": "remote_apply"} {
		cfg := database.Config{URL: testserver.PostgresURL(t)}
		name := strings.TrimPrefix(parseURL(t, cfg.URL).Path, "/")
		exec(t, open(t, cfg, "setup", createBills).Write, `ALTER DATABASE `+name+` SET synchronous_commit = `+given)

		db := open(t, cfg, "billing", createBills)
		reserved, err := db.Reserve(1)
		if err != nil {
			t.Fatal(err)
		}
		wantValue(t, db.Write, want, `SHOW synchronous_commit`)
		wantValue(t, reserved.Write, want, `SHOW synchronous_commit`)
		if err := reserved.Close(); err != nil {
			t.Error(err)
		}
	}
}

func TestADatabaseThatIsNotUTF8IsRefused(t *testing.T) {
	address := parseURL(t, testserver.PostgresURL(t))
	setup := open(t, database.Config{URL: address.String()}, "setup", createBills).Write
	for _, encoding := range []string{"LATIN1", "SQL_ASCII"} {
		name := strings.ToLower(encoding)
		exec(t, setup, `CREATE DATABASE `+name+` ENCODING '`+encoding+`' TEMPLATE template0`)
		address.Path = name
		err := openAndClose(t.Context(), database.Config{URL: address.String()}, "billing", createBills)
		if err == nil || !strings.Contains(err.Error(), "encoding is "+encoding) {
			t.Errorf("got %v", err)
		}
		exec(t, setup, `DROP DATABASE `+name+` WITH (FORCE)`)
	}
}
