package xxl

import (
	"context"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hotaru/hotaru/shared/domain/receipt"
	"github.com/hotaru/hotaru/shared/loop"
)

// slowWithLogs takes 20 s to store a log, and stores nothing of a call that ends sooner.
type slowWithLogs struct{ oneReceipt }

func (s *slowWithLogs) Change(ctx context.Context, change receipt.Change) (*receipt.Receipt, error) {
	if change.Log != nil && !loop.Pause(ctx, 20*time.Second) {
		return nil, ctx.Err()
	}
	return s.oneReceipt.Change(ctx, change)
}

func TestALogThatIsSlowToStoreIsNoOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := &ledger{store: &slowWithLogs{oneReceipt{&receipt.Receipt{}}}, log: slog.New(slog.DiscardHandler)}
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		r, err := l.change(ctx, receipt.Change{Log: &receipt.Log{To: 1, Texts: []string{"a line"}}})
		if err != nil || r.Lines != 1 || l.failures.Load() > 0 {
			t.Errorf("got %+v and %v, after %d failures", r, err, l.failures.Load())
		}
	})
}
