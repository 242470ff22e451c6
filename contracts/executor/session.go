package executor

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"time"

	"github.com/hotaru/hotaru/contracts/protocol"
)

const (
	// ackDelay is how long an Ack waits, so that a quick handler's result can replace it.
	ackDelay = 25 * time.Millisecond
	// unregisterTimeout is how long the gateway gets to read the last frames and hang up.
	unregisterTimeout = 500 * time.Millisecond
	// maxUnsent bounds the answers to a gateway that sends and does not read.
	maxUnsent         = 32 << 20
	maxRetainedBuffer = 256 << 10
)

// session is one registered connection.
type session struct {
	conn net.Conn
	in   *protocol.Reader
	wake chan struct{}
	// canHold is whether the gateway has agreed to protocol.CanHold.
	canHold bool
	// logged has the answer to a frame of logs, and ended is closed when none can come.
	logged chan bool
	ended  chan struct{}

	// The process's lock guards the rest.
	out protocol.Encoder
	// due and delayed are the attempts to report. Each is encoded only when it
	// is written, so that the frame is up to date.
	due, delayed []*attempt
	delayedUntil time.Time
	drained      bool
	reportedLoad int
}

func newSession(conn net.Conn) *session {
	s := &session{conn: conn, wake: make(chan struct{}, 1), logged: make(chan bool, 1), ended: make(chan struct{})}
	s.in = protocol.NewReader(deadlineConn{conn})
	return s
}

// abort ends every read and write at once. Closing a TLS connection would first try to write to it.
func (s *session) abort() {
	conn := s.conn
	if secured, ok := conn.(*tls.Conn); ok {
		conn = secured.NetConn()
	}
	_ = conn.Close()
}

// deadlineConn fails a read after protocol.SilenceLimit, when the gateway counts as gone.
type deadlineConn struct{ net.Conn }

func (c deadlineConn) Read(p []byte) (int, error) {
	_ = c.SetReadDeadline(time.Now().Add(protocol.SilenceLimit)) // If it is closed, Read says so.
	return c.Conn.Read(p)
}

// report queues a report of an attempt's state. On a nil session it does nothing: the
// next session to open sends the report.
func (s *session) report(a *attempt) {
	if s != nil {
		s.due = append(s.due, a)
		notify(s.wake)
	}
}

// reportDelayed queues a report after ackDelay, unless the attempt has ended by then.
func (s *session) reportDelayed(a *attempt) {
	if s == nil {
		return
	}
	s.delayed = append(s.delayed, a)
	if len(s.delayed) == 1 {
		s.delayedUntil = time.Now().Add(ackDelay)
		time.AfterFunc(ackDelay, func() { notify(s.wake) })
	}
}

// serve uses a session until it breaks or ctx ends.
func (p *process) serve(ctx context.Context, s *session) error {
	// Unregistering ends in time even if a write is stuck.
	cancelAbort := context.AfterFunc(ctx, func() { time.AfterFunc(unregisterTimeout, s.abort) })
	defer cancelAbort()

	p.mu.Lock()
	p.sessions[s] = struct{}{}
	p.refusedBy = nil
	if p.draining {
		s.askToDrain()
	}
	p.declare(s)
	for _, a := range p.attempts {
		// Its own session may be dead and not yet closed, while Hotaru waits to hear that it still runs.
		if a.running() {
			a.session = s
			s.report(a)
		}
	}
	p.resendLostReports()
	p.dispatch(time.Now())
	p.mu.Unlock()

	writeEnded := make(chan error, 1)
	go func() { writeEnded <- p.write(ctx, s) }()
	err := p.read(s)
	close(s.ended)
	_ = s.conn.Close()

	p.mu.Lock()
	delete(p.sessions, s)
	p.resendLostReports()
	p.mu.Unlock()
	notify(p.drainChanged)
	if writeErr := <-writeEnded; errors.Is(err, net.ErrClosed) {
		return writeErr
	}
	return err
}

