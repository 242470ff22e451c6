package executor

import (
	"context"
	"time"

	"github.com/hotaru/hotaru/contracts/protocol"
)

const (
	// logLinger lets lines gather into one chunk.
	logLinger = 100 * time.Millisecond
	logRetry  = time.Second
)

// shipLogs works until ctx ends.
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
		for rest := logLinger; pause(rest); {
			chunks := p.logs.next()
			if len(chunks) == 0 {
				break
			}
			rest = logRetry
			if p.sendLogs(ctx, chunks) {
				p.logs.stored(len(chunks))
				raise(p.progress)
				rest = logLinger
				if p.logs.backlogged() {
					rest = 0
				}
			}
		}
	}
}

// sendLogs reports whether Hotaru has stored the chunks.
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
		raise(chosen.wake)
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
