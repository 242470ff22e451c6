//go:build unix

package database_test

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hotaru/hotaru/shared/database"
	"github.com/hotaru/hotaru/shared/testserver"
)

// patience is far longer than a failover takes. Without one, these tests would wait for ever.
const patience = time.Minute

// replicated is a primary with a synchronous replica, and a database on both.
type replicated struct {
	primary, replica *testserver.Postgres
	url              string
}

func startReplicated(t *testing.T) replicated {
	t.Helper()
	primary := testserver.StartPostgres(t, "fsync=off")
	return replicated{primary: primary, url: primary.NewDatabase(t), replica: primary.StartReplica(t)}
}

func (r replicated) open(t *testing.T, hosts string) *database.DB {
	t.Helper()
	return open(t, database.Config{URL: testserver.WithHosts(t, r.url, hosts)}, "billing", createBills)
}

func (r replicated) bothHosts() string { return r.primary.Addr() + "," + r.replica.Addr() }

// inBackground runs work with no deadline, and returns a function that waits for its error.
func inBackground(t *testing.T, work func(context.Context) error) (wait func() error) {
	ended := make(chan error, 1)
	go func() { ended <- work(t.Context()) }()
	return func() error {
		t.Helper()
		select {
		case err := <-ended:
			return err
		case <-time.After(patience):
			t.Fatal("a call is still waiting for the server")
			return nil
		}
	}
}

func statement(pool *pgxpool.Pool, sql string) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := pool.Exec(ctx, sql)
		return err
	}
}

// listenInBackground returns once db listens.
func listenInBackground(t *testing.T, db *database.DB, notify func(string)) (wait func() error) {
	t.Helper()
	listening := make(chan struct{})
	wait = inBackground(t, func(ctx context.Context) error {
		return db.Listen(ctx, "news", func() { close(listening) }, notify)
	})
	select {
	case <-listening:
	case <-time.After(patience):
		t.Fatalf("it does not listen: %v", wait())
	}
	return wait
}

func awaitServer(t *testing.T, pool *pgxpool.Pool, want *testserver.Postgres) {
	t.Helper()
	testserver.Eventually(t, patience, func() error {
		var addr string
		err := pool.QueryRow(t.Context(), `SELECT host(inet_server_addr()) || ':' || inet_server_port()`).Scan(&addr)
		if err == nil && addr != want.Addr() {
			return errors.New("the pool leads to " + addr)
		}
		return err
	})
}

func TestEveryPoolLeavesAHungPrimaryAndDoesNotGoBack(t *testing.T) {
	t.Parallel()
	servers := startReplicated(t)
	db := servers.open(t, servers.bothHosts())
	copied, err := pgxpool.NewWithConfig(t.Context(), db.Pool.Config())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(copied.Close)
	pools := []*pgxpool.Pool{db.Pool, copied}
	waits := []func() error{listenInBackground(t, db, func(string) {})}
	for _, pool := range pools {
		waits = append(waits, inBackground(t, statement(pool, `SELECT pg_sleep(600)`)))
	}
	awaitSleepers(t, db, len(pools))

	thaw := servers.primary.Freeze(t)
	servers.replica.Promote(t)
	for _, wait := range waits {
		if wait() == nil {
			t.Error("a call to the hung server succeeded")
		}
	}
	for _, pool := range pools {
		awaitServer(t, pool, servers.replica)
	}

	// The former primary wakes and accepts writes, and the new one is slow for a while.
	thaw()
	survivor := inBackground(t, statement(db.Pool, `SELECT pg_sleep(1)`))
	awaitSleepers(t, db, 1)
	stall(t, servers.replica)
	if err := survivor(); err != nil {
		t.Errorf("a call to the new primary: %v", err)
	}
	copied.Reset()
	awaitServer(t, copied, servers.replica)
}

func awaitSleepers(t *testing.T, db *database.DB, want int) {
	t.Helper()
	testserver.Eventually(t, patience, func() error {
		const query = `SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep' HAVING count(*) = $1`
		return db.Pool.QueryRow(t.Context(), query, want).Scan()
	})
}

