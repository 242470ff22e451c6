package xxl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hotaru/hotaru/gateway-svc/internal/app"
	"github.com/hotaru/hotaru/shared/domain/gateway/receipt"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	// maxCallbacks bounds the batches that are read or wait for the scheduler, and maxCallbacksBytes their bodies.
	maxCallbacks      = 1024
	maxCallbacksBytes = 4 * maxCallbackBytes
	// callbackPatience is within the 3 s that an executor waits for its answer.
	callbackPatience = 2500 * time.Millisecond
	// callbackLife is how long storing goes on after that, since the Go executor sends a result only once.
	callbackLife = 10 * time.Minute
	// resendLife is that for the Java executor. It ends before the next resend, so an outage piles none up.
	resendLife = 25 * time.Second
	// maxTakers is how many results of a batch are stored at once.
	maxTakers = 8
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
	body := &meteredBody{ReadCloser: r.Body, room: s.callbackRoom}
	release := func() {
		s.callbackRoom.Release(body.taken)
		<-s.callbacks
	}
	results, err := readCallback(body)
	if err != nil {
		release()
		return err
	}
	life := resendLife
	if r.fromGo() {
		life = callbackLife
	}
	done, token, at := make(chan error, 1), r.token, s.Gateway.Now()
	s.mu.Lock()
	s.spawn(func() {
		defer release()
		ctx, cancel := app.Outlast(s.ctx, life, callbackPatience)
		defer cancel()
		done <- s.takeResults(ctx, token, results, at)
	})
	s.mu.Unlock()
	select {
	case err := <-done:
		return err
	case <-time.After(callbackPatience):
		return errNotCommitted
	}
}

// takeResults stores all that it can, even if some are refused.
func (s *server) takeResults(ctx context.Context, token string, results []result, at time.Time) error {
	reports := make([][]message.Report, len(results))
	var takers errgroup.Group
	takers.SetLimit(maxTakers)
	for i, result := range results {
		takers.Go(func() (err error) {
			reports[i], err = s.takeResult(ctx, token, result, at)
			return err
		})
	}
	refusal := takers.Wait()
	// The receipts have them now, so whoever follows an attempt reports it again.
	ctx, cancel := context.WithTimeout(ctx, callbackPatience)
	defer cancel()
	if s.Gateway.Commit(ctx, slices.Concat(reports...)) != nil {
		return errNotCommitted
	}
	return refusal
}

func (s *server) takeResult(ctx context.Context, token string, result result, at time.Time) ([]message.Report, error) {
	r, err := s.ledger.change(ctx, receipt.Change{ID: result.LogID})
	if err != nil {
		return nil, errNotCommitted
	}
	if r == nil {
		return nil, nil // It is past retention. A refusal would only bring it back.
	}
	if err := s.Gateway.Admit(ctx, token, r.Executor); err != nil {
		return nil, err
	}
	if r.Stage != receipt.Ended {
		change := receipt.Change{ID: result.LogID, Stage: receipt.Ended, Result: message.Succeeded, At: at}
		if result.HandleCode != codeOK {
			change.Result, change.Error = message.Failed, cmp.Or(plain(result.HandleMsg), fmt.Sprintf("it ended with the code %d", result.HandleCode))
		}
		r, err = s.ledger.change(ctx, change)
		if err != nil {
			return nil, errNotCommitted
		}
	}
	if r == nil || r.Stage != receipt.Ended {
		return nil, nil
	}
	s.fetchLater(instanceKey{r.Executor, r.Instance}, r.Attempt)
	return r.Reports(), nil
}
