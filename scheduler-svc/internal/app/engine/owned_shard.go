package engine

import (
	"sync/atomic"
	"time"

	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

// reportBuffer is how many batches of one shard's reports may wait for its commit loop.
const reportBuffer = 3

// ownedShard is a loaded shard in a commit loop. Other goroutines read its inputs, and pass them through the first group
// of fields. Only the loop uses the second group.
type ownedShard struct {
	// removed is closed when the loop has let go of the shard.
	removed chan struct{}
	reports chan fetchedReports
	// batchesFetched counts what has been, or is about to be, sent to reports.
	batchesFetched atomic.Int64
	// requests is set by the request reader. The loop clears it once it has committed all
	// the results, since the store shows the requests as unanswered until then.
	requests atomic.Pointer[requestBatch]
	history  *historyCache

	*shard.Shard
	loadedAt time.Time
	// blockedReports is the next batch, if that waits for executions from history.
	blockedReports *fetchedReports
	batchesApplied int64
	// moreReports is set if the last batch left reports on the bus.
	moreReports bool
}

// fetchedReports is a batch of reports on its way to a commit loop. began is when its read started.
type fetchedReports struct {
	batch message.ReportBatch
	began time.Time
}

func newOwnedShard(state *shard.Shard) *ownedShard {
	return &ownedShard{
		removed:  make(chan struct{}),
		reports:  make(chan fetchedReports, reportBuffer),
		history:  newHistoryCache(),
		Shard:    state,
		loadedAt: time.Now(),
	}
}

// hasReportsReady reports whether a batch of reports can be applied now.
func (s *ownedShard) hasReportsReady() bool {
	if s.blockedReports != nil {
		return !s.history.isLoading()
	}
	return len(s.reports) > 0
}
