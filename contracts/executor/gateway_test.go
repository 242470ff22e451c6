package executor_test

import (
	"context"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/executor"
	"github.com/hotaru/hotaru/contracts/protocol"
)

// patience is how long a test waits for what should happen at once. Only a failing test uses it up.
const patience = 20 * time.Second

const testKey = "the-key"

func await[T any](t testing.TB, what string, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(patience):
		t.Fatalf("gave up waiting for %s", what)
		panic("unreachable")
	}
}

// gateway is a port on loopback. The test speaks for it, a frame at a time.
type gateway struct {
	t        testing.TB
	listener *net.TCPListener
}

func newGateway(t testing.TB) *gateway {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return &gateway{t: t, listener: listener}
}

func (g *gateway) address() string { return g.listener.Addr().String() }

// accept returns the next connection, whose registration is read and not answered.
func (g *gateway) accept() *link {
	g.t.Helper()
	_ = g.listener.SetDeadline(time.Now().Add(patience))
	conn, err := g.listener.Accept()
	if err != nil {
		g.t.Fatalf("the executor did not dial: %v", err)
	}
	l := &link{t: g.t, conn: conn, in: protocol.NewReader(conn)}
	g.t.Cleanup(l.hangUp)
	l.registration = l.expect(protocol.Register)
	return l
}

// admit returns the next session, without reading from it. It agrees to every capability but those given.
func (g *gateway) admit(without ...string) *link {
	g.t.Helper()
	l := g.accept()
	agreed := slices.DeleteFunc(l.registration.List(protocol.KeyCapabilities), func(name string) bool { return slices.Contains(without, name) })
	l.send(protocol.Registered, protocol.KeyVersion, protocol.Version, protocol.KeyCapabilities, strings.Join(agreed, ","))
	return l
}

func (g *gateway) reject(code, reason string) {
	g.t.Helper()
	l := g.accept()
	l.send(protocol.Rejected, protocol.KeyReasonCode, code, protocol.KeyReason, reason)
	l.hangUp()
}

// link is the gateway's end of one connection.
type link struct {
	t            testing.TB
	conn         net.Conn
	in           *protocol.Reader
	registration *protocol.Frame
}

func (l *link) hangUp() { _ = l.conn.Close() }

// send writes a frame. fields are keys and values in turn, and the last of a key counts.
func (l *link) send(frame protocol.Type, fields ...string) {
	l.t.Helper()
	var out protocol.Encoder
	out.Begin(frame)
	for i := 0; i < len(fields); i += 2 {
		out.Text(fields[i], fields[i+1])
	}
	out.End()
	if _, err := l.conn.Write(out.Bytes); err != nil {
		l.t.Fatalf("send %s: %v", frame, err)
	}
}

// trigger asks for the handler "work", which sees the attempt's id as its execution's.
func (l *link) trigger(id string, fields ...string) {
	l.t.Helper()
	l.send(protocol.Trigger, append([]string{
		protocol.KeyAttempt, id, protocol.KeyExecution, id, protocol.KeyHandler, "work", protocol.KeyScheduledAt, "2026-01-31T18:00:00Z",
	}, fields...)...)
}

func (l *link) command(frame protocol.Type, id string) {
	l.t.Helper()
	l.send(frame, protocol.KeyAttempt, id)
}

// start answers the request for an attempt's start.
func (l *link) start(id string) {
	l.t.Helper()
	request := l.until("the request for "+id, func(f *protocol.Frame) bool { return f.Get(protocol.KeyAttempt) == id && f.Is(protocol.KeyReady) })
	l.send(protocol.Start, protocol.KeyAttempt, id, protocol.KeyHold, request.Get(protocol.KeyHold))
}

// until returns the first frame that matches. It answers heartbeats on the way.
func (l *link) until(what string, matches func(*protocol.Frame) bool) *protocol.Frame {
	l.t.Helper()
	_ = l.conn.SetReadDeadline(time.Now().Add(patience))
	for {
		frame, err := l.in.Next()
		if err != nil {
			l.t.Fatalf("waiting for %s: %v", what, err)
		}
		if matches(frame) {
			return &protocol.Frame{Type: frame.Type, Payload: append([]protocol.Field(nil), frame.Payload...)}
		}
		if frame.Type == protocol.Heartbeat {
			l.send(protocol.Heartbeat)
		}
	}
}

