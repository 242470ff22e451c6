package conformance_test

import (
	"bufio"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/hotaru/hotaru/contracts/protocol"
	"github.com/hotaru/hotaru/e2e/harness"
)

// closed is the type of a frame that stands for the end of a connection.
const closed protocol.Type = "(closed)"

// frame is read more strictly than a gateway does, so that it is what the docs describe.
type frame struct {
	Type    protocol.Type
	Payload map[string]string
	// keys are the payload's, in the order that they were written.
	keys []string
	at   time.Time
}

func (f frame) Get(key string) string { return f.Payload[key] }
func (f frame) String() string        { return fmt.Sprint(f.Type, f.Payload) }

func (f frame) number(key string) int {
	n, _ := strconv.Atoi(f.Get(key)) // Absent is zero.
	return n
}

func (f frame) ago(key string) time.Duration { return time.Duration(f.number(key)) * time.Microsecond }

// gateway is a port on loopback, for which a case speaks.
type gateway struct {
	t       *testing.T
	address string
	links   inbox[*link]
	// faults are breaches of the rules that hold in every case.
	faults inbox[string]
}

func (p *program) gateway(t *testing.T, secure *tls.Config) *gateway {
	t.Helper()
	g := &gateway{t: t, address: "127.0.0.1:0"}
	g.listen(p, secure)
	return g
}

func (g *gateway) listen(p *program, secure *tls.Config) {
	g.t.Helper()
	listener := harness.Must(net.Listen("tcp", g.address))(g.t)
	p.ports.Store(listener, nil)
	g.address = listener.Addr().String()
	g.t.Cleanup(func() {
		g.faults.drop(func(fault string) bool { g.t.Error(fault); return true })
	})
	ctx := g.t.Context()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			l := &link{t: g.t, gateway: g, conn: conn, raw: conn}
			if secure != nil {
				l.conn = tls.Server(conn, secure)
			}
			g.links.put(l)
			go l.read()
			go l.beat(ctx.Done())
		}
	}()
}

// dialled returns the next connection.
func (g *gateway) dialled() *link {
	g.t.Helper()
	return g.links.take(g.t, "the executor to dial", func(*link) bool { return true })
}

// accept returns the next connection, whose registration is read and not answered.
// It passes over a few that end unused, as when a busy machine's handshake takes too long.
func (g *gateway) accept() *link {
	g.t.Helper()
	var l *link
	for tries := 0; l == nil || l.registration.Type == closed && tries < 3; tries++ {
		l = g.dialled()
		l.registration = l.next()
	}
	if l.registration.Type != protocol.Register {
		g.t.Fatalf("a connection began with %v", l.registration)
	}
	return l
}

func (g *gateway) admit() *link {
	g.t.Helper()
	return g.accept().admit()
}

func (g *gateway) reject(code, reason string) {
	g.t.Helper()
	l := g.accept()
	l.send(protocol.Rejected, protocol.KeyReasonCode, code, protocol.KeyReason, reason, "minimumVersion", "1", "maximumVersion", "2")
	l.hangUp()
}

// link is the gateway's end of one connection.
type link struct {
	t            *testing.T
	gateway      *gateway
	conn, raw    net.Conn
	frames       inbox[frame]
	registration frame
	// owed has the types of the answers that the executor must wait for.
	owed sync.Map
	// beating is whether heartbeats are sent.
	beating atomic.Bool
	writing sync.Mutex
	// reading is locked by a case whose gateway is to read nothing for a while.
	reading sync.Mutex
}

var answers = map[protocol.Type]protocol.Type{protocol.Log: protocol.Logged, protocol.Declare: protocol.Declared}

