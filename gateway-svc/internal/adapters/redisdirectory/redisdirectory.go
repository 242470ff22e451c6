// Package redisdirectory is the directory of gateways that share a Redis. Each gateway shard is one hash, which
// only Lua scripts change. Redis may lose any of it: the gateways write it again at their next exchange.
package redisdirectory

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/hotaru/hotaru/gateway-svc/internal/app"
	"github.com/hotaru/hotaru/shared/domain/gateway/roster"
	"github.com/hotaru/hotaru/shared/domain/ident"
)

// go-redis has one logger for the process. At every exchange it would log the errors that it also returns.
var silenceClient = sync.OnceFunc(logging.Disable)

// Directory implements app.Directory.
type Directory struct {
	client redis.UniversalClient
	log    *slog.Logger

	mu     sync.Mutex
	shards [ident.GatewayShards]shard
}

// Open returns the directory at url, whose forms are in docs/guides/redis.md. It does not
// connect, so Redis need not be up. No error shows the password.
func Open(url string, log *slog.Logger) (*Directory, error) {
	silenceClient()
	connect, prefix, err := parseURL(url)
	if err != nil {
		return nil, fmt.Errorf("read the Redis URL: %w", err)
	}
	d := &Directory{client: connect(), log: log}
	for i := range d.shards {
		d.shards[i].key = fmt.Sprintf("%s:{shard:%d}", prefix, i)
	}
	return d, nil
}

// Close closes the connections. It does not withdraw the gateway.
func (d *Directory) Close() error { return d.client.Close() }

// Exchange implements app.Directory. Results with the same Revision share their Entries, which the caller must not change.
func (d *Directory) Exchange(
	ctx context.Context, gateway string, listings []app.Listing, now time.Time, ttl time.Duration,
) ([]roster.LeasedShard, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	var (
		leases []roster.LeasedShard
		failed failures
	)
	// The second round is for the shards where Redis lacked the script or the entries.
	for round := 1; len(listings) > 0; round++ {
		calls := make([]call, len(listings))
		for i, listing := range listings {
			var err error
			calls[i], err = d.shards[listing.Shard].request(ctx, gateway, listing, now, ttl)
			if err != nil {
				return leases, fmt.Errorf("encode the sessions of shard %d: %w", listing.Shard, err)
			}
		}
		d.run(ctx, calls)

		var again []app.Listing
		for i, listing := range listings {
			leased, err := d.shards[listing.Shard].applyReply(calls[i], listing, now, d.log)
			switch {
			case round == 1 && needsFullCall(err):
				again = append(again, listing)
			case err != nil:
				failed = append(failed, err)
			case leased != nil:
				leases = append(leases, *leased)
			}
		}
		listings = again
	}
	return leases, failed.summary("exchange with Redis")
}

// Withdraw implements app.Directory.
func (d *Directory) Withdraw(ctx context.Context, gateway string, now time.Time) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	calls := make([]call, len(d.shards))
	for i := range d.shards {
		d.shards[i].listed = false
		calls[i] = newCall(ctx, "eval", withdrawScript, d.shards[i].key, gateway, now.UnixNano())
	}
	d.run(ctx, calls)
	var failed failures
	for _, c := range calls {
		if err := c.Err(); err != nil {
			failed = append(failed, err)
		}
	}
	return failed.summary("withdraw from Redis")
}

// failures has an error for each shard that failed. They mostly have one cause.
type failures []error

func (f failures) summary(action string) error {
	if len(f) == 0 {
		return nil
	}
	return fmt.Errorf("%s, on %d of %d shards: %w", action, len(f), ident.GatewayShards, f[0])
}
