package sqlstore

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/loop"
)

// backupLeases is how long the leases in a fresh backup can pass for those of running nodes.
const backupLeases = 6 * time.Second

// awaitNoNodes returns the database's time once no node is live. A SQLite folder's lock has seen to that already.
func (s *Store) awaitNoNodes(ctx context.Context) (time.Time, error) {
	for giveUp := time.Now().Add(backupLeases); ; loop.Pause(ctx, backupLeases/20) {
		now, err := s.db.Now(ctx)
		if err != nil || s.db.Pool == nil {
			return now, err
		}
		cluster, err := s.Cluster(ctx, now)
		if err != nil || len(cluster.Nodes) == 0 {
			return now, err
		}
		if time.Now().After(giveUp) {
			return now, fmt.Errorf("the node %s is running on this database; stop every node first", cluster.Nodes[0].ID)
		}
	}
}

// MarkRestored makes a database that was restored from a backup safe to start on.
func (s *Store) MarkRestored(ctx context.Context) error {
	now, err := s.awaitNoNodes(ctx)
	if err != nil {
		return err
	}
	return s.db.InTx(ctx, func(tx *sql.Tx) error {
		err := beginAudited(ctx, tx, api.AuditEntry{ID: rand.Text(), At: now, Actor: "host", Action: "database.restore", Subject: "database"})
		// The leap is more than a token can have risen since the backup, and longer at each restore.
		for _, statement := range []string{
			fmt.Sprintf(`UPDATE shards SET owner = '', token = token + %d, restored = 1`, now.Unix()),
			fmt.Sprintf(`UPDATE settings SET value = %d WHERE name = 'restored_at'`, database.Micros(now)),
			`UPDATE settings SET value = 1 WHERE name = 'firing_held'`,
			`DELETE FROM nodes`,
			// These may have been carried out since the backup. The parts of a committed change stay, or it would be half made.
			fmt.Sprintf(`DELETE FROM requests WHERE outcome = '' AND deadline <> %d`, noDeadline),
			`DELETE FROM outbox WHERE topic = '` + commandsTopic + `'`,
		} {
			if err == nil {
				_, err = tx.ExecContext(ctx, statement)
			}
		}
		return err
	})
}
