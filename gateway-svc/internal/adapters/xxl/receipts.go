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
	// lastLogTries is for the end of a log, which no later poll fetches again.
	lastLogTries = 10
)

// receiptClient calls the store of receipts. It retries each call, except for a log, until it works or its context ends.
type receiptClient struct {
	store Receipts
	log   *slog.Logger
	// retrying counts the calls that are being retried, and failures all the tries that have failed.
	retrying, failures atomic.Int64
}

func (l *receiptClient) make(ctx context.Context, wanted receipt.Receipt) (receipt.Made, error) {
	return withRetry(ctx, l, l.store.Make, wanted)
}

func (l *receiptClient) change(ctx context.Context, change receipt.Change) (*receipt.Receipt, error) {
	return withRetry(ctx, l, l.store.Change, change)
}

// storeLog tries once, or lastLogTries times for the end of a log. Its failures are not counted, so they neither
// stop triggers nor keep an attempt from being declared lost.
func (l *receiptClient) storeLog(ctx context.Context, id receipt.ID, log *receipt.Log, last bool) (*receipt.Receipt, error) {
	for try := 1; ; try++ {
		callCtx, cancel := context.WithTimeout(ctx, storeTimeout+time.Duration(len(log.Texts))*chunkTimeout)
		after, err := l.store.Change(callCtx, receipt.Change{ID: id, Log: log})
		cancel()
		if err == nil || !last || try == lastLogTries || !loop.Sleep(ctx, time.Duration(try)*storeRetry) {
			return after, err
		}
	}
}

func withRetry[Request, Reply any](
	ctx context.Context, l *receiptClient, call func(context.Context, Request) (Reply, error), request Request,
) (Reply, error) {
	for try := 0; ; try++ {
		callCtx, cancel := context.WithTimeout(ctx, storeTimeout)
		reply, err := call(callCtx, request)
		cancel()
		if err == nil || ctx.Err() != nil {
			return reply, err
		}
		l.failures.Add(1)
		if try == 0 {
			retrying := l.retrying.Add(1)
			if retrying == 1 {
				l.log.Warn("cannot reach the receipts of XXL-JOB's executors", "error", err)
			}
			defer l.retrying.Add(-1)
		}
		loop.Sleep(ctx, storeRetry)
	}
}
