package xxl

import (
	"context"
	"log/slog"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hotaru/hotaru/shared/domain/gateway/receipt"
	"github.com/hotaru/hotaru/shared/loop"
)

// slowWithLogs takes a while for each chunk of a log, and stores nothing of a call that ends sooner.
type slowWithLogs struct {
	oneReceipt
	perChunk time.Duration
}

func (s *slowWithLogs) Change(ctx context.Context, change receipt.Change) (*receipt.Receipt, error) {
	if change.Log != nil && !loop.Sleep(ctx, time.Duration(len(change.Log.Texts))*s.perChunk) {
		return nil, ctx.Err()
	}
	return s.oneReceipt.Change(ctx, change)
}

func TestALogThatIsSlowToStoreIsNoOutage(t *testing.T) {
	for name, c := range map[string]struct {
		perChunk, within time.Duration
		last, stored     bool
	}{
		"a big one gets its time":           {perChunk: 2 * time.Second, within: time.Minute, stored: true},
		"a live one waits for another look": {perChunk: time.Hour, within: time.Minute},
		"the end of one is given up":        {perChunk: time.Hour, within: 11 * time.Minute, last: true},
	} {
		synctest.Test(t, func(t *testing.T) {
			l := &receiptClient{store: &slowWithLogs{oneReceipt{&receipt.Receipt{}}, c.perChunk}, log: slog.New(slog.DiscardHandler)}
			ctx, cancel := context.WithTimeout(t.Context(), c.within)
			defer cancel()
			r, err := l.storeLog(ctx, 1, &receipt.Log{To: 1, Texts: slices.Repeat([]string{"a chunk"}, 17)}, c.last)
			if stored := err == nil && r.Lines == 1; stored != c.stored || ctx.Err() != nil || l.failures.Load() > 0 {
				t.Errorf("%s: got %+v and %v, with %d failures of receipts", name, r, ctx.Err(), l.failures.Load())
			}
		})
	}
}
