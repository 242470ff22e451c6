package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/hotaru/hotaru/contracts/protocol"
)

// checkpointResend is how long an unanswered checkpoint waits to be sent again.
const checkpointResend = 2 * time.Second

var errStale = fmt.Errorf("%w: %w", ErrStopped, ErrStale)

// progressState is the progress and the checkpoints that a handler has given. The process's lock guards it.
type progressState struct {
	done, total int64
	// unreported is set while Hotaru has not been sent the latest progress.
	unreported bool

	checkpoint string
	// sequence numbers the latest checkpoint, and answered the latest that Hotaru has answered.
	sequence, answered int64
	stale              bool
	// answer is closed, and replaced, at each answer.
	answer chan struct{}
}

// SaveCheckpoint stores where the item has got to, in up to 4 KiB of UTF-8. A later
// attempt finds it in Execution.Checkpoint. It returns once Hotaru has committed
// it, so it waits during an outage.
//
// After an error the handler must stop, and return the error: ErrShutdown then hands
// the item to another instance at no cost, and ErrStale means that one has it already.
func (e *Execution) SaveCheckpoint(ctx context.Context, checkpoint string) error {
	if len(checkpoint) > protocol.MaxCheckpoint || !utf8.ValidString(checkpoint) {
		return Permanent(fmt.Errorf("hotaru: a checkpoint must be valid UTF-8 of at most %d bytes; this has %d", protocol.MaxCheckpoint,
			len(checkpoint)))
	}
	a := e.attempt
	if a == nil {
		return nil
	}
	p := a.process
	p.mu.Lock()
	defer p.mu.Unlock()
	if a.ended() {
		return errors.New("hotaru: the handler has already returned")
	}
	h := a.ensureProgress()
	h.sequence++
	h.checkpoint = checkpoint
	a.resumable = true
	p.report(a)
	for own := h.sequence; h.answered < own; {
		answer := h.answer
		p.mu.Unlock()
		select {
		case <-answer:
		case <-ctx.Done():
		case <-a.ctxDone:
		}
		p.mu.Lock()
		if h.answered < own && (ctx.Err() != nil || a.stopCause != nil || a.ended()) {
			return cmp.Or(a.stopCause, context.Cause(ctx), context.Canceled)
		}
	}
	if h.stale {
		return errStale
	}
	if p.draining && !a.pinned {
		p.stop(a, ErrShutdown)
	}
	return a.stopCause
}

// Progress says how far the handler is, in units of its own. total is zero if it
// is not known. It never waits, and Hotaru hears of it within a second.
func (e *Execution) Progress(done, total int64) {
	if a := e.attempt; a != nil {
		a.process.mu.Lock()
		defer a.process.mu.Unlock()
		h := a.ensureProgress()
		h.done, h.total, h.unreported = done, total, true
	}
}

// ensureProgress creates the attempt's progress state on first use, since most attempts never need one.
func (a *attempt) ensureProgress() *progressState {
	if a.progress == nil {
		a.progress = &progressState{answer: make(chan struct{})}
	}
	return a.progress
}

// handleCheckpointed takes Hotaru's answer to a checkpoint.
func (p *process) handleCheckpointed(answer *protocol.Frame) {
	p.mu.Lock()
	defer p.mu.Unlock()
	a := p.attempts[answer.Get(protocol.KeyAttempt)]
	if a == nil || a.progress == nil {
		return
	}
	h := a.progress
	h.answered = max(h.answered, answer.Int(protocol.KeySequence))
	if answer.Is(protocol.KeyStale) {
		h.stale = true
		p.stop(a, errStale)
	}
	close(h.answer)
	h.answer = make(chan struct{})
}

// overdue reports whether there is progress to send, or a checkpoint to send again.
func (h *progressState) overdue(sinceReport time.Duration) bool {
	return h != nil && (h.unreported || h.answered < h.sequence && sinceReport >= checkpointResend)
}

func (h *progressState) encode(out *protocol.Encoder) {
	if h == nil {
		return
	}
	h.unreported = false
	out.Int(protocol.KeyDone, h.done).Int(protocol.KeyTotal, h.total)
	if h.answered < h.sequence {
		out.Int(protocol.KeySequence, h.sequence).Text(protocol.KeyCheckpoint, h.checkpoint)
	}
}
