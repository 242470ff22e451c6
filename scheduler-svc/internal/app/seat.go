package app

import (
	"sync/atomic"
	"time"

	"github.com/hotaru/hotaru/shared/domain/scheduling/shard"
	"github.com/hotaru/hotaru/shared/message"
)

// readingsBuffer is how many batches of one shard's reports may wait for its lane.
const readingsBuffer = 3

// seat is a shard in a lane. Other goroutines do its reading, and use only the
// first group of fields to hand the lane what they have read.
type seat struct {
	// vacated is closed when the lane has let go of the shard.
	vacated  chan struct{}
	readings chan reading
	// readingsFetched counts what has been, or is about to be, sent to readings.
	readingsFetched atomic.Int64
	// requests is set by the request reader. The lane clears it once it has committed all
	// the answers, since the store shows the requests as unanswered until then.
	requests atomic.Pointer[requestBatch]
	history  *historyCache

	*shard.Shard
	loadedAt time.Time
	// heldReading is the next reading, if that waits for history.
	heldReading  *reading
	readingsRead int64
	// moreReports is set if the last reading left reports on the bus.
	moreReports bool
}

// reading is a batch of reports on its way to a lane.
type reading struct {
	batch message.ReportBatch
	began time.Time
}

func newSeat(state *shard.Shard) *seat {
	return &seat{
		vacated:  make(chan struct{}),
		readings: make(chan reading, readingsBuffer),
		history:  newHistoryCache(),
		Shard:    state,
		loadedAt: time.Now(),
	}
}

// canReadReports reports whether a reading waits for nothing but its turn.
func (s *seat) canReadReports() bool {
	if s.heldReading != nil {
		return !s.history.isLoading()
	}
	return len(s.readings) > 0
}
