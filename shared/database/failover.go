package database

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	probeInterval = 500 * time.Millisecond
	// suspectAfter is how long the primary may go without a good probe before another is looked for.
	suspectAfter = 2 * time.Second
	// searchInterval spaces the tries of each address. They overlap, since one may hang until connect_timeout.
	searchInterval = time.Second
)

// probeQuery also finds a server that answers reads while its commits wait for its disk or its replica.
const probeQuery = `
	SELECT current_setting('transaction_read_only'), EXISTS (
		SELECT FROM pg_stat_activity
		WHERE backend_type = 'client backend' AND query_start < now() - interval '1 s'
			AND (wait_event = 'SyncRep' OR wait_event ILIKE 'WAL%'))`

// errCommitsWait is the result of a probe whose connection is still good.
var errCommitsWait = errors.New("commits are waiting")

// failoverMonitor probes the primary on a connection of its own, and moves the
// router to another server when that has taken the primary's place.
//
// No delay tells a hung server from a busy one, so a delay only starts a search.
// Connections are broken only once a different server has been seen to accept writes.
type failoverMonitor struct {
	cfg    *pgconn.Config
	router *router
	log    *slog.Logger
	stop   context.CancelFunc
	// workers has the monitor's goroutine, and its probes and searches.
	workers sync.WaitGroup
	found   chan *primaryConn

	// The other fields belong to the monitor's goroutine.
	current *primaryConn
	// probing gives the result of the probe under way, and is nil if there is none.
	probing chan error
	// lost is set once current's connection has broken, or its server has turned read-only.
	lost bool
	// former is the primary before the current one. If it only hung, it may wake and accept writes again.
	former                serverID
	healthyAt, searchedAt time.Time
}

// startFailoverMonitor finds the primary, and follows it until the monitor is closed.
func startFailoverMonitor(ctx context.Context, cfg *pgconn.Config, log *slog.Logger) (*failoverMonitor, error) {
	first, err := firstPrimary(ctx, cfg)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	m := &failoverMonitor{
		cfg: cfg, router: newRouter(first.primary), log: log, stop: stop,
		found: make(chan *primaryConn), current: first, healthyAt: time.Now(),
	}
	m.workers.Go(func() { m.run(ctx) })
	return m, nil
}

func (m *failoverMonitor) close() {
	m.stop()
	m.workers.Wait()
}

func (m *failoverMonitor) run(ctx context.Context) {
	ticker := time.NewTicker(probeInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			m.current.close()
			return
		case <-ticker.C:
			m.startProbe()
			m.searchIfSuspect(ctx)
		case err := <-m.probing:
			m.noteProbe(err)
		case found := <-m.found:
			m.consider(found)
		}
	}
}

func (m *failoverMonitor) isSuspect() bool {
	return m.lost || time.Since(m.healthyAt) > suspectAfter
}

// isGone reports whether the primary has for some time refused connections or writes. One that is only silent has not.
func (m *failoverMonitor) isGone() bool {
	return m.lost && time.Since(m.healthyAt) > 3*suspectAfter
}

// startProbe sets no time limit: the probe lasts until the server answers or its connection is closed.
func (m *failoverMonitor) startProbe() {
	if m.lost || m.probing != nil {
		return
	}
	conn, result := m.current.conn, make(chan error, 1)
	m.probing = result
	m.workers.Go(func() { result <- probe(conn) })
}

func probe(conn *pgconn.PgConn) error {
	result := conn.ExecParams(context.Background(), probeQuery, nil, nil, nil, nil).Read()
	switch {
	case conn.IsClosed():
		return errors.Join(errors.New("the connection is closed"), result.Err)
	case result.Err != nil:
		return nil // A server that refuses the query, say for a missing privilege, has answered.
	case string(result.Rows[0][0]) == "on":
		return ErrReadOnly
	case string(result.Rows[0][1]) == "t":
		return errCommitsWait
	default:
		return nil
	}
}

func (m *failoverMonitor) noteProbe(err error) {
	m.probing = nil
	switch {
	case err == nil:
		m.healthyAt = time.Now()
	case !errors.Is(err, errCommitsWait):
		m.lost = true
	}
}

// searchIfSuspect tries every address of every host at once, so that one that hangs holds up no other.
func (m *failoverMonitor) searchIfSuspect(ctx context.Context) {
	if !m.isSuspect() || time.Since(m.searchedAt) < searchInterval {
		return
	}
	m.searchedAt = time.Now()
	for _, h := range hostsOf(m.cfg) {
		m.workers.Go(func() {
			addresses, _ := h.addresses(ctx, m.cfg) // The next search tries again.
			for _, address := range addresses {
				m.workers.Go(func() { m.try(ctx, h, address) })
			}
		})
	}
}

func (m *failoverMonitor) try(ctx context.Context, h host, address string) {
	found, err := connectToPrimary(ctx, m.cfg, h, address)
	if err != nil {
		return // Replicas refuse as a matter of course, and the pools' users log an outage.
	}
	select {
	case m.found <- found:
	case <-ctx.Done():
		found.close()
	}
}

// consider takes a server that a search has found to accept writes.
func (m *failoverMonitor) consider(found *primaryConn) {
	switch {
	case !m.isSuspect():
		found.close()
	case found.id == m.current.id:
		// The old connection alone may be dead. The server stays suspect until a probe is good.
		m.adopt(found)
	case found.id == m.former && !m.isGone():
		found.close()
	default:
		m.log.Warn("the database has restarted or failed over; moving to its new primary", "from", m.current.String(), "to", found.String())
		m.former = m.current.id
		m.healthyAt = time.Now()
		m.adopt(found)
	}
}

func (m *failoverMonitor) adopt(found *primaryConn) {
	m.current.close()
	m.current, m.probing, m.lost = found, nil, false
	m.router.switchTo(found.primary)
}
