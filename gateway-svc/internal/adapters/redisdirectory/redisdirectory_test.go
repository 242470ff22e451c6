package redisdirectory_test

import (
	"context"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/hotaru/hotaru/gateway-svc/internal/adapters/directorytest"
	"github.com/hotaru/hotaru/gateway-svc/internal/adapters/redisdirectory"
	"github.com/hotaru/hotaru/gateway-svc/internal/app"
	"github.com/hotaru/hotaru/shared/domain/gateway/roster"
	"github.com/hotaru/hotaru/shared/testserver"
)

// key is where directorytest.Shard is stored under the default prefix.
const key = "hotaru:{shard:3}"

var (
	at           = directorytest.At
	want         = directorytest.Want
	wantNewToken = directorytest.WantNewToken
)

func TestMain(m *testing.M) { testserver.Main(m) }

func open(t *testing.T, url string) *redisdirectory.Directory {
	t.Helper()
	d, err := redisdirectory.Open(url, slog.New(slog.NewTextHandler(t.Output(), nil)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.Close() })
	return d
}

// gateway has its own client, as a process would, and one session: its id and "1".
func gateway(t *testing.T, id, url string) *directorytest.Gateway {
	t.Helper()
	g := directorytest.NewGateway(id, open(t, url))
	g.List(id + "1")
	return g
}

// pair returns the holder of the shards and another gateway, which joined at(1) and at(2).
func pair(t *testing.T, url string) (a, b *directorytest.Gateway) {
	t.Helper()
	a, b = gateway(t, "a", url), gateway(t, "b", url)
	a.LeaseAll(t, at(1))
	b.LeaseNone(t, at(2))
	return a, b
}

// exchangeAndExpire makes a last beat, which has run out before any other can follow.
func exchangeAndExpire(t *testing.T, g *directorytest.Gateway, now time.Time) roster.LeasedShard {
	t.Helper()
	last := *g
	last.TTL = time.Microsecond
	return last.Exchange(t, now)[directorytest.Shard]
}

func exchange(t *testing.T, g *directorytest.Gateway, now time.Time, within time.Duration) ([]roster.LeasedShard, error) {
	ctx, cancel := context.WithTimeout(t.Context(), within)
	defer cancel()
	return g.Directory.Exchange(ctx, g.ID, g.Listings, now, g.TTL)
}

// awaitLease beats until the gateway holds every shard.
func awaitLease(t *testing.T, g *directorytest.Gateway, now time.Time) roster.LeasedShard {
	t.Helper()
	testserver.Eventually(t, time.Minute, func() error {
		held, err := exchange(t, g, now, 2*time.Second)
		if err == nil && len(held) != len(g.Listings) {
			return fmt.Errorf("%s holds %d shards", g.ID, len(held))
		}
		return err
	})
	return g.LeaseAll(t, now)
}

func TestConformance(t *testing.T) {
	directorytest.Run(t, func(t *testing.T) app.Directory { return open(t, testserver.RedisURL(t)) })
}
