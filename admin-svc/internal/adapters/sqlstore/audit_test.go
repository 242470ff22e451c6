package sqlstore

import (
	"slices"
	"testing"
	"time"

	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

func TestPruningTakesOldEntriesAndOnlyTheRefusalsOfWhoeverFloods(t *testing.T) {
	testserver.Databases(t, func(t *testing.T, db database.Config) {
		ctx := t.Context()
		store, err := Open(ctx, db)
		if err != nil {
			t.Fatal(err)
		}
		defer store.Close()
		for _, entry := range []struct {
			id, actor, refusal string
			hours              int
		}{
			{"old", "ada", "", 25}, {"change", "ada", "", 9}, {"other", "bob", "no", 8},
			{"first", "ada", "no", 3}, {"second", "ada", "no", 2}, {"third", "ada", "no", 1},
		} {
			_, err := store.db.Write.ExecContext(ctx, `INSERT INTO audit VALUES ($1, $2, $3, '', '', '', '', $4, '', '', '')`,
				time.Now().Add(-time.Duration(entry.hours)*time.Hour).UnixMicro(), entry.id, entry.actor, entry.refusal)
			if err != nil {
				t.Fatal(err)
			}
		}
		if err := store.PruneAudit(ctx, 24*time.Hour, 2); err != nil {
			t.Fatal(err)
		}
		entries, err := store.ListAudit(ctx, control.AuditQuery{Limit: 10})
		var kept []string
		for _, entry := range entries {
			kept = append(kept, entry.ID)
		}
		if err != nil || !slices.Equal(kept, []string{"third", "second", "other", "change"}) {
			t.Errorf("kept %q, %v", kept, err)
		}
	})
}
