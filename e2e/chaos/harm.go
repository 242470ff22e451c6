package chaos

import (
	"slices"
	"time"
)

// Effect is what a fault does, as far as the promises tell faults apart.
type Effect int

// The effects. The first two are on Hotaru, and the others on an executor's instance.
const (
	// Outage is any fault of a scheduler, a gateway, the database, Kafka or Redis.
	Outage Effect = iota + 1
	// APIOutage is a fault of an admin node. It excuses nothing.
	APIOutage
	// Exit ends the process, which closes its connections.
	Exit
	// Silence freezes the process or stalls its links. Its connections stay open.
	Silence
	// Disconnect closes the connections of a process that lives on.
	Disconnect
	// FrameLoss drops some frames on its links.
	FrameLoss
)

// Harm is one fault, from when it struck until it was healed.
type Harm struct {
	// Target is a node, a server or an executor's instance.
	Target string
	Effect Effect
	// From is just before the strike, and Struck just after it. A process that drains exits at Struck.
	From, Struck, To time.Time
}

const (
	// aftermath is how long a harm may be felt: a roster's window, and then the grace of a loss.
	aftermath = time.Minute
	// recovery is how long firing and reports may lag after a harm has been healed.
	recovery = 15 * time.Second
	// reconnect is how long an instance may take to be listed again after a harm has been healed.
	reconnect = 5 * time.Second
)

// touches reports whether the harm, or the time after it, falls between from and to.
func (h Harm) touches(from, to time.Time, after time.Duration) bool {
	return h.From.Before(to) && from.Before(h.To.Add(after))
}

// harmed reports whether work between from and to could have met a harm to the instance.
func (ev *Evidence) harmed(instance string, from, to time.Time) bool {
	return slices.ContainsFunc(ev.Harms, func(h Harm) bool { return h.Target == instance && h.touches(from, to, aftermath) })
}

// outage reports whether Hotaru was harmed, or still recovering, at some time between from and to.
func (ev *Evidence) outage(from, to time.Time) bool {
	return slices.ContainsFunc(ev.Harms, func(h Harm) bool { return h.Effect == Outage && h.touches(from, to, recovery) })
}

// outOfTouch reports whether a harm could have kept Hotaru and the instance from hearing each other between from and to.
func (ev *Evidence) outOfTouch(instance string, from, to time.Time) bool {
	return ev.outage(from, to) ||
		slices.ContainsFunc(ev.Harms, func(h Harm) bool { return h.Target == instance && h.touches(from, to, recovery) })
}

// exitAfter returns the harm that ended the process that the instance had at that time.
func (ev *Evidence) exitAfter(instance string, at time.Time) (Harm, bool) {
	for _, h := range ev.Harms {
		if h.Target == instance && h.Effect == Exit && at.Before(h.Struck) {
			return h, true
		}
	}
	return Harm{}, false
}
