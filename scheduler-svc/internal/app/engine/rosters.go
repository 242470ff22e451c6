package engine

import (
	"sync/atomic"
	"time"

	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/scheduling/liveness"
	"github.com/hotaru/hotaru/shared/message"
)

// RosterSet has the latest roster of each gateway shard. One goroutine puts rosters in it, and any may read it.
type RosterSet [ident.GatewayShards]atomic.Pointer[message.Roster]

// Put stores a roster and reports true, unless the set has a later one.
func (s *RosterSet) Put(roster *message.Roster) bool {
	if roster.Shard < 0 || roster.Shard >= len(s) {
		return false
	}
	if last := s[roster.Shard].Load(); last != nil && !roster.Supersedes(last) {
		return false
	}
	s[roster.Shard].Store(roster)
	return true
}

// Fresh returns a gateway shard's roster, or nil if there is none recent enough to trust.
func (s *RosterSet) Fresh(gatewayShard int, now time.Time) *message.Roster {
	if roster := s[gatewayShard].Load(); liveness.IsFresh(roster, now) {
		return roster
	}
	return nil
}
