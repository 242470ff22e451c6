package executor

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/protocol"
)

// maxErrorBytes is more than Hotaru keeps of an error.
const maxErrorBytes = 8 << 10

// attempt is one try of one item. The process's lock guards it.
type attempt struct {
	entry     queueEntry
	id        string
	handler   Handler
	execution *Execution
	process   *process
	// These flags decide whether another instance can take over the item.
	failover, pinned, resumable bool
	// session is the one on which the attempt is reported. It may have closed.
	session *session
	cancel  context.CancelCauseFunc
	// stopCause is why the attempt was told to stop, or nil.
	stopCause error
	// ctxDone is the Done channel of the handler's context.
	ctxDone  <-chan struct{}
	progress *progressState
	// The log shipper's lock guards these two.
	log      *attemptLog
	logEnded bool

	startedAt, endedAt time.Time
	status, failure    string
	permanent          bool
	// shutdown is whether it failed because a shutdown stopped it.
	shutdown  bool
	logChunks int

	// reportedAt is when the attempt was last reported.
	reportedAt time.Time
	forgotten  bool
}

func (a *attempt) ended() bool { return a.status != "" }

func (a *attempt) running() bool { return !a.startedAt.IsZero() && !a.ended() }

// work runs a, and then each attempt that takes over its place.
func (p *process) work(a *attempt) {
	for a != nil {
		a = p.run(a)
	}
}

// run returns the attempt that has taken over a's place, or nil.
func (p *process) run(a *attempt) (next *attempt) {
	ctx, cancel := context.WithCancelCause(p.base)
	defer cancel(nil)
	p.mu.Lock()
	execution, withdrawn := a.execution, a.ended() || a.forgotten
	if !withdrawn {
		a.cancel, a.ctxDone = cancel, ctx.Done()
		a.startedAt = time.Now()
	}
	p.mu.Unlock()
	if withdrawn {
		return nil // The code that withdrew it has freed its place.
	}

	if len(execution.secrets) > 0 {
		execution.masked = &masker{secrets: execution.secrets, out: p.logs.openLog(a)}
	}
	returned, failure, permanent := false, "", false
	failed := true
	defer func() {
		switch value := recover(); {
		case value != nil:
			failure = execution.secrets.mask(fmt.Sprintf("panic: %v\n\n%s", value, debug.Stack()))
			p.cfg.Log.Error("a handler panicked", "job", execution.Job, "execution", execution.ID, "error", failure)
		case !returned:
			failure = "the handler called runtime.Goexit"
			defer func() { go p.work(next) }() // This worker is ending.
		}
		if execution.masked != nil {
			_ = execution.masked.Close() // Writing to the log never fails.
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		p.end(a, failed, failure, permanent)
		p.queue.quick.record(a.startedAt, a.endedAt)
		next = p.placeNext()
		p.dispatch(a.endedAt)
	}()
	// The error is read here because a faulty Error method can panic too.
	if err := p.cfg.Wrap(ctx, execution, a.handler); err != nil {
		_, permanent = errors.AsType[permanentError](err)
		failure = execution.secrets.mask(err.Error())
	} else {
		failed = false
	}
	returned = true
	return nil // The deferred function sets it.
}

// end records an attempt's result, frees its place and reports it.
func (p *process) end(a *attempt, failed bool, failure string, permanent bool) {
	a.endedAt = time.Now()
	a.execution, a.cancel = nil, nil
	a.logChunks = p.logs.end(a)
	p.queue.remove(a)
	// A result may be kept for long, and a slice would keep the whole of a huge error.
	a.failure, a.permanent = strings.Clone(failure[:min(len(failure), maxErrorBytes)]), permanent
	switch {
	case !failed:
		a.status = protocol.Succeeded
	case errors.Is(a.stopCause, ErrStopped):
		a.status = protocol.Cancelled
	case a.stopCause != nil && !permanent && !a.pinned && (a.resumable || a.failover):
		a.status, a.failure = protocol.HandedOver, a.stopCause.Error()
	case a.stopCause != nil && !strings.Contains(a.failure, a.stopCause.Error()):
		a.status, a.failure = protocol.Failed, a.stopCause.Error()+": "+a.failure
	default:
		a.status = protocol.Failed
	}
	a.shutdown = a.status == protocol.Failed && !permanent && errors.Is(a.stopCause, ErrShutdown)
	p.report(a)
}

// stop cancels the context of a running attempt. An attempt that has not started ends at once.
func (p *process) stop(a *attempt, cause error) {
	if a.ended() || a.stopCause != nil {
		return
	}
	a.stopCause = cause
	if a.cancel != nil {
		a.cancel(cause)
		return
	}
	p.end(a, true, "it had not started", false)
}

// encode writes the attempt's present state as an Ack or a Result, and marks it as reported.
func (a *attempt) encode(out *protocol.Encoder, now time.Time) {
	a.reportedAt = now
	defer out.End()
	defer a.progress.encode(out)
	if !a.ended() {
		out.Begin(protocol.Ack).Text(protocol.KeyAttempt, a.id).Ago(protocol.KeyStartedAgo, a.startedAt, now)
		if a.entry.onHold() {
			out.Int(protocol.KeyHold, a.entry.holds).Flag(protocol.KeyReady, a.entry.startRequested())
		}
		return
	}
	out.Begin(protocol.Result).Text(protocol.KeyAttempt, a.id).Text(protocol.KeyStatus, a.status).
		Ago(protocol.KeyStartedAgo, a.startedAt, now).Ago(protocol.KeyEndedAgo, a.endedAt, now).
		Flag(protocol.KeyPermanent, a.permanent).Flag(protocol.KeyShutdown, a.shutdown)
	if a.failure != "" {
		out.Text(protocol.KeyError, a.failure)
	}
	if a.logChunks > 0 {
		out.Int(protocol.KeyLogChunks, int64(a.logChunks))
	}
}
