package simulation_test

import (
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/domain/gateway/roster"
	"github.com/hotaru/hotaru/shared/domain/ident"
)

// directory is one gateway shard in Redis, kept as the script exchange.lua keeps it.
type directory struct {
	downUntil time.Duration
	holder    *gateway
	token     int64
	disturbed time.Time
	listings  []listing
}

type listing struct {
	of      *gateway
	at      time.Duration
	version string
	entries []roster.Entry
}

func (d *directory) flush() { *d = directory{downUntil: d.downUntil} }

// exchange lists a gateway's sessions, and returns the shard if the gateway holds it.
func (d *directory) exchange(own listing, now time.Time) (held roster.LeasedShard, holds bool) {
	dead := func(l listing) bool { return own.at-l.at >= roster.LeaseTTL }
	alive := func(g *gateway) bool {
		return slices.ContainsFunc(d.listings, func(l listing) bool { return l.of == g && !dead(l) })
	}
	leased := alive(d.holder)
	if !alive(own.of) {
		d.disturbed = roster.NextDisturbedAt(d.disturbed, now)
	}
	if at := slices.IndexFunc(d.listings, func(l listing) bool { return l.of == own.of }); at >= 0 {
		d.listings[at] = own
	} else {
		d.listings = append(d.listings, own)
	}
	if leased && d.holder != own.of {
		return held, false
	}
	if !leased || d.token < own.of.highestToken {
		d.holder, d.token = own.of, max(d.token, own.of.highestToken, own.at.Microseconds())+1
	}
	if slices.ContainsFunc(d.listings, dead) {
		d.listings, d.disturbed = slices.DeleteFunc(d.listings, dead), roster.NextDisturbedAt(d.disturbed, now)
	}
	held = roster.LeasedShard{Shard: ident.GatewayShard(executorName), Token: d.token, DisturbedAt: d.disturbed}
	for _, l := range d.listings {
		held.Revision, held.Entries = held.Revision+l.version, append(held.Entries, l.entries...)
	}
	return held, true
}
