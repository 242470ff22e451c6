// Package memdirectory is the directory of a gateway that has no peers.
package memdirectory

import (
	"context"
	"strconv"
	"time"

	"github.com/hotaru/hotaru/gateway-svc/internal/app"
	"github.com/hotaru/hotaru/shared/domain/gateway/roster"
	"github.com/hotaru/hotaru/shared/domain/ident"
)

// Directory implements app.Directory for one gateway, whose leases never run out.
// The zero value is ready.
type Directory struct {
	leases      [ident.GatewayShards]lease
	joined      bool
	disturbedAt time.Time
	commitToken string
}

type lease struct {
	held  bool
	token int64
}

// Exchange implements app.Directory.
func (d *Directory) Exchange(
	_ context.Context, _ string, listings []app.Listing, now time.Time, _ time.Duration,
) ([]roster.LeasedShard, error) {
	d.setJoined(true, now)
	leases := make([]roster.LeasedShard, len(listings))
	for i, listing := range listings {
		l := &d.leases[listing.Shard]
		if !l.held || l.token < listing.TokenFloor {
			l.held, l.token = true, max(l.token, listing.TokenFloor)+1
		}
		d.commitToken = max(d.commitToken, listing.CommitToken)
		leases[i] = roster.LeasedShard{
			Shard: listing.Shard, Token: l.token, DisturbedAt: d.disturbedAt, CommitToken: d.commitToken,
			Revision: strconv.FormatInt(listing.Version, 10), Entries: listing.Entries,
		}
	}
	return leases, nil
}

// Withdraw implements app.Directory.
func (d *Directory) Withdraw(_ context.Context, _ string, now time.Time) error {
	d.setJoined(false, now)
	for shard := range d.leases {
		d.leases[shard].held = false
	}
	return nil
}

func (d *Directory) setJoined(joined bool, now time.Time) {
	if joined != d.joined {
		d.disturbedAt = roster.NextDisturbedAt(d.disturbedAt, now)
	}
	d.joined = joined
}
