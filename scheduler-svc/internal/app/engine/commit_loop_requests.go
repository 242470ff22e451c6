package engine

import (
	"time"

	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
)

const (
	// requestWorkPerCommit is about how many requests, and jobs to save, one commit takes
	// at most. A slot that comes due meanwhile waits for that much.
	requestWorkPerCommit = 500
	// maxReportWait is how long requests wait for reports that arrived before them. Only a long burst makes them wait that
	// long.
	maxReportWait = time.Second
	// firstReportWait is how long requests wait for the first reports of a shard that was just loaded. They cannot wait
	// for an empty batch, which the bus returns only after a second.
	firstReportWait = 250 * time.Millisecond
)

// requestBatch is requests of one shard, oldest first. Once it is in an ownedShard, only the commit loop uses it.
type requestBatch struct {
	// unapplied shrinks as the commit loop works.
	unapplied []shard.Request
	readAt    time.Time
	// batchesAhead is the shard's readingsFetched at readAt.
	batchesAhead int64
}

// nextRequestAt returns when the shard's next request may be applied, at the latest. It
// reports false if there is none, or if it waits for history.
//
// Results go first: a request must not be decided on an execution that is known to have ended.
func (s *ownedShard) nextRequestAt() (time.Time, bool) {
	batch := s.requests.Load()
	if batch == nil || len(batch.unapplied) == 0 {
		return time.Time{}, false
	}
	if batch.unapplied[0].Kind == shard.Retry && s.history.isLoading() {
		return time.Time{}, false
	}
	switch {
	case s.batchesApplied < batch.batchesAhead || s.moreReports:
		return batch.readAt.Add(maxReportWait), true
	case s.batchesApplied == 0:
		return s.loadedAt.Add(firstReportWait), true
	default:
		return batch.readAt, true
	}
}

// applyRequests takes one request of each shard in turn, and goes on next time from where it
// stops, so that a shard with many holds up no other.
func (l *commitLoop) applyRequests() {
	for work, idle := 0, 0; work < requestWorkPerCommit && idle < len(l.shards); {
		l.requestTurn = (l.requestTurn + 1) % len(l.shards)
		done := l.applyNextRequest(l.shards[l.requestTurn])
		if done == 0 {
			idle++
			continue
		}
		idle = 0
		work += done
		l.pendingWork += done
	}
}

// applyNextRequest returns how much work it was, or zero if the shard has no request that is ready.
func (l *commitLoop) applyNextRequest(s *ownedShard) int {
	if at, ok := s.nextRequestAt(); !ok || time.Until(at) > 0 {
		return 0
	}
	batch := s.requests.Load()
	request := batch.unapplied[0]
	if request.Kind == shard.Retry {
		if !s.history.has(request.Execution) {
			s.history.load(retriedBy(batch.unapplied))
			return 0
		}
		if finished := s.history.take(request.Execution); len(finished) > 0 {
			request.Finished = finished[0]
		}
	}
	batch.unapplied = batch.unapplied[1:]

	// The reader may have refreshed the rules for this request since the step began.
	now := l.clock.Now()
	s.ApplyRules(l.rulesCache.current.Load(), now)
	replanned := s.ApplyZones(now)
	s.ApplyRequest(request, now)
	return 1 + replanned + len(request.Jobs) + len(request.Slots)
}

func retriedBy(requests []shard.Request) (ids []ident.Execution) {
	for i := range requests {
		if requests[i].Kind == shard.Retry {
			ids = append(ids, requests[i].Execution)
		}
	}
	return ids
}

// releaseAnsweredRequests clears each batch whose results are all committed, so that the next batch is read.
func (l *commitLoop) releaseAnsweredRequests() {
	for _, s := range l.shards {
		if batch := s.requests.Load(); batch != nil && len(batch.unapplied) == 0 && s.Urgency() == shard.NoChanges {
			s.requests.Store(nil)
			l.wakeRequestReader.Notify()
		}
	}
}
