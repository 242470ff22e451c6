// Package tcp serves the executor protocol, to native clients and to Firefly's. Each connection has one reader and
// one writer goroutine. Sending only queues a frame, and what a connection can make the gateway hold is bounded.
package tcp

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/hotaru/hotaru/gateway-svc/internal/app"
	"github.com/hotaru/hotaru/shared/loop"
	"github.com/hotaru/hotaru/shared/tracing"
)

const acceptRetry = 100 * time.Millisecond

// Server accepts executors.
type Server struct {
	Listener net.Listener
	// TLS is nil for plain TCP.
	TLS     *tls.Config
	Gateway *app.Gateway
	// Traced is zero if triggers are to have no traceparent.
	Traced tracing.Ratio
	// Refused is called with the code of each rejection.
	Refused func(code string)
	Log     *slog.Logger

	pending pendingConns
}

// Serve returns once ctx has ended and every connection is closed.
func (s *Server) Serve(ctx context.Context) {
	stop := context.AfterFunc(ctx, func() { _ = s.Listener.Close() })
	defer stop()
	var connections sync.WaitGroup
	defer connections.Wait()
	failure := loop.FailureLog{Log: s.Log, Action: "accept executors"}
	for ctx.Err() == nil {
		conn, err := s.Listener.Accept()
		failure.Note(ctx, err)
		if err != nil {
			loop.Sleep(ctx, acceptRetry)
			continue
		}
		connections.Go(newConnection(ctx, conn, s).serve)
	}
}
