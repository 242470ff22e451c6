package roster

import "time"

const (
	// LeaseTTL is how long the shards and sessions of a gateway that has died stay as they were.
	LeaseTTL = 4 * time.Second
	// maxUnlisted is how long a gateway keeps its sessions while it cannot list them. It leaves their executors
	// most of the reconnect window to find another gateway.
	maxUnlisted = 2 * LeaseTTL
)

// Connectivity is whether a gateway's sessions reach the rosters, as far as it can tell. If they do not, the scheduler
// would take its executors for dead, so the gateway disconnects them and they try another.
type Connectivity int

const (
	// Connected means that it is listed, or that no gateway is publishing rosters.
	Connected Connectivity = iota
	// Isolated means that it reaches neither the directory nor the bus, which others may or may not.
	Isolated
	// LeftOut means that it is not listed, and has heard others publish.
	LeftOut
)

// Next returns the state after an exchange with the directory. unlisted and unheard are how long ago the gateway
// last listed its sessions and received a roster. reachesBus matters only if both are long.
func (s Connectivity) Next(unlisted, unheard time.Duration, reachesBus bool) Connectivity {
	switch {
	case unlisted <= maxUnlisted:
		return Connected
	case s == LeftOut || unheard <= LeaseTTL/2:
		return LeftOut
	case reachesBus:
		return Connected
	default:
		return Isolated
	}
}

// AllowsSession reports whether the gateway may have a session. An isolated gateway keeps Firefly's clients, since they
// lose their results with their sessions, and the outage may affect every gateway.
func (s Connectivity) AllowsSession(native bool) bool {
	return s == Connected || s == Isolated && !native
}
