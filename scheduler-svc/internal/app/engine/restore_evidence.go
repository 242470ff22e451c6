package engine

import (
	"context"
	"time"

	"github.com/hotaru/hotaru/shared/domain/text"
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
func (e RestoreEvidence) Explain() string { return e.clause().Text }

func (e RestoreEvidence) clause() text.Message {
	switch e {
	case BackupFolder:
		return text.New("restore-seen-in-folder", "the data folder is a copy that `hotaru backup` made")
	case SeenByExecutor:
		return text.New("restore-seen-by-executor", "an executor has seen a commit that the database lacks")
	case SeenByGateway:
		return text.New("restore-seen-by-gateway", "Kafka, Redis or a gateway has seen a commit that the database lacks")
	default:
		return text.New("restore-seen-by-scheduler", "a scheduler has made a commit that the database lacks")
	}
}

// HeldReason returns the sentence that says why firing is held.
func (e RestoreEvidence) HeldReason(restoredAt time.Time) text.Message {
	at := restoredAt.Format(time.RFC3339)
	if e == MarkedByCommand {
		return text.New("firing-held-restored", "Firing is held, because the database was restored at %s.", at)
	}
	return text.New("firing-held-unmarked",
		"Firing is held since %s, because the database was put back without `hotaru restore`: %s.", at, e.clause())
}

// logHold says at a node's start if firing is held. An error is left to the loops that use the database, which log it.
func (n *Node) logHold(ctx context.Context) {
	rules, err := n.rulesCache.Refresh(ctx)
	if err != nil || !rules.Held {
		return
	}
	if evidence, err := n.stores.Restores.RestoreEvidence(ctx); err == nil {
		n.log.Error("no slot fires until `hotaru cluster release`", "reason", evidence.HeldReason(rules.RestoredAt).Text)
	}
}
