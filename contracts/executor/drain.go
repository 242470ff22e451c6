package executor

import (
	"time"

	"github.com/hotaru/hotaru/contracts/protocol"
)

// finalGrace is how long stopped handlers get to return, and their results to be committed. With
// unregisterTimeout it is under 3 s, so that the default drain ends well within Kubernetes' 30 s.
const finalGrace = 2250 * time.Millisecond

// drain returns when Hotaru has every result and log, or when the time for that has run out.
func (p *process) drain() {
	p.mu.Lock()
	p.draining = true
	for s := range p.sessions {
		s.askToDrain()
	}
	for _, a := range p.attempts {
		if a.startedAt.IsZero() && !a.ended() {
			p.giveBack(p.assignSession(a), a, "it is shutting down")
		}
	}
	p.dispatch(time.Now())
	p.mu.Unlock()
	if p.awaitDrained(p.cfg.DrainTimeout) {
		return
	}

	p.mu.Lock()
	for _, a := range p.attempts {
		p.stop(a, ErrShutdown)
	}
	p.mu.Unlock()
	if !p.awaitDrained(finalGrace) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.cfg.Log.Warn("shutting down before Hotaru has every result", "attempts", len(p.attempts))
	}
}

func (p *process) awaitDrained(limit time.Duration) bool {
	timeout := time.After(limit)
	for !p.drained() {
		select {
		case <-p.drainChanged:
		case <-timeout:
			return false
		}
	}
	return true
}

func (p *process) drained() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for s := range p.sessions {
		if !s.drained {
			return false
		}
	}
	return len(p.attempts) == 0 && p.logs.empty()
}

// askToDrain asks the gateway to say when it has sent its last trigger. Closing the
// connection sooner could leave a trigger unread, and its outcome unknown.
func (s *session) askToDrain() {
	s.out.Begin(protocol.Drain).End()
	notify(s.wake)
}
