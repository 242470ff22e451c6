package executor

import (
	"fmt"
	"io"
	"log/slog"
	"strconv"
	"sync"
	"unicode/utf8"

	"github.com/hotaru/hotaru/contracts/protocol"
)

const (
	// Escaping can turn one byte into six, and the result must still fit in a frame.
	maxChunkBytes    = 16 << 10
	maxLogFrameBytes = 128 << 10
	// maxFrameChunks bounds the work that one frame causes in the database.
	maxFrameChunks = 200
	// maxUnsentLogs bounds what waits for Hotaru. Each chunk counts chunkCost more than its text.
	maxUnsentLogs = 32 << 20
	chunkCost     = 128
)

// Log returns a logger whose lines Hotaru keeps with the attempt, at every level.
// They also go to Config.Log. Logging never waits for Hotaru. The values of secret
// parameters are masked in both.
func (e *Execution) Log() *slog.Logger {
	if e.attempt == nil {
		return slog.Default()
	}
	own := e.attempt.process.cfg.Log.With("job", e.Job, "execution", e.ID).Handler()
	both := slog.NewMultiHandler(own,
		slog.NewTextHandler(e.attempt.process.logs.openLog(e.attempt), &slog.HandlerOptions{Level: slog.LevelDebug}))
	if len(e.secrets) > 0 {
		return slog.New(maskingHandler{both, e.secrets})
	}
	return slog.New(both)
}

// Output returns a writer to the attempt's log in Hotaru, which keeps its first
// 1 MiB, with the values of secret parameters masked. It never waits and never
// fails, and is safe for concurrent use.
func (e *Execution) Output() io.Writer {
	if e.attempt == nil {
		return io.Discard
	}
	if e.masked != nil {
		return e.masked
	}
	return e.attempt.process.logs.openLog(e.attempt)
}

// logShipper sends logs a frame at a time, and keeps each until Hotaru has stored
// it. It has its own lock, so that heavy logging delays no result.
type logShipper struct {
	wake chan struct{}

	mu sync.Mutex
	// open has the logs with text that is not yet in a chunk.
	open   []*attemptLog
	chunks []chunk
	unsent int
}

type chunk struct{ key, text string }

// attemptLog is guarded by its shipper's lock.
type attemptLog struct {
	shipper *logShipper
	attempt string
	text    []byte
	// accepted counts the bytes that were accepted, and dropped those that found no room since.
	accepted, dropped int
	chunks            int
	closed            bool
}

// openLog returns an attempt's log, which it creates on first use.
func (l *logShipper) openLog(a *attempt) *attemptLog {
	l.mu.Lock()
	defer l.mu.Unlock()
	if a.log == nil {
		a.log = &attemptLog{shipper: l, attempt: a.id, closed: a.logEnded}
	}
	return a.log
}

func (g *attemptLog) Write(text []byte) (int, error) {
	l := g.shipper
	l.mu.Lock()
	defer l.mu.Unlock()
	// A few bytes past the limit tell Hotaru to mark the log as cut.
	switch kept := text[:min(len(text), max(protocol.MaxLog+utf8.UTFMax-g.accepted, 0))]; {
	case g.closed || len(kept) == 0:
	case l.unsent+len(kept) > maxUnsentLogs:
		g.dropped += len(kept)
	default:
		g.addDropMarker()
		g.add(kept)
	}
	return len(text), nil
}

func (g *attemptLog) addDropMarker() {
	if g.dropped > 0 {
		g.add(fmt.Appendf(nil, "\n[%d bytes are missing here: Hotaru could not take them in time]\n", g.dropped))
		g.dropped = 0
	}
}

func (g *attemptLog) add(text []byte) {
	l := g.shipper
	if len(g.text) == 0 {
		l.open = append(l.open, g)
	}
	notify(l.wake) // An open log may hold only part of a character, for which the shipper has stopped waiting.
	g.text = append(g.text, text...)
	g.accepted += len(text)
	l.unsent += len(text)
}

// makeChunks moves the log's text into chunks. A character that is not whole yet stays, unless the log has ended.
func (g *attemptLog) makeChunks() {
	l := g.shipper
	for len(g.text) > 0 {
		end := min(len(g.text), maxChunkBytes)
		for back := 1; back < utf8.UTFMax && back <= end && (end < len(g.text) || !g.closed); back++ {
			if tail := g.text[end-back : end]; utf8.RuneStart(tail[0]) {
				if !utf8.FullRune(tail) {
					end -= back
				}
				break
			}
		}
		if end == 0 {
			l.open = append(l.open, g)
			return
		}
		g.chunks++
		l.chunks = append(l.chunks, chunk{key: protocol.ChunkPrefix + g.attempt + "." + strconv.Itoa(g.chunks), text: string(g.text[:end])})
		g.text = g.text[end:]
		l.unsent += chunkCost
	}
	g.text = nil
}

// end closes an attempt's log, and returns how many chunks it has.
func (l *logShipper) end(a *attempt) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	g := a.log
	a.logEnded = true
	if g == nil {
		return 0
	}
	g.addDropMarker()
	g.closed = true
	g.makeChunks()
	notify(l.wake)
	return g.chunks
}

// prepareFrame returns the chunks for one frame. If none are waiting, it first makes chunks of the open logs.
func (l *logShipper) prepareFrame() []chunk {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.chunks) == 0 {
		open := l.open
		l.open = nil
		for _, g := range open {
			g.makeChunks()
		}
	}
	count := 0
	for size := 0; count < min(len(l.chunks), maxFrameChunks) && size < maxLogFrameBytes; count++ {
		size += len(l.chunks[count].text)
	}
	return l.chunks[:count]
}

func (l *logShipper) markStored(count int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, sent := range l.chunks[:count] {
		l.unsent -= len(sent.text) + chunkCost
	}
	clear(l.chunks[:count])
	l.chunks = l.chunks[count:]
}

func (l *logShipper) empty() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.unsent == 0
}

func (l *logShipper) backlogged() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.chunks) > 0
}
