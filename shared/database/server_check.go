package database

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// oldestPostgres is the first to have MATERIALIZED and plan_cache_mode, which the scheduler's commit needs.
const oldestPostgres = 12

// ErrTransactionPooling is returned by Open behind a pooler that shares a server's connection between clients.
var ErrTransactionPooling = errors.New("the URL leads to a pooler in transaction mode, where a connection keeps " +
	"neither its schema, its locks nor LISTEN; use session mode (in PgBouncer, pool_mode = session), or connect directly")

// serverFacts is what decides whether a server is fit for use.
type serverFacts struct {
	majorVersion int
	encoding     string
	fsync        bool
	backend      uint32
}

func (f serverFacts) check() error {
	if f.majorVersion < oldestPostgres {
		return fmt.Errorf("the server is PostgreSQL %d, and Hotaru needs %d or later", f.majorVersion, oldestPostgres)
	}
	if f.encoding != "UTF8" {
		return fmt.Errorf("the database's encoding is %s, which cannot hold all text; "+
			"create it with ENCODING 'UTF8' TEMPLATE template0", f.encoding)
	}
	return nil
}

// checkServer refuses a server that is not fit for use. It changes nothing, not even a setting
// of its session, which behind a pooler in transaction mode would reach other clients.
func checkServer(ctx context.Context, cfg *pgxpool.Config, log *slog.Logger) error {
	conn, err := connectUnprepared(ctx, cfg)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	var facts serverFacts
	err = conn.QueryRow(ctx, `
		SELECT current_setting('server_version_num')::int / 10000, current_setting('server_encoding'),
			current_setting('fsync')::boolean, pg_backend_pid()`).
		Scan(&facts.majorVersion, &facts.encoding, &facts.fsync, &facts.backend)
	if err != nil {
		return fmt.Errorf("read the server's settings: %w", err)
	}
	if err := facts.check(); err != nil {
		return err
	}
	if !facts.fsync {
		log.Warn("PostgreSQL has fsync off, so a power cut can lose commits and run slots twice")
	}
	// A pooler makes up the process id that it greets its client with.
	if facts.backend == conn.PgConn().PID() {
		return nil
	}
	return checkOwnSession(ctx, cfg, conn, facts.backend)
}

// checkOwnSession fails unless conn keeps its backend, and nobody else gets it. In transaction mode, either
// the other connection is given that backend while it is idle, or conn is given another sooner or later.
func checkOwnSession(ctx context.Context, cfg *pgxpool.Config, conn *pgx.Conn, backend uint32) error {
	const rounds = 5
	other, err := connectUnprepared(ctx, cfg)
	if err != nil {
		return err
	}
	defer other.Close(ctx)
	expect := func(on *pgx.Conn, same bool) error {
		var found uint32
		if err := on.QueryRow(ctx, `SELECT pg_backend_pid()`).Scan(&found); err != nil {
			return err
		}
		if (found == backend) != same {
			return ErrTransactionPooling
		}
		return nil
	}
	for range rounds {
		err := pgx.BeginFunc(ctx, other, func(pgx.Tx) error {
			if err := expect(other, false); err != nil {
				return err
			}
			return expect(conn, true)
		})
		if err == nil {
			err = expect(conn, true)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// connectUnprepared returns a connection that prepares no statement, so it works behind any pooler.
func connectUnprepared(ctx context.Context, cfg *pgxpool.Config) (*pgx.Conn, error) {
	connConfig := cfg.ConnConfig.Copy()
	connConfig.DefaultQueryExecMode = pgx.QueryExecModeExec
	if err := cfg.BeforeConnect(ctx, connConfig); err != nil {
		return nil, err
	}
	return pgx.ConnectConfig(ctx, connConfig)
}
