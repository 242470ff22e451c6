//go:build unix

package testserver

import (
	"context"
	"errors"
	"net/url"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
)

// StartReplica starts a streaming replica of the server, and makes it synchronous:
// from then on the server finishes no commit that the replica does not have.
func (p *Postgres) StartReplica(t testing.TB) *Postgres {
	t.Helper()
	replica := startPrivate(t, p.newReplica)
	for _, statement := range []string{`ALTER SYSTEM SET synchronous_standby_names = '*'`, `SELECT pg_reload_conf()`} {
		if err := p.exec(statement); err != nil {
			t.Fatal(err)
		}
	}
	Eventually(t, startTimeout, func() error {
		return p.exec(`DO $$ BEGIN ASSERT EXISTS (SELECT FROM pg_stat_replication WHERE sync_state = 'sync'); END $$`)
	})
	return replica
}

func (p *Postgres) newReplica() (*Postgres, error) {
	addr, err := ports.take()
	if err != nil {
		return nil, err
	}
	box, err := newSandbox("postgres", p.quit)
	if err != nil {
		return nil, err
	}
	replica := &Postgres{sandbox: box, programs: p.programs, addr: addr, password: p.password, settings: p.settings}
	err = replica.run(filepath.Join(p.programs, "pg_basebackup"),
		"--pgdata=data", "--no-sync", "--checkpoint=fast", "--write-recovery-conf", "--dbname="+p.url("postgres"))
	if err == nil {
		err = replica.serve()
	}
	if err != nil {
		return nil, errors.Join(err, replica.destroy())
	}
	return replica, nil
}

// Addr returns the server's host and port.
func (p *Postgres) Addr() string { return p.addr }

// WithHosts returns a database's URL with other hosts, which have commas between them.
func WithHosts(t testing.TB, databaseURL, hosts string) string {
	t.Helper()
	u, err := url.Parse(databaseURL)
	if err != nil {
		t.Fatal(err)
	}
	u.Host = hosts
	return u.String()
}

// Promote makes a replica a primary, and returns once it accepts writes.
func (p *Postgres) Promote(t testing.TB) {
	t.Helper()
	if err := p.exec(`SELECT pg_promote()`); err != nil {
		t.Fatal(err)
	}
}

// Freeze stops the server's processes with their connections open, as a hung host
// would. The kernel still accepts new connections. They wake at thaw, or when the test ends.
func (p *Postgres) Freeze(t testing.TB) (thaw func()) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), p.url("postgres"))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(context.Background())

	var frozen []int
	freeze := func(pids ...int) {
		for _, pid := range pids {
			// A process that has just ended needs no freezing.
			if syscall.Kill(pid, syscall.SIGSTOP) == nil {
				frozen = append(frozen, pid)
			}
		}
	}
	thaw = func() {
		for _, pid := range frozen {
			_ = syscall.Kill(pid, syscall.SIGCONT)
		}
		frozen = nil
	}
	t.Cleanup(thaw)

	// The parent goes first, so that it starts no process that the list lacks.
	freeze(p.running.cmd.Process.Pid)
	rows, _ := conn.Query(t.Context(), `SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()`) // CollectRows has the error.
	children, err := pgx.CollectRows(rows, pgx.RowTo[int])
	if err != nil {
		t.Fatal(err)
	}
	freeze(children...)
	return thaw
}
