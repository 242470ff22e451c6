package roster

import "time"

const (
	// LeaseTTL is how long the shards and sessions of a gateway that has died stay as they were.
	LeaseTTL = 4 * time.Second
	// listingPatience leaves a gateway's executors most of the reconnect window to find another.
	listingPatience = 2 * LeaseTTL
)

// Standing is what a gateway can tell of its place in the rosters. Those that
// leave it out would have its executors taken for dead, so it sends them elsewhere.
type Standing int

const (
	// InStep means that it is listed, or that no rosters are published at all.
	InStep Standing = iota
	// Isolated means that it reaches neither the directory nor the bus, which others may or may not.
	Isolated
	// LeftOut means that it is not listed, and has heard others publish.
	LeftOut
)

// Next returns the standing after a beat. unlisted and unheard are how long ago the
// gateway last listed its sessions and heard a roster. reachesBus matters only if all else is silent.
func (s Standing) Next(unlisted, unheard time.Duration, reachesBus bool) Standing {
	switch {
	case unlisted <= listingPatience:
		return InStep
	case s == LeftOut || unheard <= LeaseTTL/2:
		return LeftOut
	case reachesBus:
		return InStep
	default:
		return Isolated
	}
}

// Keeps reports whether the gateway may have a session. An isolated one keeps those that
// are not native, since their results go with their sessions, and the outage may be everyone's.
func (s Standing) Keeps(native bool) bool { return s == InStep || s == Isolated && !native }