func (l *link) expect(frame protocol.Type) *protocol.Frame {
	l.t.Helper()
	return l.until(string(frame), func(f *protocol.Frame) bool { return f.Type == frame })
}

func (l *link) about(frame protocol.Type, id string) *protocol.Frame {
	l.t.Helper()
	return l.until(string(frame)+" of "+id, func(f *protocol.Frame) bool { return f.Type == frame && f.Get(protocol.KeyAttempt) == id })
}

func (l *link) result(id, status string) *protocol.Frame {
	l.t.Helper()
	result := l.about(protocol.Result, id)
	wantFields(l.t, result, protocol.KeyStatus, status)
	return result
}

// finish releases the result that it returns.
func (l *link) finish(id, status string) *protocol.Frame {
	l.t.Helper()
	result := l.result(id, status)
	l.command(protocol.Release, id)
	l.settle()
	return result
}

func (l *link) refusal(id, reason string) {
	l.t.Helper()
	wantFields(l.t, l.until("the refusal of "+id, func(f *protocol.Frame) bool {
		return f.Get(protocol.KeyAttempt) == id && f.Get(protocol.KeyAccepted) == "false"
	}), protocol.KeyReason, reason)
}

// settle returns once the executor has obeyed all that was sent. It drops the answers.
func (l *link) settle() {
	l.t.Helper()
	l.command(protocol.Query, "nothing")
	l.about(protocol.Disown, "nothing")
}

// farewell plays the gateway's part in the shutdown of an idle executor.
func (l *link) farewell() {
	l.t.Helper()
	l.expect(protocol.Drain)
	l.send(protocol.Drained)
	l.expect(protocol.Unregister)
	l.hangUp()
}

func wantFields(t testing.TB, frame *protocol.Frame, fields ...string) {
	t.Helper()
	for i := 0; i < len(fields); i += 2 {
		if got := frame.Get(fields[i]); got != fields[i+1] {
			t.Errorf("%s has %s = %q, want %q", frame.Type, fields[i], got, fields[i+1])
		}
	}
}

func config(gateways ...*gateway) executor.Config {
	cfg := executor.Config{Name: "billing", Key: testKey, Log: slog.New(slog.DiscardHandler)}
	for _, g := range gateways {
		cfg.Gateways = append(cfg.Gateways, g.address())
	}
	return cfg
}

// running is a call of Run.
type running struct {
	stop  context.CancelFunc
	ended chan error
}

// start runs e until the test ends. A test releases every result, or else waits out the drain.
func start(t testing.TB, e *executor.Executor) running {
	ctx, stop := context.WithCancel(t.Context())
	r := running{stop: stop, ended: make(chan error, 1)}
	var run sync.WaitGroup
	run.Go(func() { r.ended <- e.Run(ctx) })
	t.Cleanup(run.Wait)
	return r
}

// serve runs an executor that offers handler as "work".
func serve(t testing.TB, cfg executor.Config, handler executor.Handler) running {
	e := executor.New(cfg)
	e.Handle("work", handler)
	return start(t, e)
}

func succeed(context.Context, *executor.Execution) error { return nil }

// gate is a handler that says when it starts, and ends when it is let through.
type gate struct {
	started chan string
	through chan struct{}

	mu           sync.Mutex
	inside, most int
}

func newGate() *gate {
	return &gate{started: make(chan string, 100), through: make(chan struct{}, 100)}
}

func (g *gate) handle(ctx context.Context, e *executor.Execution) error {
	g.count(1)
	defer g.count(-1)
	g.started <- e.ID
	select {
	case <-g.through:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// count returns the most handlers that were ever inside at once.
func (g *gate) count(change int) int {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.inside += change
	g.most = max(g.most, g.inside)
	return g.most
}

func (g *gate) letOneThrough() { g.through <- struct{}{} }

// wantNext fails unless id is the next to start.
func (g *gate) wantNext(t testing.TB, id string) {
	t.Helper()
	if got := await(t, "the start of "+id, g.started); got != id {
		t.Fatalf("%s started, want %s", got, id)
	}
}
