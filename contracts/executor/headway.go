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

// headway is what a handler has told of its work.
type headway struct {
	done, total int64
	// untold is set while Hotaru has not been sent the latest progress.
	untold bool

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
		return Permanent(fmt.Errorf("hotaru: a checkpoint must be valid UTF-8 of at most %d bytes; this has %d", protocol.MaxCheckpoint, len(checkpoint)))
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
	h := a.told()
	h.sequence, h.checkpoint, a.resumable = h.sequence+1, checkpoint, true
	p.route(a).tell(a)
	for own := h.sequence; h.answered < own; {
		answer := h.answer
		p.mu.Unlock()
		select {
		case <-answer:
		case <-ctx.Done():
		case <-a.halted:
		}
		p.mu.Lock()
		if h.answered < own && (ctx.Err() != nil || a.stopped != nil || a.ended()) {
			return cmp.Or(a.stopped, context.Cause(ctx), context.Canceled)
		}
	}
	if h.stale {
		return errStale
	}
	if p.draining && !a.pinned {
		p.stop(a, ErrShutdown)
	}
	return a.stopped
}

// Progress says how far the handler is, in units of its own. total is zero if it
// is not known. It never waits, and Hotaru hears of it within a second.
func (e *Execution) Progress(done, total int64) {
	if a := e.attempt; a != nil {
		a.process.mu.Lock()
		defer a.process.mu.Unlock()
		h := a.told()
		h.done, h.total, h.untold = done, total, true
	}
}

// told returns the attempt's headway, which most attempts never need.
func (a *attempt) told() *headway {
	if a.headway == nil {
		a.headway = &headway{answer: make(chan struct{})}
	}
	return a.headway
}

// checkpointed takes Hotaru's answer to a checkpoint.
func (p *process) checkpointed(answer *protocol.Frame) {
	p.mu.Lock()
	defer p.mu.Unlock()
	a := p.attempts[answer.Get(protocol.KeyAttempt)]
	if a == nil || a.headway == nil {
		return
	}
	h := a.headway
	h.answered = max(h.answered, answer.Int(protocol.KeySequence))
	if answer.Is(protocol.KeyStale) {
		h.stale = true
		p.stop(a, errStale)
	}
	close(h.answer)
	h.answer = make(chan struct{})
}

// overdue reports whether the attempt should be spoken of, for its headway's sake.
func (h *headway) overdue(sinceTold time.Duration) bool {
	return h != nil && (h.untold || h.answered < h.sequence && sinceTold >= checkpointResend)
}

func (h *headway) encode(out *protocol.Encoder) {
	if h == nil {
		return
	}
	h.untold = false
	out.Int(protocol.KeyDone, h.done).Int(protocol.KeyTotal, h.total)
	if h.answered < h.sequence {
		out.Int(protocol.KeySequence, h.sequence).Text(protocol.KeyCheckpoint, h.checkpoint)
	}
}
