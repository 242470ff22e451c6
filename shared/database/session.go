package database

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// SetOnConnect has each new connection take some settings, after those that it was given before.
// They are set by a statement, since a pooler refuses or drops the parameters of a start-up message.
func SetOnConnect(cfg *pgconn.Config, settings map[string]string) {
	var calls []string
	var values [][]byte
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		delete(cfg.RuntimeParams, name)
		values = append(values, []byte(name), []byte(settings[name]))
		calls = append(calls, fmt.Sprintf("set_config($%d, $%d, false)", len(values)-1, len(values)))
	}
	runOnConnect(cfg, "SELECT "+strings.Join(calls, ", "), values)
}

// commitDurably has each new connection wait for its commits to reach the disk, whatever the server's
// default. A stricter setting is kept. Either is fixed for the session, so a later reload cannot weaken it.
func commitDurably(cfg *pgconn.Config) {
	runOnConnect(cfg,
		`SELECT set_config('synchronous_commit', coalesce(nullif(current_setting('synchronous_commit'), 'off'), 'on'), false)`, nil)
}

func runOnConnect(cfg *pgconn.Config, statement string, values [][]byte) {
	earlier, timeout := cfg.AfterConnect, cfg.ConnectTimeout
	cfg.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		if earlier != nil {
			if err := earlier(ctx, conn); err != nil {
				return err
			}
		}
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		return conn.ExecParams(ctx, statement, values, nil, nil, nil).Read().Err
	}
}
