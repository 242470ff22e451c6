package database

import (
	"context"
	"errors"
	"net"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

var errFormerPrimary = errors.New("the server is no longer the primary")

// router sends new connections to the primary, and breaks those to a former one.
// It works on sockets, below pgx, so it needs to know no pool. It also ends the
// waits that no context does: pgx keeps a failed connection's place in its pool
// for 15 s, while it asks the server to cancel the query.
type router struct {
	mu      sync.Mutex
	primary *primary
	sockets map[*socket]struct{}
}

// route records which server one connection was sent to, and which it reached.
type route struct {
	// to was the primary at that time.
	to *primary
	// reached is the server that answered, or empty until one has. The router's lock guards it.
	reached serverID
}

// socket is a connection's own socket, or that of its request to cancel a query.
type socket struct {
	net.Conn
	route *route
	// abort ends the dial, or closes the socket. It may be called at any time.
	abort  func()
	router *router
}

func newRouter(first *primary) *router {
	return &router{primary: first, sockets: map[*socket]struct{}{}}
}

// beforeConnect adjusts the configuration of one connection that is about to be made.
func (r *router) beforeConnect(_ context.Context, cfg *pgx.ConnConfig) error {
	r.mu.Lock()
	rt := &route{to: r.primary}
	r.mu.Unlock()

	rt.to.route(&cfg.Config)
	dial := cfg.DialFunc
	cfg.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		return r.open(ctx, rt, func(ctx context.Context) (net.Conn, error) { return dial(ctx, network, address) })
	}
	cfg.ValidateConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		id, err := identify(ctx, conn)
		r.mu.Lock()
		defer r.mu.Unlock()
		rt.reached = id
		return err
	}
	return nil
}

// open dials a socket, and keeps track of it until it is closed.
func (r *router) open(ctx context.Context, rt *route, dial func(context.Context) (net.Conn, error)) (net.Conn, error) {
	aborted, abort := context.WithCancel(context.Background())
	s := &socket{route: rt, abort: abort, router: r}
	if err := r.add(s); err != nil {
		abort()
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(aborted, cancel)
	conn, err := dial(ctx)
	if err != nil {
		r.remove(s)
		return nil, err
	}
	s.Conn = conn
	context.AfterFunc(aborted, func() { _ = conn.Close() })
	return s, nil
}

// Close implements net.Conn.
func (s *socket) Close() error {
	defer s.router.remove(s)
	return s.Conn.Close()
}

func (r *router) add(s *socket) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.isStale(s.route) {
		return errFormerPrimary
	}
	r.sockets[s] = struct{}{}
	return nil
}

func (r *router) remove(s *socket) {
	s.abort()
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.sockets, s)
}

// isStale reports whether a connection leads to a former primary. One that reached the new primary before the
// router knew of it, as after a restart, is not stale.
func (r *router) isStale(rt *route) bool {
	return rt.to.id != r.primary.id && rt.reached != r.primary.id
}

// switchTo makes next the primary. Calls that wait for another server fail at once.
func (r *router) switchTo(next *primary) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.primary = next
	for s := range r.sockets {
		if r.isStale(s.route) {
			s.abort()
		}
	}
}
