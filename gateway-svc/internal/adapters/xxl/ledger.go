package xxl

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/hotaru/hotaru/shared/domain/receipt"
	"github.com/hotaru/hotaru/shared/loop"
)

const (
	storeTimeout = 5 * time.Second
	// chunkTimeout is added for each chunk of a log, or a slow store would never finish a big one.
	chunkTimeout = 3 * time.Second
	storeRetry   = time.Second
)

// ledger is the store of receipts, with each call repeated until it works or its context ends.
type ledger struct {
	store Receipts
	log   *slog.Logger
	// failing counts the calls that are being repeated, and stops triggers. Logs are counted
	// apart, since trouble with one of them says nothing of receipts.
	failing, failingLogs atomic.Int64
	// failures counts all calls that have failed.
	failures atomic.Int64
}

func (l *ledger) make(ctx context.Context, wanted receipt.Receipt) (receipt.Made, error) {
	return insist(ctx, l, &l.failing, storeTimeout, l.store.Make, wanted)
}

func (l *ledger) change(ctx context.Context, change receipt.Change) (*receipt.Receipt, error) {
	if log := change.Log; log != nil {
		return insist(ctx, l, &l.failingLogs, storeTimeout+time.Duration(len(log.Texts))*chunkTimeout, l.store.Change, change)
	}
	return insist(ctx, l, &l.failing, storeTimeout, l.store.Change, change)
}

func insist[Request, Reply any](
	ctx context.Context, l *ledger, failing *atomic.Int64, timeout time.Duration, call func(context.Context, Request) (Reply, error), request Request,
) (Reply, error) {
	for try := 0; ; try++ {
		callCtx, cancel := context.WithTimeout(ctx, timeout)
		reply, err := call(callCtx, request)
		if cancel(); err == nil || ctx.Err() != nil {
			return reply, err
		}
		if l.failures.Add(1); try == 0 {
			if failing.Add(1) == 1 {
				l.log.Warn("cannot reach the receipts of XXL-JOB's executors", "error", err)
			}
			defer failing.Add(-1)
		}
		loop.Pause(ctx, storeRetry)
	}
}