// stall freezes a server for long enough that it is suspected, and others are tried.
func stall(t *testing.T, server *testserver.Postgres) {
	t.Helper()
	thaw := server.Freeze(t)
	<-time.After(4 * time.Second)
	thaw()
}

func TestASlowPrimaryKeepsItsConnections(t *testing.T) {
	t.Parallel()
	servers := startReplicated(t)
	db := servers.open(t, servers.bothHosts())
	tx, err := db.Write.BeginTx(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	longQuery := inBackground(t, statement(db.Pool, `SELECT pg_sleep(5)`))
	awaitSleepers(t, db, 1)

	stall(t, servers.primary)

	if err := errors.Join(longQuery(), tx.Commit()); err != nil {
		t.Error(err)
	}
}

func TestAPrimaryWhoseCommitsHangIsLeft(t *testing.T) {
	t.Parallel()
	servers := startReplicated(t)
	db := servers.open(t, servers.bothHosts())

	// The primary still answers, but has lost the replica that it needs for a commit.
	servers.replica.Promote(t)
	if inBackground(t, statement(db.Pool, insertBill))() == nil {
		t.Error("a commit succeeded without the replica")
	}
	awaitServer(t, db.Pool, servers.replica)
	exec(t, db.Write, insertBill)
}

func TestAFailoverBehindOneAddressIsFollowed(t *testing.T) {
	t.Parallel()
	servers := startReplicated(t)
	front := startProxy(t, servers.primary.Addr())
	db := servers.open(t, front.addr)
	query := inBackground(t, statement(db.Pool, `SELECT pg_sleep(600)`))
	awaitSleepers(t, db, 1)

	servers.primary.Freeze(t)
	servers.replica.Promote(t)
	front.redirect(servers.replica.Addr())

	if query() == nil {
		t.Error("a call to the hung server succeeded")
	}
	awaitServer(t, db.Pool, servers.replica)
}

func TestListenReturnsOnlyWhenItsConnectionStopsAnswering(t *testing.T) {
	t.Parallel()
	direct := testserver.PostgresURL(t)
	addr := parseURL(t, direct).Host
	front := startProxy(t, addr)
	db := open(t, database.Config{URL: testserver.WithHosts(t, direct, front.addr)}, "billing", createBills)
	payloads := make(chan string, 1)
	ended := listenInBackground(t, db, func(payload string) { payloads <- payload })

	// The notification comes after a quiet time in which the connection is checked.
	exec(t, db.Write, `SELECT pg_sleep(2.5), pg_notify('news', 'first')`)
	select {
	case <-payloads:
	case <-time.After(patience):
		t.Fatalf("no notification has come: %v", ended())
	}

	front.redirect(addr)
	if err := ended(); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("Listen: %v; want a timeout", err)
	}
}

// proxy is one address in front of a server, like a load balancer's.
type proxy struct {
	addr string

	mu      sync.Mutex
	target  string
	clients []net.Conn
	servers []net.Conn
}

func startProxy(t *testing.T, target string) *proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := &proxy{addr: listener.Addr().String(), target: target}
	// This runs before the clean-ups, which would wait for silent connections.
	context.AfterFunc(t.Context(), func() {
		_ = listener.Close()
		p.mu.Lock()
		defer p.mu.Unlock()
		for _, conn := range append(p.clients, p.servers...) {
			_ = conn.Close()
		}
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.forward(client)
		}
	}()
	return p
}

func (p *proxy) forward(client net.Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	server, err := net.Dial("tcp", p.target)
	if err != nil {
		_ = client.Close()
		return
	}
	p.clients, p.servers = append(p.clients, client), append(p.servers, server)
	go func() { _, _ = io.Copy(server, client) }()
	go func() { _, _ = io.Copy(client, server) }()
}

// redirect sends new connections to target. Those that are open stay open, and hear nothing more.
func (p *proxy) redirect(target string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.target = target
	for _, server := range p.servers {
		_ = server.Close()
	}
}
