package xxl

import (
	"context"
	"log/slog"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hotaru/hotaru/shared/domain/receipt"
	"github.com/hotaru/hotaru/shared/loop"
)

// slowWithLogs takes a while for each chunk of a log, and stores nothing of a call that ends sooner.
type slowWithLogs struct {
	oneReceipt
	perChunk time.Duration
}

func (s *slowWithLogs) Change(ctx context.Context, change receipt.Change) (*receipt.Receipt, error) {
	if change.Log != nil && !loop.Pause(ctx, time.Duration(len(change.Log.Texts))*s.perChunk) {
		return nil, ctx.Err()
	}
	return s.oneReceipt.Change(ctx, change)
}

func TestALogThatIsSlowToStoreIsNoOutage(t *testing.T) {
	for perChunk, stored := range map[time.Duration]bool{2 * time.Second: true, time.Hour: false} {
		synctest.Test(t, func(t *testing.T) {
			l := &ledger{store: &slowWithLogs{oneReceipt{&receipt.Receipt{}}, perChunk}, log: slog.New(slog.DiscardHandler)}
			log := &receipt.Log{To: 1, Texts: slices.Repeat([]string{"a chunk"}, 17)}
			go l.change(t.Context(), receipt.Change{Log: log}) //nolint:errcheck // The receipt shows what came of it.
			time.Sleep(10 * time.Minute)
			synctest.Wait()
			r, err := l.change(t.Context(), receipt.Change{})
			if err != nil || (r.Lines == 1) != stored || l.failing.Load() > 0 {
				t.Errorf("at %s a chunk: got %+v and %v, and %d calls stop triggers", perChunk, r, err, l.failing.Load())
			}
		})
	}
}
