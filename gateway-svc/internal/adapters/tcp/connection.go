package tcp

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hotaru/hotaru/contracts/protocol"
	"github.com/hotaru/hotaru/gateway-svc/internal/app"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/loop"
)

const (
	registerTimeout = 10 * time.Second
	// fireflyReadTimeout is four and a half heartbeat intervals of Firefly's client.
	fireflyReadTimeout = 45 * time.Second

	// maxUnsent bounds what waits for one executor. It holds a burst of 100,000 triggers.
	maxUnsent = 32 << 20
	// Each writeChunk must be taken within writeTimeout.
	writeChunk   = 256 << 10
	writeTimeout = 30 * time.Second
)

// connection implements app.Link.
type connection struct {
	server *Server
	// conn carries frames, and socket is the TCP connection beneath its TLS. They are the same for plain TCP.
	conn, socket *observedConn
	log          *slog.Logger
	// pending is its entry in the server's list of connections that have not registered.
	pending *pendingConn
	// ctx ends, with the cause, when the connection is to close.
	ctx        context.Context
	disconnect context.CancelCauseFunc
	wake       loop.Signal

	// These are set at registration.
	session            *app.Session
	executor, instance string
	native             bool
	readTimeout        time.Duration
	declaring          atomic.Bool
	logging            atomic.Bool
	workers            sync.WaitGroup
	// wasSilent is set if the read that failed had waited for more than half of readTimeout.
	wasSilent bool

	mu  sync.Mutex
	out protocol.Encoder
	// sentCommitToken is the last that was queued.
	sentCommitToken string
	// writing is how much has been taken from out and is not yet written.
	writing atomic.Int64
}

func newConnection(ctx context.Context, raw net.Conn, server *Server) *connection {
	socket := &observedConn{Conn: raw}
	c := &connection{
		server: server, conn: socket, socket: socket, wake: loop.NewSignal(),
		log: server.Log.With("remote", raw.RemoteAddr().String()),
	}
	if server.TLS != nil {
		c.conn = &observedConn{Conn: tls.Server(socket, server.TLS)}
	}
	c.ctx, c.disconnect = context.WithCancelCause(ctx)
	host, _, _ := net.SplitHostPort(raw.RemoteAddr().String()) // A TCP address has both parts.
	c.pending = server.pending.add(host, c.disconnect)
	socket.onRead = func(bytes int) { server.pending.addBytes(c.pending, bytes) }
	// Closing the TLS layer would wait to write to a peer that may not read.
	context.AfterFunc(c.ctx, func() { _ = raw.Close() })
	return c
}

// Close implements app.Link.
func (c *connection) Close(cause error) { c.disconnect(cause) }

// Unsent implements app.Link.
func (c *connection) Unsent() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.out.Bytes) + int(c.writing.Load())
}

// Read starts the read timeout anew, once the executor has registered.
func (c *connection) Read(p []byte) (int, error) {
	if c.readTimeout == 0 {
		return c.conn.Read(p)
	}
	began := time.Now()
	_ = c.conn.SetReadDeadline(began.Add(c.readTimeout)) // If it is closed, Read says so.
	n, err := c.conn.Read(p)
	if err != nil && time.Since(began) > c.readTimeout/2 {
		c.wasSilent = true
	}
	return n, err
}

func (c *connection) serve() {
	in := protocol.NewReader(c)
	err := c.register(in)
	c.socket.onRead = nil
	c.server.pending.remove(c.pending)
	if err != nil {
		c.disconnect(err)
		return
	}
	c.log.Info("executor connected")
	c.workers.Go(c.writeLoop)
	err = c.receive(in)
	if fault.Is(err, fault.Invalid) {
		// The protocol has no frame in which to tell the executor.
		c.noteRefusal(err)
	}
	c.disconnect(err)
	// A close that follows a silence may be a proxy's, which gave up on a process that still runs.
	c.session.Close(closedByPeer(context.Cause(c.ctx)) && !c.wasSilent)
	c.workers.Wait()
	c.log.Info("executor disconnected", "cause", context.Cause(c.ctx))
}

// closedByPeer reports whether a connection ended because its other end closed it, as happens when a process exits.
func closedByPeer(cause error) bool {
	// Windows numbers a reset differently, and syscall.ECONNRESET does not match it there.
	const windowsReset = syscall.Errno(10054)
	closings := []error{errUnregistered, io.EOF, io.ErrUnexpectedEOF, syscall.ECONNRESET, syscall.EPIPE, windowsReset}
	return slices.ContainsFunc(closings, func(closing error) bool { return errors.Is(cause, closing) })
}

// queue adds a frame to what waits for the executor, unless encode fails.
func (c *connection) queue(encode func(*protocol.Encoder) error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	before := len(c.out.Bytes)
	if c.ctx.Err() != nil {
		return app.ErrClosed
	}
	if before > maxUnsent {
		return app.ErrNotReading
	}
	if c.out.Bytes == nil {
		c.out.Bytes = *buffers.Get().(*[]byte)
	}
	if err := encode(&c.out); err != nil {
		c.out.Bytes = c.out.Bytes[:before]
		return err
	}
	c.wake.Notify()
	return nil
}

// reply queues a frame that the executor waits for, and disconnects if it cannot.
func (c *connection) reply(encode func(*protocol.Encoder)) {
	if err := c.queue(func(out *protocol.Encoder) error {
		encode(out)
		return nil
	}); err != nil {
		c.disconnect(err)
	}
}

// buffers pools the write buffers, so that an idle connection holds none.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

// writeLoop writes the queued frames, in as few calls as it can. It also sends the heartbeats, so that they go on
// while the reader waits for the bus.
func (c *connection) writeLoop() {
	var heartbeat <-chan time.Time
	if c.native {
		ticker := time.NewTicker(protocol.HeartbeatInterval)
		defer ticker.Stop()
		heartbeat = ticker.C
	}
	for {
		select {
		case <-c.ctx.Done():
			return
		case <-c.wake:
		case <-heartbeat:
			_ = c.queue(func(out *protocol.Encoder) error { // If the queue is full, its frames serve as heartbeats.
				c.addCommitToken(out.Begin(protocol.Heartbeat))
				out.End()
				return nil
			})
		}
		if err := c.flush(); err != nil {
			c.disconnect(err)
		}
	}
}

func (c *connection) flush() error {
	c.mu.Lock()
	frames := c.out.Bytes
	c.out.Bytes = nil
	c.mu.Unlock()
	defer c.writing.Store(0)
	for rest := frames; len(rest) > 0; {
		c.writing.Store(int64(len(rest)))
		_ = c.conn.SetWriteDeadline(time.Now().Add(writeTimeout)) // If it is closed, Write says so.
		written, err := c.conn.Write(rest[:min(len(rest), writeChunk)])
		if err != nil {
			return err
		}
		rest = rest[written:]
	}
	if frames != nil {
		buffers.Put(new(frames[:0]))
	}
	return nil
}
