package gateway_test

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	gateway "github.com/hotaru/hotaru/gateway-svc"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/rpc"
	"github.com/hotaru/hotaru/shared/settings"
	"github.com/hotaru/hotaru/shared/testserver"
)

// audience is a scheduler node that keeps the latest status.
type audience struct {
	latest atomic.Pointer[control.GatewayStatus]
}

func (l *audience) attach(n *node, cfg *gateway.Config) {
	scheduler := rpc.NewServer("secret", cfg.Log)
	control.NoteGatewayStatus.Handle(scheduler, func(_ context.Context, status control.GatewayStatus) (struct{}, error) {
		l.latest.Store(&status)
		return struct{}{}, nil
	})
	cfg.SchedulerNodes = append(cfg.SchedulerNodes, n.serve(scheduler))
}

// awaitRefused waits for exactly those refusals, oldest first, each as the start of "count executor/instance reason".
func (l *audience) awaitRefused(t *testing.T, want ...string) (refused []api.RefusedConnection) {
	t.Helper()
	testserver.Eventually(t, patience, func() error {
		var got []string
		if status := l.latest.Load(); status != nil {
			refused = status.Refused
		}
		for _, r := range slices.Backward(refused) {
			got = append(got, fmt.Sprintf("%d %s/%s %s", r.Count, r.Executor, r.Instance, r.Reason))
		}
		if !slices.EqualFunc(got, want, strings.HasPrefix) {
			return fmt.Errorf("got %q, want %q", got, want)
		}
		return nil
	})
	return refused
}

// sayAndLeave returns once the gateway has hung up too.
func (c *client) sayAndLeave(text string) {
	c.t.Helper()
	c.write(text)
	_ = c.conn.(interface{ CloseWrite() error }).CloseWrite() // The gateway may have been first.
	c.drain()
}

func (c *client) drain() {
	_ = c.conn.SetReadDeadline(time.Now().Add(patience))
	_, _ = io.Copy(io.Discard, c.conn) // A reset ends it as well.
}

// shakeHands goes as far with TLS as it can, and leaves without a frame.
func (n *node) shakeHands(cfg *tls.Config) {
	n.t.Helper()
	c := n.dial()
	cfg = cfg.Clone()
	cfg.ServerName = "127.0.0.1"
	_ = tls.Client(c.conn, cfg).HandshakeContext(n.t.Context()) // What the gateway makes of it is tested.
	_ = c.conn.(*net.TCPConn).CloseWrite()                      // The gateway may have been first.
	c.drain()
}

func TestARefusalHasACodeAndNoKeyInItsArguments(t *testing.T) {
	t.Parallel()
	var scheduler audience
	n := start(t, func(n *node, _ *gateway.Config) { n.scopes = map[string][]string{otherKey: {"orders"}} }, scheduler.attach)
	n.join(native("admitted"))
	n.dial().sayAndLeave(line("REGISTER_EXECUTOR", with(native("a"), payload{"integrationKey": otherKey, "executorName": goodKey})))
	got := scheduler.awaitRefused(t, "1 (a key)/a the integration key")[0]
	if got.Code != "registration-key-not-for-executor" || len(got.Args) != 2 || got.Args[1].Text != "(a key)" {
		t.Errorf("got %+v", got)
	}
}

func TestEverySchedulerHearsWhoWasRefusedAndWhy(t *testing.T) {
	t.Parallel()
	var first, second audience
	n := start(t, func(n *node, cfg *gateway.Config) {
		n.scopes = map[string][]string{otherKey: {"orders"}}
		cfg.SchedulerNodes = []*rpc.Client{rpc.NewPipe().Client("secret")} // It never answers.
	}, first.attach, second.attach)
	register := func(changes payload) string { return line("REGISTER_EXECUTOR", with(native("a"), changes)) }
	n.join(native("admitted"))
	for _, text := range []string{
		register(payload{"integrationKey": "hunter2"}),
		"",
		register(payload{"integrationKey": otherKey}),
		register(payload{"protocolVersion": "3", "instanceId": goodKey}),
		register(payload{"instanceId": "\x00" + strings.Repeat("é", 5000)}),
		"password=hunter2\xff\n",
		`{"payload":{"integrationKey":"hunter2`,
		register(payload{"integrationKey": "", "instanceId": "b"}),
	} {
		n.dial().sayAndLeave(text)
	}
	n.shakeHands(&tls.Config{})

	for _, scheduler := range []*audience{&first, &second} {
		for _, r := range scheduler.awaitRefused(t,
			`1 billing-executor/a the integration key "ffk_other" is not for the executor "billing-executor"`, // A key's name is the key here.
			"1 billing-executor/(a key) protocolVersion must be",
			"1 billing-executor/\ufffdéé",
			"1 / not a frame",
			"1 / the first frame is incomplete: it hung up",
			"2 billing-executor/b the integration key is missing, wrong or revoked",
			"1 / it speaks TLS",
		) {
			if r.Host != "127.0.0.1" || r.Gateway == "" || databaseNow().Sub(r.LastAt).Abs() > 2*patience ||
				len(r.Instance) > 256 || strings.Contains(fmt.Sprint(r), "hunter2") {
				t.Errorf("got %+v", r)
			}
		}
	}
}

func TestAFailedHandshakeIsARefusalAndAProbeIsNot(t *testing.T) {
	t.Parallel()
	ours := testserver.NewCertificates(t)
	server, err := settings.Gateway{GatewayCert: ours.ServerCert, GatewayKey: ours.ServerKey, GatewayClientCA: ours.CA}.TLS()
	if err != nil {
		t.Fatal(err)
	}
	var scheduler audience
	n := start(t, scheduler.attach, func(_ *node, cfg *gateway.Config) { cfg.TLS = server })
	anonymous := ours.ClientTLS(t)
	anonymous.Certificates = nil

	n.dial().sayAndLeave("")
	n.shakeHands(ours.ClientTLS(t))
	n.dial().sayAndLeave(line("REGISTER_EXECUTOR", native("a")))
	n.shakeHands(anonymous)
	for range 2 {
		n.dial().sayAndLeave("\x16")
	}
	n.shakeHands(testserver.NewCertificates(t).ClientTLS(t))
	scheduler.awaitRefused(t,
		"1 / the TLS handshake failed: tls: first record does not look like a TLS handshake",
		"1 / the TLS handshake failed: tls: client didn't provide a certificate",
		"2 / the TLS handshake failed: it hung up",
		"1 / the TLS handshake failed: the client refused it (tls: bad certificate)",
	)
}

func TestBeingAStandbyIsNoRefusal(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var scheduler audience
		n := start(t, withNoPort, scheduler.attach)
		n.standby.Store(true)
		n.expectRejected(firefly("a"), "NODE_DRAINING")
		n.expectRejected(with(firefly("b"), payload{"integrationKey": "guess"}), "AUTHENTICATION_FAILED")
		scheduler.awaitRefused(t, "1 billing-executor/b the integration key")
	})
}
