package database

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
)

// ErrReadOnly is returned by Open, and by a later attempt to connect, when the
// URL leads to no server that accepts writes.
var ErrReadOnly = errors.New("the server is read-only (a replica, or default_transaction_read_only is on); connect to the primary")

// serverID tells one run of a server from another. An address does not, since
// a proxy or a floating address leads to another server after a failover.
type serverID string

// identify returns the server's id, or ErrReadOnly.
func identify(ctx context.Context, conn *pgconn.PgConn) (serverID, error) {
	const query = `SELECT current_setting('transaction_read_only'), extract(epoch FROM pg_postmaster_start_time())`
	result := conn.ExecParams(ctx, query, nil, nil, nil, nil).Read()
	if result.Err != nil {
		return "", result.Err
	}
	if string(result.Rows[0][0]) == "on" {
		return "", ErrReadOnly
	}
	return serverID(result.Rows[0][1]), nil
}

// host is one host and port of a URL. It has an entry for each TLS setting that
// is to be tried, so two under sslmode=prefer.
type host []*pgconn.FallbackConfig

// hostsOf returns the hosts in the URL's order.
func hostsOf(cfg *pgconn.Config) []host {
	first := &pgconn.FallbackConfig{Host: cfg.Host, Port: cfg.Port, TLSConfig: cfg.TLSConfig}
	hosts := []host{{first}}
	for _, entry := range cfg.Fallbacks {
		last := &hosts[len(hosts)-1]
		if (*last)[0].Host == entry.Host && (*last)[0].Port == entry.Port {
			*last = append(*last, entry)
		} else {
			hosts = append(hosts, host{entry})
		}
	}
	return hosts
}

// restrict makes cfg lead to this host alone.
func (h host) restrict(cfg *pgconn.Config) {
	cfg.Host, cfg.Port, cfg.TLSConfig = h[0].Host, h[0].Port, h[0].TLSConfig
	cfg.Fallbacks = h[1:]
}

// addresses returns the host's IP addresses, or the folder of its Unix socket.
func (h host) addresses(ctx context.Context, cfg *pgconn.Config) ([]string, error) {
	if network, _ := pgconn.NetworkAddress(h[0].Host, h[0].Port); network == "unix" {
		return []string{h[0].Host}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, cfg.ConnectTimeout)
	defer cancel()
	return cfg.LookupFunc(ctx, h[0].Host)
}

// primary is a server that accepted writes, and its address.
type primary struct {
	id      serverID
	host    host
	address string
}

func (p *primary) String() string {
	return net.JoinHostPort(p.host[0].Host, fmt.Sprint(p.host[0].Port))
}

// route makes cfg lead to the primary's host, and try its address first. The
// host's name is still looked up, since the addresses of a load balancer change.
func (p *primary) route(cfg *pgconn.Config) {
	p.host.restrict(cfg)
	lookup := cfg.LookupFunc
	cfg.LookupFunc = func(ctx context.Context, name string) ([]string, error) {
		addresses, err := lookup(ctx, name)
		if at := slices.Index(addresses, p.address); at > 0 {
			addresses[0], addresses[at] = addresses[at], addresses[0]
		}
		return addresses, err
	}
}

// primaryConn is a connection, and the primary that it leads to.
type primaryConn struct {
	*primary
	conn *pgconn.PgConn
}

// close never waits for the server, which may hang.
func (c *primaryConn) close() { _ = c.conn.Conn().Close() }

// connectToPrimary connects to one address of a host, if the server there accepts writes.
func connectToPrimary(ctx context.Context, cfg *pgconn.Config, h host, address string) (*primaryConn, error) {
	found := &primary{host: h, address: address}
	cfg = cfg.Copy()
	h.restrict(cfg)
	cfg.LookupFunc = func(context.Context, string) ([]string, error) { return []string{address}, nil }
	cfg.ValidateConnect = func(ctx context.Context, conn *pgconn.PgConn) (err error) {
		found.id, err = identify(ctx, conn)
		return err
	}
	conn, err := pgconn.ConnectConfig(ctx, cfg)
	if err != nil {
		return nil, err
	}
	return &primaryConn{primary: found, conn: conn}, nil
}

// firstPrimary tries the URL's hosts in order, so that nodes agree even if two servers accept writes.
func firstPrimary(ctx context.Context, cfg *pgconn.Config) (*primaryConn, error) {
	var failures []error
	for _, h := range hostsOf(cfg) {
		addresses, err := h.addresses(ctx, cfg)
		failures = append(failures, err)
		for _, address := range addresses {
			found, err := connectToPrimary(ctx, cfg, h, address)
			if err == nil {
				return found, nil
			}
			failures = append(failures, err)
		}
	}
	return nil, errors.Join(failures...)
}
