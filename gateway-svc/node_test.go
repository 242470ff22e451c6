package gateway_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	gateway "github.com/hotaru/hotaru/gateway-svc"
	"github.com/hotaru/hotaru/shared/bus/membus"
	"github.com/hotaru/hotaru/shared/control"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/health"
	"github.com/hotaru/hotaru/shared/message"
	"github.com/hotaru/hotaru/shared/rpc"
	"github.com/hotaru/hotaru/shared/testserver"
)

const (
	patience     = 30 * time.Second
	goodKey      = "ffk_example"
	otherKey     = "ffk_other"
	executorName = "billing-executor"
)

// databaseNow is far from the host's clock, so that any use of the wrong one shows.
func databaseNow() time.Time { return time.Now().Add(3 * time.Hour).UTC() }

// node is a running gateway, with the test as its scheduler and its admin-svc.
type node struct {
	*membus.Bus
	t       *testing.T
	address string
	dialer  func(ctx context.Context, network, address string) (net.Conn, error)
	ready   func() error
	stop    func()

	standby, adminDown, busDown atomic.Bool
	// refusals counts the calls that failed because admin-svc or the bus was down.
	refusals atomic.Int64

	mu   sync.Mutex
	keys []string
	// scopes has the executors that a key is for.
	scopes  map[string][]string
	declare func(control.Declaration) (api.Applied, error)
	reports []message.Report
	taken   int
	roster  message.Roster
}

func start(t *testing.T, options ...func(*node, *gateway.Config)) *node {
	t.Helper()
	n := launch(t, options...)
	testserver.Eventually(t, patience, n.ready)
	return n
}

func launch(t *testing.T, options ...func(*node, *gateway.Config)) *node {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	n := &node{Bus: membus.New(), t: t, address: listener.Addr().String(), dialer: new(net.Dialer).DialContext, keys: []string{goodKey, otherKey}}
	log, checks := slog.New(slog.NewTextHandler(t.Output(), nil)), health.New("gateway")
	cfg := gateway.Config{
		Listener: listener, Bus: n, Admin: n.serveAdmin(log), Standby: n.standby.Load, Log: log,
		Health: checks,
	}
	for _, option := range options {
		option(n, &cfg)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = n.FollowRosters(ctx, n.keepRoster) })
	running.Go(func() {
		if err := gateway.Run(ctx, cfg); err != nil {
			t.Error(err)
		}
	})
	n.ready, n.stop = func() error { return checks.Ready(t.Context()) }, func() { cancel(); running.Wait() }
	t.Cleanup(n.stop)
	return n
}

// withNoPort lets a node run under synctest, whose clock stands still while anything waits on a socket.
func withNoPort(n *node, cfg *gateway.Config) {
	_ = cfg.Listener.Close()
	pipe := rpc.NewPipe()
	cfg.Listener, n.dialer = pipe, pipe.Dial
}

// serve returns a client of another service, which runs until the test ends.
func (n *node) serve(service *rpc.Server) *rpc.Client {
	server, pipe := &http.Server{Handler: service}, rpc.NewPipe()
	go func() { _ = server.Serve(pipe) }()
	n.t.Cleanup(func() { _ = server.Close() })
	return pipe.Client("secret")
}

func (n *node) serveAdmin(log *slog.Logger) *rpc.Client {
	admin := rpc.NewServer("secret", log)
	control.ListKeys.Handle(admin, func(context.Context, struct{}) (control.Keys, error) {
		if n.adminDown.Load() {
			n.refusals.Add(1)
			return control.Keys{}, fault.New(fault.Unavailable, "test", "admin-svc is down")
		}
		n.mu.Lock()
		defer n.mu.Unlock()
		list := control.Keys{Now: databaseNow()}
		for _, key := range n.keys {
			list.Keys = append(list.Keys, control.Key{Name: key, Hash: control.HashKey(key), Executors: n.scopes[key]})
		}
		return list, nil
	})
	control.DeclareJobs.Handle(admin, func(_ context.Context, declaration control.Declaration) (api.Applied, error) {
		n.mu.Lock()
		declare := n.declare
		n.mu.Unlock()
		return declare(declaration)
	})
	return n.serve(admin)
}

func (n *node) locked(change func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	change()
}

// PublishReports keeps the order across scheduler shards, which the bus does not show.
func (n *node) PublishReports(ctx context.Context, reports []message.Report) error {
	if n.busDown.Load() {
		n.refusals.Add(1)
		return errors.New("the bus is down")
	}
	n.locked(func() { n.reports = append(n.reports, reports...) })
	return n.Bus.PublishReports(ctx, reports)
}

func (n *node) keepRoster(roster message.Roster) {
	if roster.Shard != ident.GatewayShard(executorName) {
		return
	}
	n.locked(func() {
		if !roster.Supersedes(&n.roster) {
			n.t.Errorf("roster %+v does not supersede %+v", roster, n.roster)
		}
		n.roster = roster
	})
}

func (n *node) await(what string, done func() bool) {
	n.t.Helper()
	testserver.Eventually(n.t, patience, func() error {
		n.mu.Lock()
		defer n.mu.Unlock()
		if !done() {
			return fmt.Errorf("waiting for %s; the roster is %+v", what, n.roster)
		}
		return nil
	})
}

func (n *node) nextReport() (report message.Report) {
	n.t.Helper()
	n.await("a report", func() bool { return len(n.reports) > n.taken })
	n.locked(func() { report, n.taken = n.reports[n.taken], n.taken+1 })
	return report
}

// expectReport also proves that no other report came first.
func (n *node) expectReport(kind message.ReportKind, attempt ident.Attempt) message.Report {
	n.t.Helper()
	report := n.nextReport()
	if report.Kind != kind || report.Attempt != attempt {
		n.t.Fatalf("got the report %+v, want %s of %s", report, kind, attempt)
	}
	return report
}

// awaitInstance waits for the roster's entry to pass check. That of an absent instance is zero.
func (n *node) awaitInstance(id string, check func(message.Instance) bool) (instance message.Instance) {
	n.t.Helper()
	n.await("instance "+id, func() bool {
		instances := n.roster.Executors[executorName]
		instance = message.Instance{}
		if i := slices.IndexFunc(instances, func(other message.Instance) bool { return other.ID == id }); i >= 0 {
			instance = instances[i]
		}
		return check(instance)
	})
	return instance
}

func listed(instance message.Instance) bool { return instance.ID != "" }
func absent(instance message.Instance) bool { return instance.ID == "" }

func (n *node) command(commands ...message.Command) {
	n.t.Helper()
	if err := n.PublishCommands(n.t.Context(), commands); err != nil {
		n.t.Fatal(err)
	}
}

func attempt(serial int) ident.Attempt {
	return ident.Attempt{Execution: ident.NewExecution(int64(serial), 3), Nonce: 0xfeed + uint64(serial)}
}

func commandFor(kind message.CommandKind, session message.Session, serial int) message.Command {
	return message.Command{Kind: kind, Session: session, Attempt: attempt(serial), IssuedAt: databaseNow()}
}

func trigger(session message.Session, serial int) message.Command {
	command := commandFor(message.Trigger, session, serial)
	command.Work = &message.Work{
		Job: "billing.daily", Handler: "bill", ScheduledAt: time.Date(2026, 1, 1, 18, 0, 0, 0, time.UTC),
		Zone: "Asia/Shanghai", ZoneOffset: 8 * 3600, Key: "billing.daily@slot", Number: 2, Token: 7,
	}
	return command
}
