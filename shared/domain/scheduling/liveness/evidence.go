package liveness

import (
	"time"

	"github.com/hotaru/hotaru/shared/domain/scheduling/instant"
	"github.com/hotaru/hotaru/shared/message"
)

// nativeReconnectTime is how long Hotaru's own clients need to connect again after a gateway or Redis has failed.
const nativeReconnectTime = 3 * time.Second

// Evidence is what a shard knows of one executor at one moment.
// Unless IsFresh is true, only IsFresh and IsComplete may be called.
type Evidence struct {
	// GatewayShard is the one whose rosters list the executor.
	GatewayShard int
	// FreshSince is the end of the last outage, or zero during one.
	FreshSince time.Time
	// CompleteFrom is when every client has had time to connect again after the last failure of a gateway or Redis.
	// Absence from the roster counts only from then.
	CompleteFrom time.Time
	// ReportsReadTo is a time before which every published report has been read.
	ReportsReadTo time.Time

	executor string
	roster   *message.Roster
}

// IsFresh reports whether the roster describes the present.
func (e *Evidence) IsFresh() bool { return !e.FreshSince.IsZero() }

// IsComplete reports whether the roster is fresh, and can be trusted to list every instance.
func (e *Evidence) IsComplete(now time.Time) bool { return e.IsFresh() && !now.Before(e.CompleteFrom) }

// NativeCompleteFrom is CompleteFrom for Hotaru's own clients, which connect again sooner than others.
func (e *Evidence) NativeCompleteFrom() time.Time {
	return e.CompleteFrom.Add(nativeReconnectTime - message.ReconnectWindow)
}

// RosterAt returns when the roster was made.
func (e *Evidence) RosterAt() time.Time { return e.roster.At }

// Instances returns the executor's instances, sorted by id. The caller must not change them.
func (e *Evidence) Instances() []message.Instance { return e.roster.Executors[e.executor] }

// Instance returns the instance that runs as that process, or nil.
func (e *Evidence) Instance(process string) *message.Instance {
	instances := e.Instances()
	for i := range instances {
		if instances[i].Process == process {
			return &instances[i]
		}
	}
	return nil
}

// HasObserved reports whether rosters and reports cover a period of length d. The period starts at from,
// or at the end of the last outage if that is later.
func (e *Evidence) HasObserved(from time.Time, d time.Duration) bool {
	end := instant.Latest(from, e.FreshSince).Add(d)
	return !e.roster.At.Before(end) && !e.ReportsReadTo.Before(end)
}
