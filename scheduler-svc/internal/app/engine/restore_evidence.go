package engine

import (
	"context"
	"fmt"
	"time"
)

// RestoreEvidence says how Hotaru learnt that its database was restored from a backup. The values are stored.
type RestoreEvidence string

// The kinds of evidence.
const (
	// MarkedByCommand means that an operator ran `hotaru restore`.
	MarkedByCommand RestoreEvidence = ""
	// BackupFolder means that the data folder was a copy that `hotaru backup` had made.
	BackupFolder RestoreEvidence = "folder"
	// SeenByExecutor means that an instance registered with the token of a lost commit.
	SeenByExecutor RestoreEvidence = "executor"
	// SeenByGateway means that a roster had such a token. Gateways keep theirs in Redis, and rosters stay in Kafka.
	SeenByGateway RestoreEvidence = "gateway"
	// SeenByScheduler means that a running node loaded a shard that lacked one of its own commits.
	SeenByScheduler RestoreEvidence = "scheduler"
)

// Explain returns the evidence as a clause.
func (e RestoreEvidence) Explain() string {
	switch e {
	case BackupFolder:
		return "the data folder is a copy that `hotaru backup` made"
	case SeenByExecutor:
		return "an executor has seen a commit that the database lacks"
	case SeenByGateway:
		return "Kafka, Redis or a gateway has seen a commit that the database lacks"
	default:
		return "a scheduler has made a commit that the database lacks"
	}
}

// HeldReason returns the sentence that says why firing is held.
func (e RestoreEvidence) HeldReason(restoredAt time.Time) string {
	at := restoredAt.Format(time.RFC3339)
	if e == MarkedByCommand {
		return fmt.Sprintf("Firing is held, because the database was restored at %s.", at)
	}
	return fmt.Sprintf("Firing is held since %s, because the database was put back without `hotaru restore`: %s.", at, e.Explain())
}

// logHold says at a node's start if firing is held. An error is left to the loops that use the database, which log it.
func (n *Node) logHold(ctx context.Context) {
	rules, err := n.rulesCache.Refresh(ctx)
	if err != nil || !rules.Held {
		return
	}
	if evidence, err := n.stores.Restores.RestoreEvidence(ctx); err == nil {
		n.log.Error("no slot fires until `hotaru cluster release`", "reason", evidence.HeldReason(rules.RestoredAt))
	}
}
