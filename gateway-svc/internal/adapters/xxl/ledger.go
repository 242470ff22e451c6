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
	// logTimeout is for a change that may carry a whole log. Were a slow store never to finish
	// it, it would be repeated for ever, and the gateway would take no trigger meanwhile.
	logTimeout = time.Minute
	storeRetry = time.Second
)

// ledger is the store of receipts, with each call repeated until it works or its context ends.
type ledger struct {
	store Receipts
	log   *slog.Logger
	// failing counts the calls that are being repeated, and failures all that have failed.
	failing, failures atomic.Int64
}

func (l *ledger) make(ctx context.Context, wanted receipt.Receipt) (receipt.Made, error) {
	return insist(ctx, l, storeTimeout, l.store.Make, wanted)
}

func (l *ledger) change(ctx context.Context, change receipt.Change) (*receipt.Receipt, error) {
	timeout := storeTimeout
	if change.Log != nil {
		timeout = logTimeout
	}
	return insist(ctx, l, timeout, l.store.Change, change)
}

func insist[Request, Reply any](ctx context.Context, l *ledger, timeout time.Duration, call func(context.Context, Request) (Reply, error), request Request) (Reply, error) {
	for try := 0; ; try++ {
		callCtx, cancel := context.WithTimeout(ctx, timeout)
		reply, err := call(callCtx, request)
		if cancel(); err == nil || ctx.Err() != nil {
			return reply, err
		}
		if l.failures.Add(1); try == 0 {
			if l.failing.Add(1) == 1 {
				l.log.Warn("cannot reach the receipts of XXL-JOB's executors", "error", err)
			}
			defer l.failing.Add(-1)
		}
		loop.Pause(ctx, storeRetry)
	}
}
