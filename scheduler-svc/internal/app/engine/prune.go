package engine

import (
	"context"
	"time"

	"github.com/hotaru/hotaru/shared/loop"
)

const (
	pruneInterval = time.Minute
	// Deleting goes in small steps with pauses between, so that it delays no fire.
	pruneStep  = 1000
	prunePause = 100 * time.Millisecond
	// requestRetention is how long a request's key protects against repeats.
	requestRetention = 24 * time.Hour
	troubleRetention = 24 * time.Hour
	auditRetention   = 400 * 24 * time.Hour
)

// Pruner deletes what is no longer needed. Each call deletes up to limit rows
// of each kind, and reports whether more may be left.
type Pruner interface {
	// PruneRequests deletes requests whose deadline was before that time.
	PruneRequests(ctx context.Context, before time.Time, limit int) (bool, error)
	// PruneHistory deletes finished executions with their logs, and gaps, that ended before that time,
	// and events from before then that were never published.
	// A job with a retention of its own counts that back from now.
	PruneHistory(ctx context.Context, before, now time.Time, limit int) (bool, error)
	// PruneRecords deletes troubles that were resolved, and audit entries that were made, before those times.
	PruneRecords(ctx context.Context, troublesBefore, auditBefore time.Time, limit int) (bool, error)
}

// prune deletes old requests and history. The holder of shard 0 does it for all.
func (n *Node) prune(ctx context.Context) {
	failure := loop.FailureLog{Log: n.log, Action: "delete old history"}
	for pause := prunePause; loop.Sleep(ctx, pause); {
		pause = time.Second
		if n.owned(0) == nil || n.clock.hasJumped() {
			continue
		}
		pause = pruneInterval
		more, err := n.pruneOnce(ctx)
		failure.Note(ctx, err)
		if more {
			pause = prunePause
		}
	}
}

func (n *Node) pruneOnce(ctx context.Context) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, StoreTimeout)
	defer cancel()
	now := n.clock.Now()
	moreRequests, err := n.stores.Pruner.PruneRequests(ctx, now.Add(-requestRetention), pruneStep)
	if err != nil {
		return false, err
	}
	moreHistory, err := n.stores.Pruner.PruneHistory(ctx, now.Add(-n.retention), now, pruneStep)
	if err != nil {
		return false, err
	}
	moreRecords, err := n.stores.Pruner.PruneRecords(ctx, now.Add(-troubleRetention), now.Add(-auditRetention), pruneStep)
	return moreRequests || moreHistory || moreRecords, err
}