// resendLostReports reports again each attempt whose session has closed, since its last report may have been lost.
func (p *process) resendLostReports() {
	for _, a := range p.attempts {
		if _, open := p.sessions[a.session]; !open {
			p.report(a)
		}
	}
}

func (p *process) read(s *session) error {
	for {
		p.lastHeard.Store(int64(time.Since(p.startedAt)))
		frame, err := s.in.Next()
		if errors.Is(err, protocol.ErrMalformed) {
			p.cfg.Log.Warn("ignored a line from the gateway", "error", err)
			continue
		}
		if err != nil {
			return err
		}
		p.keepCommitToken(frame)
		switch frame.Type {
		case protocol.Trigger, protocol.Query, protocol.Cancel, protocol.Release, protocol.Start:
			p.handleCommand(s, frame)
		case protocol.Ping:
			// It goes straight into the buffer, ahead of the reports that are still to be encoded.
			p.mu.Lock()
			s.out.Begin(protocol.Pong).End()
			p.mu.Unlock()
			notify(s.wake)
		case protocol.Checkpointed:
			p.handleCheckpointed(frame)
		case protocol.Logged:
			select {
			case s.logged <- frame.Get(protocol.KeyError) == "":
			default:
			}
		case protocol.Declared:
			p.handleDeclared(s, frame)
		case protocol.Drained:
			p.mu.Lock()
			s.drained = true
			p.mu.Unlock()
			notify(p.drainChanged)
		}
	}
}

// write sends the waiting frames, in one system call at a time. It closes the
// connection when it returns.
func (p *process) write(ctx context.Context, s *session) error {
	defer s.conn.Close()
	heartbeat := time.NewTicker(protocol.HeartbeatInterval)
	defer heartbeat.Stop()
	var frames []byte
	for {
		var last protocol.Type
		select {
		case <-s.ended:
			return nil
		case <-s.wake:
		case <-heartbeat.C:
			last = protocol.Heartbeat
		case <-ctx.Done():
			last = protocol.Unregister
		}
		frames = p.takeFrames(s, last, frames)
		if len(frames) > maxUnsent {
			return errors.New("the gateway does not read")
		}
		if len(frames) == 0 {
			continue
		}
		_ = s.conn.SetWriteDeadline(time.Now().Add(protocol.SilenceLimit)) // If it is closed, Write says so.
		if _, err := s.conn.Write(frames); err != nil {
			return err
		}
		if last == protocol.Unregister {
			// Closing first could reset the connection, and with it what was just sent.
			<-s.ended
			return nil
		}
	}
}

// takeFrames returns the frames that are ready, and takes spare as the next buffer.
func (p *process) takeFrames(s *session, last protocol.Type, spare []byte) []byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if !now.Before(s.delayedUntil) {
		for _, a := range s.delayed {
			if !a.ended() {
				s.due = append(s.due, a)
			}
		}
		s.delayed = nil
	}
	// What is left over waits for the next write, which bounds the buffer.
	count := 0
	for ; count < len(s.due) && len(s.out.Bytes) < maxRetainedBuffer/2; count++ {
		if a := s.due[count]; !a.forgotten {
			a.encode(&s.out, now)
		}
	}
	clear(s.due[:count])
	s.due = s.due[count:]
	if len(s.due) > 0 {
		notify(s.wake)
	}
	if last == protocol.Heartbeat {
		p.declare(s)
	}
	if last == protocol.Heartbeat || s.reportedLoad != p.queue.load() {
		s.reportedLoad = p.queue.load()
		s.out.Begin(protocol.Heartbeat).Int(protocol.KeyLoad, int64(s.reportedLoad)).End()
	}
	if last == protocol.Unregister {
		s.out.Begin(last).End()
	}
	if cap(spare) > maxRetainedBuffer {
		spare = nil
	}
	frames := s.out.Bytes
	s.out.Bytes = spare[:0]
	return frames
}
