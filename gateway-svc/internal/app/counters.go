package app

import "sync/atomic"

// Counters counts what a gateway has done since it started.
type Counters struct {
	// Sent, Unsent and Expired count commands by their delivery.Status.
	Sent, Unsent, Expired atomic.Int64
	// Revoked counts the sessions that ended because their key no longer admits them.
	Revoked atomic.Int64
	// ListingFailures counts the exchanges with the directory that failed.
	ListingFailures atomic.Int64
	// HeldShards is how many gateway shards the last exchange gave it.
	HeldShards atomic.Int64
}

// Gauges is a snapshot of a gateway's sessions and queues.
type Gauges struct {
	Sessions int
	// UnsentBytes waits for executors, and QueuedReports for the bus.
	UnsentBytes, QueuedReports int
	PublishedReports           int64
}

// Gauges returns the current values.
func (g *Gateway) Gauges() (gauges Gauges) {
	gauges.QueuedReports, gauges.PublishedReports = g.reports.counts()
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, s := range g.sessions {
		if !s.closed {
			gauges.Sessions++
			gauges.UnsentBytes += s.link.Unsent()
		}
	}
	return gauges
}
