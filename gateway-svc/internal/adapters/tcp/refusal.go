package tcp

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"os"
	"strings"

	"github.com/hotaru/hotaru/contracts/protocol"
	"github.com/hotaru/hotaru/gateway-svc/internal/app"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// tlsHandshakeRecord is the first byte that a TLS client sends.
const tlsHandshakeRecord = 0x16

// observedConn records the first byte that the peer sent, which tells a port probe from a misconfigured client.
type observedConn struct {
	net.Conn
	received  bool
	firstByte byte
	// onRead, if set, is called with the length of each read.
	onRead func(bytes int)
}

func (t *observedConn) Read(p []byte) (int, error) {
	n, err := t.Conn.Read(p)
	if n > 0 && !t.received {
		t.received, t.firstByte = true, p[0]
	}
	if t.onRead != nil {
		t.onRead(n)
	}
	return n, err
}

func (c *connection) noteRefusal(cause error) {
	if c.server.TLS == nil && c.conn.firstByte == tlsHandshakeRecord {
		cause = text.Errorf("connection-unexpected-tls", "it speaks TLS, and this gateway has no certificate")
	}
	c.server.Gateway.NoteRefusal(app.Refusal{Host: c.pending.host, Executor: c.executor, Instance: c.instance, Cause: cause})
}

// noteMissingFirstFrame records the error that came instead of a first frame as a refusal. It ignores a probe,
// which sends nothing or only completes the TLS handshake.
func (c *connection) noteMissingFirstFrame(err error) {
	received := c.conn.received
	refusal := text.Errorf("first-frame-incomplete", "the first frame is incomplete: %s", stableText(err))
	if secure, ok := c.conn.Conn.(*tls.Conn); ok && !secure.ConnectionState().HandshakeComplete {
		received = c.socket.received
		refusal = text.Errorf("handshake-failed", "the TLS handshake failed: %s", stableText(err))
	}
	switch cause := context.Cause(c.ctx); {
	case !received:
	case errors.Is(cause, errTooManyPending):
		c.noteRefusal(cause)
	case cause == nil:
		c.noteRefusal(refusal)
	}
}

// stableText describes an error without the port or the time, which differ at each try.
func stableText(err error) text.Message {
	operation, onNetwork := errors.AsType[*net.OpError](err)
	invalid, _ := errors.AsType[x509.CertificateInvalidError](err)
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return text.New("connection-timed-out", "it took more than %s", registerTimeout)
	case onNetwork && operation.Op == "remote error":
		return text.New("handshake-refused", "the client refused it (%v)", operation.Err)
	case onNetwork && operation.Op != "local error", errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return text.New("connection-hung-up", "it hung up")
	case invalid.Reason == x509.Expired:
		return text.New("connection-certificate-expired", "its certificate has expired or is not yet valid")
	}
	return text.Of(err)
}

// frameFault returns the fault for an error that wraps protocol.ErrTooLong or protocol.ErrMalformed. Package protocol
// has no codes, so its detail is an argument.
func frameFault(err error) error {
	_, detail, _ := strings.Cut(err.Error(), ": ")
	if errors.Is(err, protocol.ErrTooLong) {
		return fault.New(fault.Invalid, "frame-too-long", "the frame is too long: %s", detail)
	}
	return fault.New(fault.Invalid, "frame-malformed", "not a frame: %s", detail)
}
