package app

import (
	"context"
	"time"

	"github.com/hotaru/hotaru/shared/loop"
)

const (
	pruneInterval = time.Minute
	// Deleting goes in small steps with rests between, so that it delays no fire.
	pruneStep = 1000
	pruneRest = 100 * time.Millisecond
	// requestMemory is how long a request's key protects against repeats.
	requestMemory = 24 * time.Hour
	troubleMemory = 24 * time.Hour
	auditMemory   = 400 * 24 * time.Hour
)

// prune deletes old requests and history. The holder of shard 0 does it for all.
func (n *Node) prune(ctx context.Context) {
	failure := loop.FailureLog{Log: n.log, Action: "delete old history"}
	for rest := pruneRest; loop.Sleep(ctx, rest); {
		rest = time.Second
		if n.seatOf(0) == nil || n.clock.held() {
			continue
		}
		rest = pruneInterval
		more, err := n.pruneOnce(ctx)
		failure.Note(ctx, err)
		if more {
			rest = pruneRest
		}
	}
}

func (n *Node) pruneOnce(ctx context.Context) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	now := n.clock.Now()
	moreRequests, err := n.store.PruneRequests(ctx, now.Add(-requestMemory), pruneStep)
	if err != nil {
		return false, err
	}
	moreHistory, err := n.store.PruneHistory(ctx, now.Add(-n.retention), now, pruneStep)
	if err != nil {
		return false, err
	}
	moreRecords, err := n.store.PruneRecords(ctx, now.Add(-troubleMemory), now.Add(-auditMemory), pruneStep)
	return moreRequests || moreHistory || moreRecords, err
}
