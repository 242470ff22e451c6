// Package httpserve runs an HTTP server for the length of a context.
package httpserve

import (
	"container/list"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"time"
)

// shutdownGrace is how long calls under way get to finish.
const shutdownGrace = 5 * time.Second

// Run serves handler on listener until ctx ends, and then returns nil. It bounds
// what clients can hold open, and cuts neither streams nor long waits.
func Run(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	open := &connections{elements: map[net.Conn]*list.Element{}}
	server := &http.Server{
		Handler:           withWriteTimeout(open.admit(handler)),
		ConnState:         open.track,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       2 * time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	// Closing cuts the calls that are left, whichever way serving ends.
	defer func() { _ = server.Close() }()
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		err = server.Serve(listener)
	}()
	select {
	case <-done:
		return fmt.Errorf("serve %s: %w", listener.Addr(), err)
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	_ = server.Shutdown(grace)
	<-done // If Serve had not begun, it has yet to close the listener.
	return nil
}

// Peer returns the address that a request came from. No header counts, since a
// guesser of passwords could make up a new one each time.
func Peer(r *http.Request) netip.Addr {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	return peer.Addr()
}
