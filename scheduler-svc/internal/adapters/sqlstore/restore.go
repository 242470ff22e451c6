package sqlstore

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/scheduler-svc/internal/app"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/loop"
)

const (
	// backupLeases is how long the leases in a fresh backup can pass for those of running nodes.
	backupLeases = 6 * time.Second
	holdTimeout  = 15 * time.Second
)

// awaitNoNodes returns the database's time once no node is live. A SQLite folder's lock has seen to that already.
func (s *Store) awaitNoNodes(ctx context.Context) (time.Time, error) {
	for giveUp := time.Now().Add(backupLeases); ; loop.Sleep(ctx, backupLeases/20) {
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

// MarkRestored makes a database that was restored from a backup safe to start on. No node may be running.
func (s *Store) MarkRestored(ctx context.Context, evidence app.RestoreEvidence) error {
	now, err := s.awaitNoNodes(ctx)
	if err != nil {
		return err
	}
	return s.db.InTx(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `DELETE FROM nodes`); err != nil {
			return err
		}
		return holdForRestore(ctx, tx, evidence, now)
	})
}

// HoldForRestore implements app.RestoreStore.
func (s *Store) HoldForRestore(ctx context.Context, evidence app.RestoreEvidence, lostSerial int64, now time.Time) (held bool, err error) {
	err = s.db.InBoundedTx(ctx, holdTimeout, func(ctx context.Context, tx *sql.Tx) error {
		// The row's lock lets only the first of several nodes go on.
		first, err := changed(tx.ExecContext(ctx, `UPDATE restore_state SET accepted_serial = $1 WHERE accepted_serial < $1`, lostSerial))
		if err != nil || first == 0 {
			return err
		}
		held = true
		return holdForRestore(ctx, tx, evidence, now)
	})
	return held, err
}

// holdForRestore fences every owner, and has the next one give up the work that it finds.
func holdForRestore(ctx context.Context, tx *sql.Tx, evidence app.RestoreEvidence, now time.Time) error {
	// Serials follow the clock, so this accepts every lost commit, whoever has yet to tell of it.
	_, err := tx.ExecContext(ctx, `
		UPDATE restore_state SET evidence = $1, accepted_serial = CASE WHEN accepted_serial < $2 THEN $2 ELSE accepted_serial END`,
		string(evidence), shard.SerialAt(now))
	if err != nil {
		return err
	}
	entry := api.AuditEntry{ID: rand.Text(), At: now, Actor: "host", Action: "database.restore", Subject: "database"}
	if evidence != app.MarkedByCommand {
		entry.Actor, entry.Reason = "hotaru", evidence.Explain()
	}
	if err := beginAudited(ctx, tx, entry); err != nil {
		return err
	}
	for _, statement := range []string{
		// The leap is more than a token can have risen since the backup, and longer at each restore.
		fmt.Sprintf(`UPDATE shards SET owner = '', token = token + %d, restored = 1`, now.Unix()),
		fmt.Sprintf(`UPDATE settings SET value = %d WHERE name = 'restored_at'`, database.Micros(now)),
		`UPDATE settings SET value = 1 WHERE name = 'firing_held'`,
		// These may have been carried out since the backup. The parts of a committed change stay, or it would be half made.
		fmt.Sprintf(`DELETE FROM requests WHERE outcome = '' AND deadline <> %d`, noDeadline),
		`DELETE FROM outbox WHERE topic = '` + commandsTopic + `'`,
	} {
		if _, err := tx.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// RestoreEvidence implements app.RestoreStore.
func (s *Store) RestoreEvidence(ctx context.Context) (evidence app.RestoreEvidence, err error) {
	err = s.db.Read.QueryRowContext(ctx, `SELECT evidence FROM restore_state`).Scan(&evidence)
	return evidence, err
}
