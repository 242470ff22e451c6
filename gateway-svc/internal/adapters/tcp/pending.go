package tcp

import (
	"slices"
	"sync"
	"time"

	"github.com/hotaru/hotaru/shared/domain/text"
)

const (
	maxPending = 1024
	// maxPendingBytes bounds their memory. Each counts what it has sent, plus readBufferBytes.
	maxPendingBytes = 32 << 20
	readBufferBytes = 16 << 10
	// maxWarnings is how many log lines they may cause in a minute. The gateway's status still counts every refusal.
	maxWarnings = 100
)

var errTooManyPending = text.Errorf("gateway-too-many-pending", "too many connections have not registered")

// pendingConns has the connections that have not registered. At a limit, it closes the oldest connection of the
// host that takes the most memory. So a flood keeps out no executor of another host, and there is no fixed limit
// for many executors behind one address.
type pendingConns struct {
	mu sync.Mutex
	// all is oldest first.
	all       []*pendingConn
	bytes     int
	hostBytes map[string]int

	warnings    int
	warnedSince time.Time
}

// pendingConn is guarded by the lock of its list. Its bytes are 0 once it has left the list.
type pendingConn struct {
	host       string
	disconnect func(cause error)
	bytes      int
}

func (l *pendingConns) add(host string, disconnect func(error)) *pendingConn {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.hostBytes == nil {
		l.hostBytes = map[string]int{}
	}
	s := &pendingConn{host: host, disconnect: disconnect}
	l.all = append(l.all, s)
	l.growLocked(s, readBufferBytes)
	return s
}

// addBytes counts bytes that s has sent.
func (l *pendingConns) addBytes(s *pendingConn, bytes int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if s.bytes > 0 {
		l.growLocked(s, bytes)
	}
}

// remove is called when a connection has registered or closed.
func (l *pendingConns) remove(s *pendingConn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.removeLocked(s)
}

func (l *pendingConns) growLocked(s *pendingConn, bytes int) {
	s.bytes += bytes
	l.bytes += bytes
	l.hostBytes[s.host] += bytes
	for len(l.all) > maxPending || l.bytes > maxPendingBytes {
		// Of equals, MaxFunc returns the first.
		evicted := slices.MaxFunc(l.all, func(a, b *pendingConn) int { return l.hostBytes[a.host] - l.hostBytes[b.host] })
		l.removeLocked(evicted)
		evicted.disconnect(errTooManyPending)
	}
}

func (l *pendingConns) removeLocked(s *pendingConn) {
	l.all = slices.DeleteFunc(l.all, func(other *pendingConn) bool { return other == s })
	l.hostBytes[s.host] -= s.bytes
	if l.hostBytes[s.host] == 0 {
		delete(l.hostBytes, s.host)
	}
	l.bytes -= s.bytes
	s.bytes = 0
}

// takeWarning uses up one of this minute's log lines, and reports false if none was left.
func (l *pendingConns) takeWarning(now time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if now.Sub(l.warnedSince) >= time.Minute {
		l.warnings, l.warnedSince = 0, now
	}
	l.warnings++
	return l.warnings <= maxWarnings
}
