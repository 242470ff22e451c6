package app

import (
	"context"
	"time"

	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/gateway/roster"
	"github.com/hotaru/hotaru/shared/loop"
)

const (
	probeInterval = roster.LeaseTTL / 8
	probeTimeout  = roster.LeaseTTL / 2
	// failedProbesLimit probes in a row must fail before the bus counts as unreachable, since one may only have been slow.
	failedProbesLimit = 2
)

var (
	errStopping        = fault.New(fault.Unavailable, "gateway-stopping", "this gateway is stopping")
	errStandby         = fault.New(fault.Unavailable, "gateway-standby", "this Hotaru is a standby")
	connectivityErrors = map[roster.Connectivity]error{
		roster.Isolated: fault.New(fault.Unavailable, "gateway-isolated", "this gateway reaches neither Redis nor Kafka"),
		roster.LeftOut:  fault.New(fault.Unavailable, "gateway-left-out", "this gateway cannot list its sessions, and others can"),
	}
)

// refusalFor returns why the gateway may not have a session of that kind now, or nil. Any cause that refuses a
// Firefly client also refuses a native one. The caller holds the lock.
func (g *Gateway) refusalFor(native bool) error {
	switch {
	case g.Standby():
		return errStandby
	case g.stopping:
		return errStopping
	case !g.connectivity.AllowsSession(native):
		return connectivityErrors[g.connectivity]
	}
	return nil
}

// closeRefused disconnects the sessions that the gateway may no longer have. The caller holds the lock.
func (g *Gateway) closeRefused() {
	if g.refusalFor(true) == nil {
		return
	}
	for _, s := range g.sessions {
		if cause := g.refusalFor(s.entry.Instance.Native); cause != nil {
			s.link.Close(cause)
		}
	}
}

func (g *Gateway) stopAdmitting() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.stopping = true
	g.closeRefused()
}

// updateConnectivity takes the time since the sessions were last listed, and disconnects those that should try another gateway.
func (g *Gateway) updateConnectivity(unlisted time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.connectivity = g.connectivity.Next(unlisted, since(&g.rosterSeenAt), g.failedProbes.Load() < failedProbesLimit)
	g.closeRefused()
}

// probeBusLoop checks the bus while the directory is down. No rosters are published then, so their absence says
// nothing about the bus.
func (g *Gateway) probeBusLoop(ctx context.Context) {
	for loop.Sleep(ctx, probeInterval) {
		callCtx, cancel := context.WithTimeout(ctx, probeTimeout)
		if g.CheckDirectory(ctx) != nil && g.Bus.Ready(callCtx) != nil {
			g.failedProbes.Add(1)
		} else {
			g.failedProbes.Store(0)
		}
		cancel()
	}
}
