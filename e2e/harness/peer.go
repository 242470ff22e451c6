package harness

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/executor"
	"github.com/hotaru/hotaru/shared/loop"
)

// Peer is a connection to a gateway on which a test writes frames itself. It shares no code with Hotaru's codec.
type Peer struct {
	Conn net.Conn
	t    testing.TB
	in   *bufio.Reader
}

// Frame is what a Peer reads and writes.
type Frame struct {
	Type    string            `json:"type"`
	Payload map[string]string `json:"payload"`
}

// NewFrame takes the payload as key, value, key, value.
func NewFrame(frameType string, payload ...string) Frame {
	frame := Frame{Type: frameType, Payload: map[string]string{}}
	for pair := range slices.Chunk(payload, 2) {
		frame.Payload[pair[0]] = pair[1]
	}
	return frame
}

// Line returns the frame as it is sent, but for the newline.
func (f Frame) Line() string {
	line, _ := json.Marshal(f) // Texts always encode.
	return string(line)
}

// Dial connects to the first gateway, until the test ends.
func (h *Hotaru) Dial() *Peer {
	h.t.Helper()
	conn := Must(net.Dial("tcp", h.Gateways[0]))(h.t)
	h.t.Cleanup(func() { _ = conn.Close() })
	return &Peer{Conn: conn, t: h.t, in: bufio.NewReader(conn)}
}

// Registration is that of an instance with the handler "work", and with Hotaru's capabilities. The payload is laid over it.
func (h *Hotaru) Registration(name string, payload ...string) Frame {
	return NewFrame("REGISTER_EXECUTOR", append([]string{
		"executorName", name, "instanceId", name + "-1", "processId", name + "-process", "protocolVersion", "2", "integrationKey", h.Key,
		"handlerNames", "work", "capabilities", "TARGET_ACK,RESULT_REPORT,HOTARU_ACCOUNT,HOTARU_LOG,HOTARU_DRAIN,HOTARU_DECLARE",
	}, payload...)...)
}

// Register returns a peer whose registration has been accepted, and which sends heartbeats.
func (h *Hotaru) Register(registration Frame) *Peer {
	h.t.Helper()
	for deadline := time.Now().Add(Patience); ; loop.Sleep(h.t.Context(), 50*time.Millisecond) {
		p := h.Dial()
		p.Send(registration.Line())
		answer := Must(p.Next())(h.t)
		if answer.Type == "REGISTERED" {
			p.KeepAlive()
			return p
		}
		if answer.Payload["reasonCode"] != "NODE_DRAINING" || time.Now().After(deadline) {
			h.t.Fatalf("the registration got %+v", answer)
		}
	}
}

// KeepAlive sends heartbeats for as long as the connection and the test last.
func (p *Peer) KeepAlive() {
	go func() {
		for err := error(nil); err == nil && loop.Sleep(p.t.Context(), 2*time.Second); {
			_, err = io.WriteString(p.Conn, `{"type":"HEARTBEAT","payload":{}}`+"\n")
		}
	}()
}

// Send writes a line.
func (p *Peer) Send(line string) {
	p.t.Helper()
	Must(io.WriteString(p.Conn, line+"\n"))(p.t)
}

// NextLine reads a line.
func (p *Peer) NextLine() ([]byte, error) {
	_ = p.Conn.SetReadDeadline(time.Now().Add(Patience)) // If it is closed, the read says so.
	return p.in.ReadBytes('\n')
}

// Next reads a frame.
func (p *Peer) Next() (frame Frame, err error) {
	line, err := p.NextLine()
	if err == nil {
		err = json.Unmarshal(line, &frame)
	}
	return frame, err
}

// Expect reads on to a frame of that type.
func (p *Peer) Expect(frameType string) Frame {
	p.t.Helper()
	for deadline := time.Now().Add(Patience); time.Now().Before(deadline); {
		frame, err := p.Next()
		if err != nil {
			p.t.Fatalf("waiting for %s: %v", frameType, err)
		}
		if frame.Type == frameType {
			return frame
		}
	}
	p.t.Fatalf("no %s came", frameType)
	return Frame{}
}

// RunExecutor runs the Go library in the test's own process, with the handler "work", and
// returns once Hotaru lists it. It runs until stop is called or the test ends.
func (h *Hotaru) RunExecutor(name string, number int, key string, work executor.Handler) (stop func()) {
	h.t.Helper()
	instance := fmt.Sprint(name, "-", number)
	e := executor.New(executor.Config{
		Name: name, Instance: instance, Key: key, Gateways: h.Gateways, Labels: map[string]string{"zone": "east"},
		DrainTimeout: time.Second, Log: slog.New(slog.DiscardHandler),
	})
	e.Handle("work", work)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := e.Run(ctx); err != nil && ctx.Err() == nil {
			h.t.Errorf("run %s: %v", instance, err)
		}
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	h.t.Cleanup(stop)
	h.AwaitInstance(instance)
	return stop
}
