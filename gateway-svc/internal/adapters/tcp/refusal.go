package tcp

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"os"

	"github.com/hotaru/hotaru/gateway-svc/internal/app"
)

// tlsHandshakeRecord is the first byte that a TLS client sends.
const tlsHandshakeRecord = 0x16

// tap notes how a peer began, which tells a probe from a client that has gone wrong.
type tap struct {
	net.Conn
	spoke bool
	first byte
	// heard, if set, is told the length of each read.
	heard func(bytes int)
}

func (t *tap) Read(p []byte) (int, error) {
	n, err := t.Conn.Read(p)
	if n > 0 && !t.spoke {
		t.spoke, t.first = true, p[0]
	}
	if t.heard != nil {
		t.heard(n)
	}
	return n, err
}

func (c *connection) noteRefusal(cause error) {
	if c.server.TLS == nil && c.conn.first == tlsHandshakeRecord {
		cause = errors.New("it speaks TLS, and this gateway has no certificate")
	}
	c.server.Gateway.NoteRefusal(app.Refusal{Host: c.stranger.host, Executor: c.executor, Instance: c.instance, Cause: cause})
}

// noteBreak takes the error that came instead of a first frame. A probe, which
// sends nothing or only shakes hands, is no refusal.
func (c *connection) noteBreak(err error) {
	stage, spoke := "the first frame is incomplete", c.conn.spoke
	if secure, ok := c.conn.Conn.(*tls.Conn); ok && !secure.ConnectionState().HandshakeComplete {
		stage, spoke = "the TLS handshake failed", c.wire.spoke
	}
	switch cause := context.Cause(c.ctx); {
	case !spoke:
	case errors.Is(cause, errCrowded):
		c.noteRefusal(cause)
	case cause == nil:
		c.noteRefusal(fmt.Errorf("%s: %s", stage, plainly(err)))
	}
}

// plainly words an error without the port or the time, which differ at each try.
func plainly(err error) string {
	operation, onNetwork := errors.AsType[*net.OpError](err)
	invalid, _ := errors.AsType[x509.CertificateInvalidError](err)
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fmt.Sprintf("it took more than %s", registerTimeout)
	case onNetwork && operation.Op == "remote error":
		return fmt.Sprintf("the client refused it (%v)", operation.Err)
	case onNetwork && operation.Op != "local error", errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return "it hung up"
	case invalid.Reason == x509.Expired:
		return "its certificate has expired or is not yet valid"
	}
	return err.Error()
}
