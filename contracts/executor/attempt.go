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
	// These say whether, and from where, another instance could go on with the item.
	failover, pinned, resumable bool
	// session is where Hotaru last spoke of it, and may have closed.
	session *session
	cancel  context.CancelCauseFunc
	// stopped is why it was told to stop, if it was.
	stopped error
	// halted is its handler's context's Done.
	halted  <-chan struct{}
	headway *headway
	// The log shipper's lock guards these two.
	log      *attemptLog
	logEnded bool

	startedAt, endedAt time.Time
	status, failure    string
	permanent          bool
	// shutdown is whether it failed because a shutdown stopped it.
	shutdown  bool
	logChunks int

	// toldAt is when it was last spoken of.
	toldAt    time.Time
	forgotten bool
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
	execution, barred := a.execution, a.ended() || a.forgotten
	if !barred {
		a.cancel, a.halted, a.startedAt = cancel, ctx.Done(), time.Now()
	}
	p.mu.Unlock()
	if barred {
		return nil // Whoever barred it has passed its place on.
	}

	if len(execution.secrets) > 0 {
		execution.masked = &masker{secrets: execution.secrets, out: p.logs.of(a)}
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
			_ = execution.masked.Close() // The log takes everything.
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

func (p *process) end(a *attempt, failed bool, failure string, permanent bool) {
	a.endedAt, a.execution, a.cancel, a.logChunks = time.Now(), nil, nil, p.logs.end(a)
	p.queue.remove(a)
	// A result may be kept for long, and a slice would keep the whole of a huge error.
	a.failure, a.permanent = strings.Clone(failure[:min(len(failure), maxErrorBytes)]), permanent
	switch {
	case !failed:
		a.status = protocol.Succeeded
	case errors.Is(a.stopped, ErrStopped):
		a.status = protocol.Cancelled
	case a.stopped != nil && !permanent && !a.pinned && (a.resumable || a.failover):
		a.status, a.failure = protocol.HandedOver, a.stopped.Error()
	case a.stopped != nil && !strings.Contains(a.failure, a.stopped.Error()):
		a.status, a.failure = protocol.Failed, a.stopped.Error()+": "+a.failure
	default:
		a.status = protocol.Failed
	}
	a.shutdown = a.status == protocol.Failed && !permanent && errors.Is(a.stopped, ErrShutdown)
	p.route(a).tell(a)
}

// stop ends the context of an attempt that runs. One that has not started never does.
func (p *process) stop(a *attempt, cause error) {
	if a.ended() || a.stopped != nil {
		return
	}
	a.stopped = cause
	if a.cancel != nil {
		a.cancel(cause)
		return
	}
	p.end(a, true, "it had not started", false)
}

// encode writes where the attempt stands.
func (a *attempt) encode(out *protocol.Encoder, now time.Time) {
	a.toldAt = now
	defer out.End()
	defer a.headway.encode(out)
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
