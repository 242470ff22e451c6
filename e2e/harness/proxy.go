package harness

import (
	"bufio"
	"net"
	"strings"
	"sync"
	"testing"
)

// Proxy stands between executors and a gateway, and loses or holds up frames on request.
type Proxy struct {
	Addr string

	mu sync.Mutex
	// losing maps a type of frame to how many are still to be lost.
	losing map[string]int
	conns  []net.Conn
	// stalled keeps frames waiting for resumed.
	stalled bool
	resumed *sync.Cond
}

// StartProxy forwards to a gateway of the test until the test ends.
func StartProxy(t testing.TB, gateway string) *Proxy {
	t.Helper()
	listener := Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	p := &Proxy{Addr: listener.Addr().String(), losing: map[string]int{}}
	p.resumed = sync.NewCond(&p.mu)
	t.Cleanup(func() {
		_ = listener.Close()
		p.Stall(false)
		p.Cut()
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", gateway)
			if err != nil {
				_ = near.Close()
				continue
			}
			p.mu.Lock()
			p.conns = append(p.conns, near, far)
			p.mu.Unlock()
			go p.forward(near, far)
			go p.forward(far, near)
		}
	}()
	return p
}

// Lose drops the next frames of a type, whichever way they go.
func (p *Proxy) Lose(frameType string, count int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.losing[frameType] = count
}

// HasLost reports whether all the frames of a type that were to be lost have been.
func (p *Proxy) HasLost(frameType string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.losing[frameType] == 0
}

// Stall holds up every frame without closing anything, as a partition does, or lets them go on.
func (p *Proxy) Stall(stalled bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stalled = stalled
	p.resumed.Broadcast()
}

// Cut closes every connection. New ones are taken as before.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range p.conns {
		_ = conn.Close()
	}
	p.conns = nil
}

func (p *Proxy) forward(from, to net.Conn) {
	defer to.Close()
	for in := bufio.NewReader(from); ; {
		line, err := in.ReadString('\n')
		if err == nil && p.admit(line) {
			_, err = to.Write([]byte(line))
		}
		if err != nil {
			return
		}
	}
}

// admit waits out a stall, and reports whether the frame goes on.
func (p *Proxy) admit(line string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.stalled {
		p.resumed.Wait()
	}
	for frameType, count := range p.losing {
		if count > 0 && strings.Contains(line, `"type":"`+frameType+`"`) {
			p.losing[frameType]--
			return false
		}
	}
	return true
}
