package sqlstore

import (
	"context"
	"database/sql"
	"testing"

	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
)

func TestPostgresWouldReleaseTheLockOfANodeThatFreezes(t *testing.T) {
	store, err := Open(t.Context(), database.Config{URL: testserver.PostgresURL(t)})
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	var limit string
	err = store.writeSerialized(t.Context(), func(ctx context.Context, tx *sql.Tx) error {
		return tx.QueryRowContext(ctx, `SHOW idle_in_transaction_session_timeout`).Scan(&limit)
	})
	if limit != "10s" || err != nil {
		t.Errorf("it would wait for %q: %v", limit, err)
	}
}
