package tcp

import (
	"errors"
	"slices"
	"sync"
	"time"
)

const (
	maxStrangers = 1024
	// maxStrangersWeight bounds their memory. Each weighs what it has sent, and its read buffer.
	maxStrangersWeight = 32 << 20
	idleWeight         = 16 << 10
	// maxWarnings is how many lines a minute they can have logged. The status counts them all.
	maxWarnings = 100
)

var errCrowded = errors.New("too many connections have not registered")

// strangers has the connections that have not registered. At a limit the oldest
// of the heaviest host gives way, so a flood keeps out no executor of another
// host, and many executors behind one address are not held to a share.
type strangers struct {
	mu sync.Mutex
	// all is oldest first.
	all    []*stranger
	weight int
	ofHost map[string]int

	warnings    int
	warnedSince time.Time
}

// stranger is guarded by the lock of its list. It weighs nothing once it has left that.
type stranger struct {
	host   string
	hangUp func(cause error)
	weight int
}

func (l *strangers) meet(host string, hangUp func(error)) *stranger {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ofHost == nil {
		l.ofHost = map[string]int{}
	}
	s := &stranger{host: host, hangUp: hangUp}
	l.all = append(l.all, s)
	l.grow(s, idleWeight)
	return s
}

// heard counts bytes that s has sent.
func (l *strangers) heard(s *stranger, bytes int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if s.weight > 0 {
		l.grow(s, bytes)
	}
}

// forget is for one that has registered or gone.
func (l *strangers) forget(s *stranger) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.remove(s)
}

func (l *strangers) grow(s *stranger, bytes int) {
	s.weight += bytes
	l.weight += bytes
	l.ofHost[s.host] += bytes
	for len(l.all) > maxStrangers || l.weight > maxStrangersWeight {
		// Of equals, MaxFunc returns the first.
		evicted := slices.MaxFunc(l.all, func(a, b *stranger) int { return l.ofHost[a.host] - l.ofHost[b.host] })
		l.remove(evicted)
		evicted.hangUp(errCrowded)
	}
}

func (l *strangers) remove(s *stranger) {
	l.all = slices.DeleteFunc(l.all, func(other *stranger) bool { return other == s })
	l.ofHost[s.host] -= s.weight
	if l.ofHost[s.host] == 0 {
		delete(l.ofHost, s.host)
	}
	l.weight, s.weight = l.weight-s.weight, 0
}

// mayWarn reports whether one more line about a stranger may be logged.
func (l *strangers) mayWarn(now time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if now.Sub(l.warnedSince) >= time.Minute {
		l.warnings, l.warnedSince = 0, now
	}
	l.warnings++
	return l.warnings <= maxWarnings
}
