package execution

import (
	"math"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/protocol"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	// LogCut ends a log that has reached its limit.
	LogCut = "\n[the log is cut here: it has reached its limit]\n"
	// logGrace is how long after an execution's end the rest of its logs is waited for.
	logGrace = 30 * time.Second
	// logClosed is the chunk number of a log that takes no more chunks.
	logClosed = math.MaxInt32
)

// LogEnd is how far one attempt's stored log goes.
type LogEnd struct{ Number, Bytes int }

// Add returns where the log ends after a chunk, and the text to store for it. It
// reports false for a chunk that is a repeat, or past the limit.
func (e LogEnd) Add(chunk message.LogChunk) (LogEnd, string, bool) {
	if chunk.Number <= e.Number || e.Number == logClosed {
		return e, "", false
	}
	if room := protocol.MaxLog - e.Bytes; len(chunk.Text) > room || chunk.Number >= protocol.MaxLogChunks {
		return LogEnd{logClosed, protocol.MaxLog}, strings.ToValidUTF8(chunk.Text[:min(len(chunk.Text), room)], "") + LogCut, true
	}
	return LogEnd{chunk.Number, e.Bytes + len(chunk.Text)}, chunk.Text, true
}

// LogsComplete reports whether nothing more is expected, given the number of each
// attempt's last stored chunk by nonce. A result can overtake the last chunks.
func (e *Execution) LogsComplete(stored map[uint64]int, now time.Time) bool {
	for i := range e.Items {
		for _, attempt := range e.Items[i].Attempts {
			if stored[attempt.Nonce] < attempt.LogChunks && now.Sub(e.EndedAt) < logGrace {
				return false
			}
		}
	}
	return e.State.Finished()
}
