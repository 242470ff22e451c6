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
	// fireflySilence is four and a half of that client's heartbeats.
	fireflySilence = 45 * time.Second

	// maxUnsent bounds what waits for one executor. It holds a burst of 100,000 triggers.
	maxUnsent = 32 << 20
	// Each writeChunk must be taken within writeTimeout.
	writeChunk   = 256 << 10
	writeTimeout = 30 * time.Second
)

var errBackedUp = errors.New("it does not read what is sent to it")

// connection implements app.Link.
type connection struct {
	server *Server
	// conn carries frames, and wire is beneath its TLS. They are the same for plain TCP.
	conn, wire *tap
	log        *slog.Logger
	// stranger is its place among those that have not registered.
	stranger *stranger
	// ctx ends, with the cause, when the connection is to close.
	ctx    context.Context
	hangUp context.CancelCauseFunc
	wake   loop.Signal

	// These are set at registration. silence is then how long a read may take.
	session            *app.Session
	executor, instance string
	native             bool
	silence            time.Duration
	declaring          atomic.Bool
	logging            atomic.Bool
	helpers            sync.WaitGroup
	// wasSilent is set if the read that failed had first waited for half of silence.
	wasSilent bool

	mu  sync.Mutex
	out protocol.Encoder
	// sentCommitToken is the last that was queued.
	sentCommitToken string
	// writing is how much has been taken from out and is not yet written.
	writing atomic.Int64
}

func newConnection(ctx context.Context, raw net.Conn, server *Server) *connection {
	wire := &tap{Conn: raw}
	c := &connection{server: server, conn: wire, wire: wire, log: server.Log.With("remote", raw.RemoteAddr().String()), wake: loop.NewSignal()}
	if server.TLS != nil {
		c.conn = &tap{Conn: tls.Server(wire, server.TLS)}
	}
	c.ctx, c.hangUp = context.WithCancelCause(ctx)
	host, _, _ := net.SplitHostPort(raw.RemoteAddr().String()) // A TCP address has both parts.
	c.stranger = server.strangers.meet(host, c.hangUp)
	wire.heard = func(bytes int) { server.strangers.heard(c.stranger, bytes) }
	// Closing the TLS layer would wait to write to a peer that may not read.
	context.AfterFunc(c.ctx, func() { _ = raw.Close() })
	return c
}

// Close implements app.Link.
func (c *connection) Close(cause error) { c.hangUp(cause) }

// Unsent implements app.Link.
func (c *connection) Unsent() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.out.Bytes) + int(c.writing.Load())
}

// Read gives a registered executor its allowance of silence afresh.
func (c *connection) Read(p []byte) (int, error) {
	if c.silence == 0 {
		return c.conn.Read(p)
	}
	began := time.Now()
	_ = c.conn.SetReadDeadline(began.Add(c.silence)) // If it is closed, Read says so.
	n, err := c.conn.Read(p)
	if err != nil && time.Since(began) > c.silence/2 {
		c.wasSilent = true
	}
	return n, err
}

func (c *connection) serve() {
	in := protocol.NewReader(c)
	err := c.register(in)
	c.wire.heard = nil
	c.server.strangers.forget(c.stranger)
	if err != nil {
		c.hangUp(err)
		return
	}
	c.log.Info("executor connected")
	c.helpers.Go(c.write)
	if err = c.receive(in); fault.Is(err, fault.Invalid) {
		// The protocol has no frame in which to tell the executor.
		c.noteRefusal(err)
	}
	c.hangUp(err)
	// A close that follows a silence may be a proxy's, which gave up on a process that still runs.
	c.session.Close(closedByPeer(context.Cause(c.ctx)) && !c.wasSilent)
	c.helpers.Wait()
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
		return errors.New("its connection has closed")
	}
	if before > maxUnsent {
		return errBackedUp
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

// answer queues a frame that the executor waits for, and hangs up if it cannot.
func (c *connection) answer(encode func(*protocol.Encoder)) {
	if err := c.queue(func(out *protocol.Encoder) error {
		encode(out)
		return nil
	}); err != nil {
		c.hangUp(err)
	}
}

// buffers lets an idle connection hold none.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

// write sends all that has gathered, in as few calls as it can. Heartbeats come
// from here, so they go on while the reader waits for the bus.
func (c *connection) write() {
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
			_ = c.queue(func(out *protocol.Encoder) error { // What fills the queue serves as well.
				c.addCommitToken(out.Begin(protocol.Heartbeat))
				out.End()
				return nil
			})
		}
		if err := c.flush(); err != nil {
			c.hangUp(err)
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
