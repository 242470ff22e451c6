package roster

import (
	"time"

	"github.com/hotaru/hotaru/shared/domain/clocksync"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/message"
)

// ExchangeInterval is how often a gateway lists its sessions. It bounds how late a shard's holder learns of another gateway's.
const ExchangeInterval = 200 * time.Millisecond

// LeasedShard is a gateway shard that this gateway leases, with the sessions of all gateways in it.
type LeasedShard struct {
	Shard int
	Token int64
	// DisturbedAt is the time of the latest disturbance: a gateway joined, left or expired.
	DisturbedAt time.Time
	// Revision changes with Entries, which are those of every live gateway.
	Revision string
	Entries  []Entry
	// CommitToken is the greatest that a gateway has listed.
	CommitToken string
}

// NextDisturbedAt returns DisturbedAt after a disturbance. It always rises, so that one shows even if the clock was set back.
func NextDisturbedAt(before, at time.Time) time.Time {
	if at.After(before) {
		return at.UTC()
	}
	return before.Add(1)
}

// Publisher decides which rosters one gateway publishes.
type Publisher struct {
	Holder   string
	sequence int64
	last     [ident.GatewayShards]published
}

type published struct {
	revision    string
	disturbedAt time.Time
	roster      message.Roster
}

// Next returns the roster to publish for a leased shard, or nil if the last one is still current. now must be from
// before the shard was read, so that no roster claims to be newer than its sessions.
func (p *Publisher) Next(held LeasedShard, now time.Time) *message.Roster {
	last := &p.last[held.Shard]
	completeFrom := last.roster.CompleteFrom
	// The window runs from when the holder learns of a disturbance, since the clock may have jumped
	// since it was noted. A jump within the window would shorten or lengthen it, and so restarts it.
	jumped := now.Sub(last.roster.At).Abs() > clocksync.Tolerance && (last.roster.At.Before(completeFrom) || now.Before(completeFrom))
	if jumped || held.Token != last.roster.Token || !held.DisturbedAt.Equal(last.disturbedAt) {
		completeFrom, last.disturbedAt = now.Add(message.ReconnectWindow), held.DisturbedAt
	}
	if held.Token != last.roster.Token || held.Revision != last.revision {
		last.roster.Executors, last.roster.Closed = Merge(held.Entries), Closed(held.Entries)
	} else if completeFrom.Equal(last.roster.CompleteFrom) && now.Sub(last.roster.At).Abs() < message.RosterInterval-ExchangeInterval {
		return nil
	}
	p.sequence++
	last.revision, last.roster = held.Revision, message.Roster{
		Shard: held.Shard, Holder: p.Holder, Token: held.Token, Sequence: p.sequence, At: now, CompleteFrom: completeFrom,
		Executors: last.roster.Executors, Closed: last.roster.Closed, CommitToken: held.CommitToken,
	}
	return new(last.roster)
}
