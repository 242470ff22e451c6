package xxl

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hotaru/hotaru/gateway-svc/internal/app"
	"github.com/hotaru/hotaru/shared/domain/gateway/receipt"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	// maxCallbacks bounds the batches that are read or wait for the scheduler, and maxCallbacksBytes their bodies.
	maxCallbacks      = 1024
	maxCallbacksBytes = 4 * maxCallbackBytes
	// callbackWait is how long the reply waits for the commit. It is within the 3 s that an executor waits.
	callbackWait = 2500 * time.Millisecond
	// goStoreTimeout is how long storing may go on after that. The Go executor sends a result only once.
	goStoreTimeout = 10 * time.Minute
	// javaStoreTimeout ends before the Java executor's next resend, so that resends do not pile up in an outage.
	javaStoreTimeout = 25 * time.Second
	// maxConcurrentStores is how many results of a batch are stored at once.
	maxConcurrentStores = 8
)

var errNotCommitted = errors.New("the results are not committed yet; send them again")

// callback succeeds only once the scheduler has committed every result that is Hotaru's.
func (s *server) callback(r *request) error {
	if err := s.Gateway.Authenticate(r.Context(), r.token); err != nil {
		return err
	}
	select {
	case s.callbacks <- struct{}{}:
	default:
		return errNotCommitted
	}
	body := &meteredBody{ReadCloser: r.Body, room: s.callbackBytes}
	release := func() {
		s.callbackBytes.Release(body.taken)
		<-s.callbacks
	}
	results, err := readCallback(body)
	if err != nil {
		release()
		return err
	}
	timeout := javaStoreTimeout
	if r.fromGo() {
		timeout = goStoreTimeout
	}
	done, token, at := make(chan error, 1), r.token, s.Gateway.Now()
	s.mu.Lock()
	s.spawn(func() {
		defer release()
		ctx, cancel := app.WithGrace(s.ctx, timeout, callbackWait)
		defer cancel()
		done <- s.storeResults(ctx, token, results, at)
	})
	s.mu.Unlock()
	select {
	case err := <-done:
		return err
	case <-time.After(callbackWait):
		return errNotCommitted
	}
}

// storeResults stores all that it can, even if some are refused.
func (s *server) storeResults(ctx context.Context, token string, results []result, at time.Time) error {
	reports := make([][]message.Report, len(results))
	var stores errgroup.Group
	stores.SetLimit(maxConcurrentStores)
	for i, result := range results {
		stores.Go(func() (err error) {
			reports[i], err = s.storeResult(ctx, token, result, at)
			return err
		})
	}
	refusal := stores.Wait()
	// The receipts have the results now. If this commit fails, each attempt's tracker reports its result again.
	ctx, cancel := context.WithTimeout(ctx, callbackWait)
	defer cancel()
	if err := s.Gateway.CommitResults(ctx, slices.Concat(reports...)); err != nil {
		return errNotCommitted
	}
	return refusal
}

func (s *server) storeResult(ctx context.Context, token string, result result, at time.Time) ([]message.Report, error) {
	r, err := s.receipts.change(ctx, receipt.Change{ID: result.LogID})
	if err != nil {
		return nil, errNotCommitted
	}
	if r == nil {
		return nil, nil // The receipt is past retention. After a refusal the executor would only send the result again.
	}
	if err := s.Gateway.Authorize(ctx, token, r.Executor); err != nil {
		return nil, err
	}
	if r.Stage != receipt.Ended {
		change := receipt.Change{Stage: receipt.Ended, Result: message.Succeeded, At: at}
		if result.HandleCode != codeOK {
			change = receipt.Failure(result.cause(), at)
		}
		change.ID = result.LogID
		r, err = s.receipts.change(ctx, change)
		if err != nil {
			return nil, errNotCommitted
		}
	}
	if r == nil || r.Stage != receipt.Ended {
		return nil, nil
	}
	s.fetchLogEnd(instanceKey{r.Executor, r.Instance}, r.Attempt)
	return r.Reports(), nil
}

// cause says why a run has failed.
func (r result) cause() text.Message {
	if said := replaceBR(r.HandleMsg); said != "" {
		return text.Plain(said)
	}
	return text.New("xxl-run-failed", "it ended with the code %d", r.HandleCode)
}
