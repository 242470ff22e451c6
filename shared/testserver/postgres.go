package testserver

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hotaru/hotaru/shared/database"
)

var postgresInstallation = installation{
	name:    "postgresql",
	program: "initdb",
	patterns: []string{
		"/usr/lib/postgresql/*/bin",
		"/opt/homebrew/opt/postgresql*/bin",
		"/usr/local/opt/postgresql*/bin",
	},
}

var sharedPostgres shared[*Postgres]

const (
	postgresUser     = "hotaru"
	statementTimeout = time.Minute
)

// Postgres is a PostgreSQL server. Stop and Start must not be called from
// several goroutines at once.
type Postgres struct {
	*sandbox
	programs  string
	addr      string
	password  string
	settings  []string
	databases atomic.Int64 // how many were created, to name the next
}

// Databases runs a test on each store, as the subtests "sqlite" and "postgres",
// each with an empty database. It needs Main.
func Databases(t *testing.T, run func(t *testing.T, cfg database.Config)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { run(t, database.Config{DataDir: t.TempDir()}) })
	t.Run("postgres", func(t *testing.T) { run(t, database.Config{URL: PostgresURL(t)}) })
}

// PostgresURL returns a superuser's URL for an empty database that is dropped
// when the test ends. The whole test binary shares the server, which gives up
// durability for speed. It needs Main.
func PostgresURL(t testing.TB) string {
	t.Helper()
	programs := postgresInstallation.require(t)
	p := sharedPostgres.get(t, func() (*Postgres, error) {
		// Any other method would cost the server thousands of hashes for every connection.
		return newPostgres(programs, "md5", []string{"fsync=off", "full_page_writes=off", "jit=off"})
	})
	name := p.createDatabase(t)
	t.Cleanup(func() {
		if err := p.exec("DROP DATABASE " + name + " WITH (FORCE)"); err != nil {
			t.Errorf("drop database %s: %v", name, err)
		}
	})
	return p.url(name)
}

// StartPostgres starts a server for this test alone, which may therefore stop
// it. Commits are durable unless settings, each "name=value", say otherwise.
func StartPostgres(t testing.TB, settings ...string) *Postgres {
	t.Helper()
	programs := postgresInstallation.require(t)
	return startPrivate(t, func() (*Postgres, error) { return newPostgres(programs, "password", settings) })
}

// PostgresTool returns the path of a program that comes with the server, such as pg_dump.
func PostgresTool(t testing.TB, name string) string {
	t.Helper()
	return filepath.Join(postgresInstallation.require(t), name)
}

// NewDatabase returns a superuser's URL for a new, empty database.
func (p *Postgres) NewDatabase(t testing.TB) string {
	t.Helper()
	return p.url(p.createDatabase(t))
}

// Stop ends the server as a crash would: connections break, and nothing more is
// written.
func (p *Postgres) Stop(t testing.TB) {
	t.Helper()
	if err := p.stop(); err != nil {
		t.Fatal(err)
	}
}

// Start brings a stopped server back, with the same address and data, and
// returns once it has recovered.
func (p *Postgres) Start(t testing.TB) {
	t.Helper()
	if err := p.serve(); err != nil {
		t.Fatal(err)
	}
}

func newPostgres(programs, auth string, settings []string) (*Postgres, error) {
	addr, err := ports.take()
	if err != nil {
		return nil, err
	}
	// SIGQUIT is PostgreSQL's immediate shutdown. Unlike SIGKILL, it ends the
	// backends too and frees the shared memory.
	box, err := newSandbox("postgres", syscall.SIGQUIT)
	if err != nil {
		return nil, err
	}
	p := &Postgres{sandbox: box, programs: programs, addr: addr, password: rand.Text(), settings: settings}
	err = p.initialize(auth)
	if err == nil {
		err = p.serve()
	}
	if err != nil {
		return nil, errors.Join(err, p.destroy())
	}
	return p, nil
}

// initialize sets a password because a superuser can run programs, and other
// users of this machine can reach the port.
func (p *Postgres) initialize(auth string) error {
	if err := p.writeFile("password", p.password); err != nil {
		return err
	}
	return p.run(filepath.Join(p.programs, "initdb"), "--pgdata=data", "--no-sync", "--encoding=UTF8", "--locale=C",
		"--username="+postgresUser, "--auth="+auth, "--pwfile=password")
}

func (p *Postgres) serve() error {
	host, port, err := net.SplitHostPort(p.addr)
	if err != nil {
		return err
	}
	args := []string{"-D", "data", "-h", host, "-p", port, "-c", "unix_socket_directories=", "-c", "max_connections=300"}
	for _, setting := range p.settings {
		args = append(args, "-c", setting)
	}
	return p.start(p.ping, filepath.Join(p.programs, "postgres"), args...)
}

func (p *Postgres) ping(ctx context.Context) error {
	conn, err := pgconn.Connect(ctx, p.url("postgres"))
	if err != nil {
		return err
	}
	return conn.Close(ctx)
}

func (p *Postgres) createDatabase(t testing.TB) (name string) {
	t.Helper()
	name = fmt.Sprintf("test_%d", p.databases.Add(1))
	if err := p.exec("CREATE DATABASE " + name); err != nil {
		t.Fatalf("create database %s: %v", name, err)
	}
	return name
}

// exec has its own context, since the test's has ended by the time of clean-up.
func (p *Postgres) exec(statement string) error {
	ctx, cancel := context.WithTimeout(context.Background(), statementTimeout)
	defer cancel()
	conn, err := pgconn.Connect(ctx, p.url("postgres"))
	if err != nil {
		return err
	}
	return errors.Join(conn.Exec(ctx, statement).Close(), conn.Close(ctx))
}

func (p *Postgres) url(name string) string {
	u := url.URL{
		Scheme:   "postgres",
		User:     url.UserPassword(postgresUser, p.password),
		Host:     p.addr,
		Path:     name,
		RawQuery: "sslmode=disable",
	}
	return u.String()
}
