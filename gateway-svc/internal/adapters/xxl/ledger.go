package xxl

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/hotaru/hotaru/shared/domain/gateway/receipt"
	"github.com/hotaru/hotaru/shared/loop"
)

const (
	storeTimeout = 5 * time.Second
	storeRetry   = time.Second
	// chunkTimeout is added for each chunk of a log, or a slow store would never finish a big one.
	chunkTimeout = 3 * time.Second
	// lastLogTries is for the end of a log, which no later look fetches again.
	lastLogTries = 10
)

// ledger is the store of receipts, with each call but for a log repeated until it works or its context ends.
type ledger struct {
	store Receipts
	log   *slog.Logger
	// failing counts the calls that are being repeated, and failures all that have failed.
	failing, failures atomic.Int64
}

func (l *ledger) make(ctx context.Context, wanted receipt.Receipt) (receipt.Made, error) {
	return insist(ctx, l, l.store.Make, wanted)
}

func (l *ledger) change(ctx context.Context, change receipt.Change) (*receipt.Receipt, error) {
	return insist(ctx, l, l.store.Change, change)
}

// storeLog tries once, but for the end of a log. Trouble with a log says nothing of receipts,
// so it is counted nowhere: it neither stops triggers nor keeps an attempt from being lost.
func (l *ledger) storeLog(ctx context.Context, id receipt.ID, log *receipt.Log, last bool) (*receipt.Receipt, error) {
	for try := 1; ; try++ {
		callCtx, cancel := context.WithTimeout(ctx, storeTimeout+time.Duration(len(log.Texts))*chunkTimeout)
		after, err := l.store.Change(callCtx, receipt.Change{ID: id, Log: log})
		cancel()
		if err == nil || !last || try == lastLogTries || !loop.Sleep(ctx, time.Duration(try)*storeRetry) {
			return after, err
		}
	}
}

func insist[Request, Reply any](ctx context.Context, l *ledger, call func(context.Context, Request) (Reply, error), request Request) (Reply, error) {
	for try := 0; ; try++ {
		callCtx, cancel := context.WithTimeout(ctx, storeTimeout)
		reply, err := call(callCtx, request)
		cancel()
		if err == nil || ctx.Err() != nil {
			return reply, err
		}
		l.failures.Add(1)
		if try == 0 {
			if l.failing.Add(1) == 1 {
				l.log.Warn("cannot reach the receipts of XXL-JOB's executors", "error", err)
			}
			defer l.failing.Add(-1)
		}
		loop.Sleep(ctx, storeRetry)
	}
}
