package sqlstore

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"time"

	"github.com/hotaru/hotaru/scheduler-svc/internal/app/engine"
	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/loop"
	"github.com/hotaru/hotaru/shared/unixmicro"
)

const (
	// backupLeaseTTL is how long the leases in a fresh backup can be mistaken for those of running nodes.
	backupLeaseTTL = 6 * time.Second
	holdTimeout    = 15 * time.Second
)

// awaitNoNodes returns the database's time once no node is live.
func (s *Store) awaitNoNodes(ctx context.Context) (time.Time, error) {
	for giveUp := time.Now().Add(backupLeaseTTL); ; loop.Sleep(ctx, backupLeaseTTL/20) {
		now, err := s.db.Now(ctx)
		if err != nil {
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
func (s *Store) MarkRestored(ctx context.Context, evidence engine.RestoreEvidence) error {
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

// HoldForRestore implements engine.RestoreStore.
func (s *Store) HoldForRestore(
	ctx context.Context, evidence engine.RestoreEvidence, lostSerial int64, now time.Time,
) (held bool, err error) {
	err = s.db.InBoundedTx(ctx, holdTimeout, func(ctx context.Context, tx *sql.Tx) error {
		// The row's lock lets only the first of several nodes go on.
		first, err := rowsAffected(tx.ExecContext(ctx,
			`UPDATE restore_state SET accepted_serial = $1 WHERE accepted_serial < $1`, lostSerial))
		if err != nil || first == 0 {
			return err
		}
		held = true
		return holdForRestore(ctx, tx, evidence, now)
	})
	return held, err
}

// holdForRestore fences every owner, and has the next one give up the work that it finds.
func holdForRestore(ctx context.Context, tx *sql.Tx, evidence engine.RestoreEvidence, now time.Time) error {
	// Serials follow the clock, so this accepts every lost commit, including those that nobody has reported yet.
	_, err := tx.ExecContext(ctx, `
		UPDATE restore_state SET evidence = $1, accepted_serial = CASE WHEN accepted_serial < $2 THEN $2 ELSE accepted_serial END`,
		string(evidence), shard.SerialAt(now))
	if err != nil {
		return err
	}
	entry := shard.AuditEntry{ID: rand.Text(), At: now, Actor: "host", Action: "database.restore", Subject: "database"}
	if evidence != engine.MarkedByCommand {
		entry.Actor, entry.Reason = "hotaru", evidence.Explain()
	}
	t := transaction{tx}
	if _, err := t.LockRules(ctx); err != nil {
		return err
	}
	if err := t.Audit(ctx, entry); err != nil {
		return err
	}
	// The leap is more than a token can have risen since the backup, and longer at each restore.
	if err := t.exec(ctx, `UPDATE shards SET owner = '', token = token + $1, restored = 1`, now.Unix()); err != nil {
		return err
	}
	if err := t.exec(ctx, `UPDATE settings SET value = $1 WHERE name = 'restored_at'`, unixmicro.From(now)); err != nil {
		return err
	}
	if err := t.exec(ctx, `UPDATE settings SET value = 1 WHERE name = 'firing_held'`); err != nil {
		return err
	}
	// Requests and commands may have been carried out since the backup.
	// The parts of a committed change stay, or it would be half made.
	if err := t.exec(ctx, `DELETE FROM requests WHERE outcome = '' AND deadline <> $1`, noDeadline); err != nil {
		return err
	}
	return t.exec(ctx, `DELETE FROM outbox WHERE topic = $1`, commandsTopic)
}

// RestoreEvidence implements engine.RestoreStore.
func (s *Store) RestoreEvidence(ctx context.Context) (evidence engine.RestoreEvidence, err error) {
	err = s.db.Read.QueryRowContext(ctx, `SELECT evidence FROM restore_state`).Scan(&evidence)
	return evidence, err
}

// Restoration implements engine.RulesStore.
func (s *Store) Restoration(ctx context.Context) (at time.Time, held bool, err error) {
	err = s.db.Read.QueryRowContext(ctx,
		`SELECT (SELECT value FROM settings WHERE name = 'restored_at'), value <> 0 FROM settings WHERE name = 'firing_held'`).
		Scan(database.ScanTime(&at), &held)
	return at, held, err
}

// ReleaseFiring implements command.Transaction.
func (t transaction) ReleaseFiring(ctx context.Context) (bool, error) {
	count, err := rowsAffected(t.tx.ExecContext(ctx, `UPDATE settings SET value = 0 WHERE name = 'firing_held' AND value <> 0`))
	return count > 0, err
}
