package gateway_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net"
	"os"
	"testing"
	"time"

	"github.com/hotaru/hotaru/shared/message"
)

type payload = map[string]string

// frame goes through encoding/json, so that the protocol's own codec is not its own witness.
type frame struct {
	ID      string  `json:"messageId"`
	Type    string  `json:"type"`
	Payload payload `json:"payload"`
}

func firefly(instance string) payload {
	return payload{
		"executorName": executorName, "instanceId": instance, "sessionId": "s", "protocolVersion": "2", "integrationKey": goodKey,
		"handlerNames": "bill", "capabilities": "CANCELLATION,COMPLETED_RESULT_REPLAY,OVERLOAD_ACK,RESULT_REPORT,TARGET_ACK",
	}
}

func native(instance string) payload {
	return with(firefly(instance), payload{
		"processId": "process-of-" + instance, "capabilities": "TARGET_ACK,RESULT_REPORT,HOTARU_ACCOUNT,HOTARU_DRAIN,HOTARU_DECLARE",
	})
}

func with(base, changes payload) payload {
	merged := maps.Clone(base)
	maps.Copy(merged, changes)
	return merged
}

func about(serial int, more payload) payload {
	return with(payload{"executionId": attempt(serial).String()}, more)
}

// client is an executor's end of a connection.
type client struct {
	t       *testing.T
	conn    net.Conn
	in      *bufio.Reader
	session message.Session
}

func (n *node) dial() *client {
	n.t.Helper()
	conn, err := n.dialer(n.t.Context(), "tcp", n.address)
	if err != nil {
		n.t.Fatal(err)
	}
	return newClient(n.t, conn)
}

func newClient(t *testing.T, conn net.Conn) *client {
	t.Cleanup(func() { _ = conn.Close() })
	return &client{t: t, conn: conn, in: bufio.NewReader(conn)}
}

// join returns once the roster has the new session.
func (n *node) join(registration payload) *client {
	n.t.Helper()
	c := n.dial()
	c.send("REGISTER_EXECUTOR", registration)
	c.expect("REGISTERED")
	c.session = n.awaitInstance(registration["instanceId"], listed).Sessions[0]
	return c
}

func line(kind string, fields payload) string {
	text, _ := json.Marshal(frame{ID: "m", Type: kind, Payload: with(payload{}, fields)}) // Text always encodes.
	return string(text) + "\n"
}

func (c *client) send(kind string, fields payload) {
	c.t.Helper()
	c.write(line(kind, fields))
}

func (c *client) write(text string) {
	c.t.Helper()
	_ = c.conn.SetWriteDeadline(time.Now().Add(patience))
	if _, err := io.WriteString(c.conn, text); err != nil {
		c.t.Fatal(err)
	}
}

func (c *client) read() (f frame, err error) {
	text, err := c.in.ReadBytes('\n')
	if err != nil {
		return f, err
	}
	if err := json.Unmarshal(text, &f); err != nil || f.ID == "" || f.Payload == nil {
		c.t.Fatalf("%q is not a whole frame: %v", text, err)
	}
	return f, nil
}

// expect returns the payload of the next frame, heartbeats aside.
func (c *client) expect(kind string) payload {
	c.t.Helper()
	_ = c.conn.SetReadDeadline(time.Now().Add(patience))
	for {
		f, err := c.read()
		if err == nil && f.Type == kind {
			return f.Payload
		}
		if err != nil || f.Type != "HEARTBEAT" {
			c.t.Fatalf("got %.500v (error: %v), want %s", f, err, kind)
		}
	}
}

func (c *client) expectAbout(kind string, serial int) payload {
	c.t.Helper()
	got := c.expect(kind)
	if got["executionId"] != attempt(serial).String() {
		c.t.Fatalf("got %s of %s, want it of %s", kind, got["executionId"], attempt(serial))
	}
	return got
}

// expectHangUp returns how many heartbeats came first.
func (c *client) expectHangUp(within time.Duration) (heartbeats int) {
	c.t.Helper()
	_ = c.conn.SetReadDeadline(time.Now().Add(within))
	for ; ; heartbeats++ {
		switch f, err := c.read(); {
		case errors.Is(err, os.ErrDeadlineExceeded):
			c.t.Fatal("the gateway did not hang up")
		case err != nil:
			return heartbeats
		case f.Type != "HEARTBEAT":
			c.t.Fatalf("got %v, want the gateway to hang up", f)
		}
	}
}

// expectWorking runs one attempt from trigger to result.
func (n *node) expectWorking(c *client, serial int) {
	n.t.Helper()
	n.command(trigger(c.session, serial))
	c.expectAbout("TRIGGER_JOB", serial)
	c.send("REPORT_RESULT", about(serial, payload{"status": "SUCCEEDED"}))
	n.expectReport(message.Succeeded, attempt(serial))
}
