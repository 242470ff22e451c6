package testserver

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

var pgbouncerInstallation = installation{name: "pgbouncer", program: "pgbouncer", patterns: []string{"/usr/sbin"}}

// PgBouncerURL returns the URL of a database by way of a PgBouncer that this test has to itself.
// Each setting is "name=value". The others have their defaults, which include session mode.
func PgBouncerURL(t testing.TB, databaseURL string, settings ...string) string {
	t.Helper()
	program := filepath.Join(pgbouncerInstallation.require(t), "pgbouncer")
	address, err := url.Parse(databaseURL)
	if err != nil {
		t.Fatal(err)
	}
	listen, err := ports.take()
	if err != nil {
		t.Fatal(err)
	}
	startPrivate(t, func() (*sandbox, error) {
		box, err := newSandbox("pgbouncer", syscall.SIGKILL)
		if err != nil {
			return nil, err
		}
		if err := startPgBouncer(box, program, address, listen, settings); err != nil {
			return nil, errors.Join(err, box.destroy())
		}
		return box, nil
	})
	address.Host = listen
	return address.String()
}

func startPgBouncer(box *sandbox, program string, server *url.URL, listen string, settings []string) error {
	host, port, err := net.SplitHostPort(listen)
	if err != nil {
		return err
	}
	password, _ := server.User.Password()
	config := fmt.Sprintf("[databases]\n* = host=%s port=%s\n"+
		"[pgbouncer]\nlisten_addr=%s\nlisten_port=%s\nunix_socket_dir=\nauth_file=users\n%s\n",
		server.Hostname(), server.Port(), host, port, strings.Join(settings, "\n"))
	users := fmt.Sprintf("%q %q\n", server.User.Username(), password)
	if err := errors.Join(box.writeFile("pgbouncer.ini", config), box.writeFile("users", users)); err != nil {
		return err
	}
	return box.start(func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", listen)
		if err != nil {
			return err
		}
		return conn.Close()
	}, program, "pgbouncer.ini")
}
