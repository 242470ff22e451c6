package testserver

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/go-sql-driver/mysql"
)

var mariaDBInstallation = installation{name: "mariadb", program: "mariadbd", patterns: []string{"/usr/sbin"}}

var sharedMariaDB shared[*mariaDB]

type mariaDB struct {
	*sandbox
	addr, password string
	databases      atomic.Int64 // how many were created, to name the next
}

// MariaDB is a database, and a user who may only read it.
type MariaDB struct {
	Addr, Name     string
	User, Password string
}

// NewMariaDB returns a database in which the statements have been run. The whole test binary
// shares the server. The password has characters that a URL gives a meaning to. It needs Main.
func NewMariaDB(t testing.TB, statements string) MariaDB {
	t.Helper()
	programs := mariaDBInstallation.require(t)
	m := sharedMariaDB.get(t, func() (*mariaDB, error) { return startMariaDB(programs) })
	name := fmt.Sprintf("test%d", m.databases.Add(1))
	db := MariaDB{Addr: m.addr, Name: name, User: name + "reader", Password: "p@s/#?:" + rand.Text()}
	err := m.exec(t.Context(), fmt.Sprintf(
		"CREATE DATABASE %[1]s CHARACTER SET utf8mb4; CREATE USER %[2]s IDENTIFIED BY '%[3]s'; "+
			"GRANT SELECT ON %[1]s.* TO %[2]s; USE %[1]s; %[4]s",
		db.Name, db.User, db.Password, statements))
	if err != nil {
		t.Fatalf("create database %s: %v", name, err)
	}
	return db
}

func startMariaDB(programs string) (*mariaDB, error) {
	addr, err := ports.take()
	if err != nil {
		return nil, err
	}
	box, err := newSandbox("mariadb", syscall.SIGKILL)
	if err != nil {
		return nil, err
	}
	m := &mariaDB{sandbox: box, addr: addr, password: rand.Text()}
	if err := m.serve(programs); err != nil {
		return nil, errors.Join(err, m.destroy())
	}
	return m, nil
}

func (m *mariaDB) serve(programs string) error {
	host, port, err := net.SplitHostPort(m.addr)
	if err != nil {
		return err
	}
	base := filepath.Dir(programs)
	installer := filepath.Join(base, "bin", "mariadb-install-db")
	if _, err := os.Stat(installer); err != nil {
		installer = filepath.Join(base, "scripts", "mariadb-install-db")
	}
	// Small and not durable, for speed.
	settings := []string{
		"--no-defaults", "--basedir=" + base, "--datadir=" + filepath.Join(m.dir, "data"), "--tmpdir=" + m.dir, "--skip-name-resolve",
		"--innodb-log-file-size=8M", "--innodb-buffer-pool-size=16M", "--innodb-flush-log-at-trx-commit=0", "--debug-no-sync",
	}
	if err := m.run(installer, append(settings, "--skip-test-db")...); err != nil {
		return err
	}
	// The installer's own accounts are let in only through the socket.
	grant := fmt.Sprintf("GRANT ALL ON *.* TO hotaru IDENTIFIED BY '%s' WITH GRANT OPTION;\n", m.password)
	if err := m.writeFile("init.sql", grant); err != nil {
		return err
	}
	return m.start(func(ctx context.Context) error { return m.exec(ctx, "DO 1") }, filepath.Join(programs, "mariadbd"),
		append(settings, "--bind-address="+host, "--port="+port, "--socket=socket", "--init-file="+filepath.Join(m.dir, "init.sql"))...)
}

func (m *mariaDB) exec(ctx context.Context, statements string) error {
	config := mysql.NewConfig()
	config.Net, config.Addr, config.User, config.Passwd = "tcp", m.addr, "hotaru", m.password
	config.MultiStatements, config.Logger = true, &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	_, err = db.ExecContext(ctx, statements)
	return errors.Join(err, db.Close())
}
