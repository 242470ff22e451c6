package httpserve

import (
	"container/list"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	// maxWaiting bounds the connections that are idle, or have yet to finish their headers.
	maxWaiting = 1000
	// maxBusy bounds those with a request under way.
	maxBusy = 2000
)

// connections bounds what one port holds open. Those that only wait make room
// for a newcomer, so opening many and saying nothing shuts nobody out.
type connections struct {
	mu sync.Mutex
	// elements has every connection: its element of waiting, or nil if it is busy.
	elements map[net.Conn]*list.Element
	waiting  list.List
}

// track is the server's ConnState.
func (c *connections) track(conn net.Conn, state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(conn)
	switch state {
	case http.StateActive:
		c.elements[conn] = nil
	case http.StateNew, http.StateIdle:
		c.elements[conn] = c.waiting.PushBack(conn)
	}
	if c.waiting.Len() > maxWaiting {
		oldest := c.waiting.Front().Value.(net.Conn)
		c.remove(oldest)
		if secure, ok := oldest.(*tls.Conn); ok {
			oldest = secure.NetConn() // Closing TLS would wait to write its alert.
		}
		_ = oldest.Close()
	}
}

func (c *connections) remove(conn net.Conn) {
	if place := c.elements[conn]; place != nil {
		c.waiting.Remove(place)
	}
	delete(c.elements, conn)
}

func (c *connections) busy() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.elements) - c.waiting.Len()
}

// admit refuses a request that is one too many.
func (c *connections) admit(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if c.busy() <= maxBusy {
			handler.ServeHTTP(w, r)
			return
		}
		// Without a deadline, the server would keep the connection until the body has come.
		_ = http.NewResponseController(w).SetReadDeadline(time.Now())
		w.Header().Set("Connection", "close")
		w.Header().Set("Retry-After", "1")
		text := fmt.Sprintf("%d requests are under way on this port, which is the most; try again", maxBusy)
		http.Error(w, text, http.StatusServiceUnavailable)
	})
}
