package directorytest

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hotaru/hotaru/gateway-svc/internal/app"
	"github.com/hotaru/hotaru/shared/domain/gateway/roster"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	// Shard is where a Gateway has its sessions.
	Shard = 3
	// FarFloor is beyond any clock, and beyond what a float64 holds exactly.
	FarFloor = 1<<62 + 1
)

// Gateway calls a directory as a gateway does, but when the test says.
type Gateway struct {
	ID        string
	Directory app.Directory
	Listings  []app.Listing
	TTL       time.Duration
}

// NewGateway returns a gateway without sessions, whose leases outlast the test.
func NewGateway(id string, directory app.Directory) *Gateway {
	g := &Gateway{ID: id, Directory: directory, Listings: make([]app.Listing, ident.GatewayShards), TTL: time.Hour}
	for shard := range g.Listings {
		g.Listings[shard].Shard = shard
	}
	return g
}

// At returns a time that no real clock shows.
func At(second int) time.Time { return time.Date(2001, 2, 3, 4, 5, second, 123456789, time.UTC) }

// List replaces the gateway's sessions.
func (g *Gateway) List(sessions ...string) {
	g.Listings[Shard].Version++
	g.Listings[Shard].Entries = entries(sessions)
}

// Exchange makes an exchange that must succeed, and returns the leased shards by number.
func (g *Gateway) Exchange(t *testing.T, now time.Time) map[int]roster.LeasedShard {
	t.Helper()
	leases, err := g.Directory.Exchange(t.Context(), g.ID, g.Listings, now, g.TTL)
	if err != nil {
		t.Fatal(err)
	}
	held := map[int]roster.LeasedShard{}
	for _, leased := range leases {
		held[leased.Shard] = leased
	}
	return held
}

// LeaseAll is an Exchange that must lease every shard. It returns the lease of Shard.
func (g *Gateway) LeaseAll(t *testing.T, now time.Time) roster.LeasedShard {
	t.Helper()
	held := g.Exchange(t, now)
	if len(held) != len(g.Listings) {
		t.Fatalf("%s holds %d shards, want all", g.ID, len(held))
	}
	return held[Shard]
}

// LeaseNone is an Exchange that must lease no shard.
func (g *Gateway) LeaseNone(t *testing.T, now time.Time) {
	t.Helper()
	if held := g.Exchange(t, now); len(held) > 0 {
		t.Fatalf("%s holds %d shards, want none", g.ID, len(held))
	}
}

// Withdraw makes a withdrawal that must succeed.
func (g *Gateway) Withdraw(t *testing.T, now time.Time) {
	t.Helper()
	if err := g.Directory.Withdraw(t.Context(), g.ID, now); err != nil {
		t.Fatal(err)
	}
}

// Want checks a leased shard's DisturbedAt, and its sessions, which must be given sorted.
func Want(t *testing.T, held roster.LeasedShard, disturbedAt time.Time, sessions ...string) {
	t.Helper()
	// Each disturbance at the same time or an earlier one adds a nanosecond.
	if after := held.DisturbedAt.Sub(disturbedAt); after < 0 || after >= time.Microsecond {
		t.Errorf("disturbed at %s, want %s", held.DisturbedAt, disturbedAt)
	}
	got := slices.SortedFunc(slices.Values(held.Entries), func(a, b roster.Entry) int {
		return strings.Compare(a.Instance.ID, b.Instance.ID)
	})
	if !reflect.DeepEqual(got, entries(sessions)) {
		t.Errorf("entries are %+v, want those of %v", got, sessions)
	}
}

// WantNewToken checks that the token rose.
func WantNewToken(t *testing.T, before, after roster.LeasedShard) {
	t.Helper()
	if after.Token <= before.Token {
		t.Errorf("token %d became %d, want a higher one", before.Token, after.Token)
	}
}

func entries(sessions []string) (list []roster.Entry) {
	for _, id := range sessions {
		list = append(list, roster.Entry{Executor: "账单", OpenedAt: At(0), Instance: message.Instance{
			ID: id, Process: "process-" + id, Native: true, Sessions: []message.Session{{Gateway: "gateway", ID: id}},
		}})
	}
	return list
}
