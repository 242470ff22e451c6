package app

import (
	"context"
	"time"

	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/gateway/roster"
	"github.com/hotaru/hotaru/shared/loop"
)

const (
	probeRest    = roster.LeaseTTL / 8
	probeTimeout = roster.LeaseTTL / 2
	// probesToDoubt in a row must fail, since one may only have been slow.
	probesToDoubt = 2
)

var (
	errStopping   = fault.New(fault.Unavailable, "this gateway is stopping")
	errStandby    = fault.New(fault.Unavailable, "this Hotaru is a standby")
	errOfStanding = map[roster.Standing]error{
		roster.Isolated: fault.New(fault.Unavailable, "this gateway reaches neither Redis nor Kafka"),
		roster.LeftOut:  fault.New(fault.Unavailable, "this gateway cannot list its sessions, and others can"),
	}
)

// whyNotKeep returns nil if the gateway may have a session of that kind now. Whatever refuses
// any session refuses a native one. The caller holds the lock.
func (g *Gateway) whyNotKeep(native bool) error {
	switch {
	case g.Standby():
		return errStandby
	case g.stopping:
		return errStopping
	case !g.standing.Keeps(native):
		return errOfStanding[g.standing]
	}
	return nil
}

// turnAway hangs up on the sessions that the gateway may no longer have. The caller holds the lock.
func (g *Gateway) turnAway() {
	if g.whyNotKeep(true) == nil {
		return
	}
	for _, s := range g.sessions {
		if cause := g.whyNotKeep(s.entry.Instance.Native); cause != nil {
			s.link.Close(cause)
		}
	}
}

func (g *Gateway) stopAdmitting() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.stopping = true
	g.turnAway()
}

// takeStock draws the consequences of having been unlisted for so long.
func (g *Gateway) takeStock(unlisted time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.standing = g.standing.Next(unlisted, since(&g.heardAt), g.failedProbes.Load() < probesToDoubt)
	g.turnAway()
}

// keepProbing asks after the bus while the directory does not answer, since no roster shows then that it works.
func (g *Gateway) keepProbing(ctx context.Context) {
	for loop.Sleep(ctx, probeRest) {
		callCtx, cancel := context.WithTimeout(ctx, probeTimeout)
		if g.Listed(ctx) != nil && g.Bus.Ready(callCtx) != nil {
			g.failedProbes.Add(1)
		} else {
			g.failedProbes.Store(0)
		}
		cancel()
	}
}
