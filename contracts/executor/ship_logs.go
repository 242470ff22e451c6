package executor

import (
	"context"
	"time"

	"github.com/hotaru/hotaru/contracts/protocol"
)

const (
	// logBatchDelay is how long a line waits, so that it can share a chunk with others.
	logBatchDelay = 100 * time.Millisecond
	logRetry      = time.Second
)

// shipLogs sends the logs of all attempts to Hotaru until ctx ends.
func (p *process) shipLogs(ctx context.Context) {
	pause := func(d time.Duration) bool {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
		return ctx.Err() == nil
	}
	for {
		select {
		case <-p.logs.wake:
		case <-ctx.Done():
			return
		}
		for rest := logBatchDelay; pause(rest); {
			chunks := p.logs.prepareFrame()
			if len(chunks) == 0 {
				break
			}
			rest = logRetry
			if p.sendLogs(ctx, chunks) {
				p.logs.markStored(len(chunks))
				notify(p.drainChanged)
				rest = logBatchDelay
				if p.logs.backlogged() {
					rest = 0
				}
			}
		}
	}
}

// sendLogs sends one frame of chunks, and waits to learn whether Hotaru has stored them.
func (p *process) sendLogs(ctx context.Context, chunks []chunk) bool {
	var frame protocol.Encoder
	frame.Begin(protocol.Log)
	for _, c := range chunks {
		frame.Text(c.key, c.text) // It replaces each byte that is not UTF-8, so a log over the limit stays over it.
	}
	frame.End()

	p.mu.Lock()
	var chosen *session
	for chosen = range p.sessions {
		chosen.out.Bytes = append(chosen.out.Bytes, frame.Bytes...)
		notify(chosen.wake)
		break
	}
	p.mu.Unlock()
	if chosen == nil {
		return false
	}
	select {
	case stored := <-chosen.logged:
		return stored
	case <-chosen.ended:
	case <-ctx.Done():
	}
	return false
}