func (l *link) read() {
	for in := bufio.NewReader(l.conn); ; {
		line, err := in.ReadBytes('\n')
		l.reading.Lock()
		f := frame{at: time.Now()}
		l.reading.Unlock()
		if err != nil {
			f.Type, f.Payload = closed, map[string]string{"cause": err.Error()}
			l.frames.put(f)
			l.frames.close(err)
			l.hangUp()
			return
		}
		if err := json.Unmarshal(line, &f); err != nil || !utf8.Valid(line) || len(line) > protocol.MaxFrame {
			l.gateway.faults.put(fmt.Sprintf("a line of %d bytes is no frame of flat UTF-8 text within the limit (%v): %.200q", len(line), err, line))
		}
		var ordered protocol.Frame
		if err := ordered.Decode(string(line)); err != nil {
			l.gateway.faults.put(fmt.Sprintf("a gateway cannot read %.200q: %v", line, err))
		}
		for _, field := range ordered.Payload {
			f.keys = append(f.keys, field.Key)
			if len(field.Value) > protocol.MaxValue {
				l.gateway.faults.put(fmt.Sprintf("%s has %d bytes in %s, which a gateway would cut", f.Type, len(field.Value), field.Key))
			}
		}
		if answer, ok := answers[f.Type]; ok {
			if _, twice := l.owed.Swap(answer, nil); twice {
				l.gateway.faults.put(fmt.Sprintf("a second %s came before the answer to the first", f.Type))
			}
		}
		l.frames.put(f)
	}
}

// beat sends heartbeats, and hangs up when the case is over.
func (l *link) beat(over <-chan struct{}) {
	defer l.hangUp()
	for ticks := time.Tick(protocol.HeartbeatInterval); ; {
		select {
		case <-over:
			return
		case <-ticks:
			if l.beating.Load() && l.write(encode(protocol.Heartbeat)) != nil {
				return
			}
		}
	}
}

func (l *link) hangUp() { _ = l.raw.Close() }

func (l *link) write(text string) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	_, err := l.conn.Write([]byte(text))
	return err
}

func (l *link) sendRaw(text string) {
	l.t.Helper()
	if err := l.write(text); err != nil {
		l.t.Fatalf("send %.80q: %v", text, err)
	}
}

func encode(kind protocol.Type, fields ...string) string {
	var out protocol.Encoder
	out.Begin(kind)
	for key, value := range pairs(fields...) {
		out.Text(key, value[0])
	}
	out.End()
	return string(out.Bytes)
}

func (l *link) send(kind protocol.Type, fields ...string) {
	l.t.Helper()
	l.owed.Delete(kind)
	l.sendRaw(encode(kind, fields...))
}

// admit agrees to every capability but those given.
func (l *link) admit(without ...string) *link {
	l.t.Helper()
	offered := strings.Split(l.registration.Get(protocol.KeyCapabilities), ",")
	agreed := slices.DeleteFunc(offered, func(name string) bool { return slices.Contains(without, name) })
	l.send(protocol.Registered, protocol.KeyVersion, protocol.Version, protocol.KeyGateway, "gateway-1",
		protocol.KeyCapabilities, strings.Join(agreed, ","))
	l.beating.Store(true)
	return l
}

// reconnect hangs up, and admits the executor when it comes back.
func (l *link) reconnect() *link {
	l.t.Helper()
	l.hangUp()
	return l.gateway.admit()
}

func (l *link) next() frame {
	l.t.Helper()
	return l.frames.take(l.t, "a frame", func(frame) bool { return true })
}

// like matches the frames of a type that have the fields.
func like(kind protocol.Type, fields ...string) func(frame) bool {
	return func(f frame) bool {
		for i := 0; i < len(fields); i += 2 {
			if f.Get(fields[i]) != fields[i+1] {
				return false
			}
		}
		return f.Type == kind
	}
}

func (l *link) expect(kind protocol.Type, fields ...string) frame {
	l.t.Helper()
	return l.frames.take(l.t, fmt.Sprint(kind, fields), like(kind, fields...))
}

// wantNo fails if such a frame has come by the time that all which was sent is answered.
func (l *link) wantNo(kind protocol.Type, fields ...string) {
	l.t.Helper()
	l.settle()
	if l.frames.drop(like(kind, fields...)) > 0 {
		l.t.Errorf("the executor sent %s %v", kind, fields)
	}
}

// settle returns once the executor has obeyed and answered all that was sent.
// It asks twice, since one answer may overtake those that are written with it.
func (l *link) settle() {
	l.t.Helper()
	for range 2 {
		l.command(protocol.Query, "nothing")
		l.about(protocol.Disown, "nothing")
	}
}

// outlast returns once the executor has had that long, by its own heartbeats, to do what it should not.
func (l *link) outlast(span time.Duration) {
	l.t.Helper()
	until := time.Now().Add(span)
	l.frames.take(l.t, "a later heartbeat", func(f frame) bool { return f.Type == protocol.Heartbeat && f.at.After(until) })
}
