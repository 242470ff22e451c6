// Package liveness keeps a shard's rosters, and weighs the evidence that a process has gone for good.
//
// Its invariants:
//   - A stale roster is evidence of nothing, and an outage that has been noted lasts until the next roster comes.
//   - A period counts as observed only if rosters were fresh for all of it, and every report up to its end has been read.
//     So an outage of Hotaru never passes for the failure of an executor.
//   - Absence from a roster does not show that a process has stopped its handlers: it may be frozen or cut off.
//     Only a gateway that saw it close its last connection shows that.
package liveness

import (
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/message"
)

// RosterMaxAge is the age at which a roster becomes stale. Its executors then get no attempts, and none of theirs is given up.
const RosterMaxAge = 5 * message.RosterInterval

// IsFresh reports whether a roster, which may be nil, describes the present. One from before the clock was set back does not.
func IsFresh(roster *message.Roster, now time.Time) bool {
	return roster != nil && now.Sub(roster.At).Abs() <= RosterMaxAge
}

// Monitor holds the latest roster of each gateway shard, and how far reports have been read.
type Monitor struct {
	// firstOwner is set if the shard has had no owner before, and so has no earlier sessions to wait for.
	firstOwner bool
	feeds      [ident.GatewayShards]feed
	// reportsReadTo is a time before which every published report has been read.
	reportsReadTo time.Time
}

// feed is the state of one gateway shard's rosters.
type feed struct {
	roster *message.Roster
	// freshSince is when the present run of fresh rosters began. It is zero before the first roster, and after NoteOutage.
	freshSince time.Time
	// completeFrom is when absence from the roster starts to count.
	completeFrom time.Time
	// waived is a roster's CompleteFrom that need not be waited for.
	waived time.Time
}

func (f *feed) isFresh(now time.Time) bool { return !f.freshSince.IsZero() && IsFresh(f.roster, now) }

// NewMonitor returns a Monitor that has no roster yet. firstOwner says that the shard has never had an owner before.
func NewMonitor(firstOwner bool) *Monitor { return &Monitor{firstOwner: firstOwner} }

// ApplyRoster takes in a roster. It returns false if it ignores it, as it does any that is not the latest of its gateway shard.
func (m *Monitor) ApplyRoster(roster *message.Roster, now time.Time) (Update, bool) {
	if roster.Shard < 0 || roster.Shard >= len(m.feeds) || roster.At.Sub(now) > RosterMaxAge {
		return Update{}, false
	}
	f := &m.feeds[roster.Shard]
	before := *f
	if before.roster != nil && !roster.Supersedes(before.roster) {
		return Update{}, false
	}
	if before.roster == nil && m.firstOwner {
		f.waived = roster.CompleteFrom
	}
	f.roster, f.completeFrom = roster, roster.CompleteFrom
	if roster.CompleteFrom.Equal(f.waived) {
		f.completeFrom = time.Time{}
	}
	update := Update{previous: before.roster, current: roster, least: LoadsChanged}
	switch {
	case !IsFresh(roster, now):
		f.freshSince, update.least = time.Time{}, NoChange
	case !before.isFresh(now):
		f.freshSince, update.least = now, OutageEnded
	case !before.completeFrom.Equal(f.completeFrom):
		update.least = InstancesChanged
	}
	return update, true
}

// NoteReportsRead records a read of reports that started at began. drained says that it left none unread.
func (m *Monitor) NoteReportsRead(began time.Time, drained bool, now time.Time) {
	if began.After(now) || m.reportsReadTo.After(now) {
		m.reportsReadTo = time.Time{} // The clock has been set back.
	} else if drained {
		m.reportsReadTo = began
	}
}

// Evidence returns what is known of an executor at now.
func (m *Monitor) Evidence(executor string, now time.Time) Evidence {
	gatewayShard := ident.GatewayShard(executor)
	f := &m.feeds[gatewayShard]
	evidence := Evidence{
		GatewayShard: gatewayShard, CompleteFrom: f.completeFrom, ReportsReadTo: m.reportsReadTo, executor: executor, roster: f.roster,
	}
	if f.isFresh(now) {
		evidence.FreshSince = f.freshSince
	}
	return evidence
}

// NoteOutage records that work is being put off because a gateway shard's roster is stale. Its next roster
// then reports OutageEnded, even if a step of the clock has made the old one look fresh again.
func (m *Monitor) NoteOutage(gatewayShard int) { m.feeds[gatewayShard].freshSince = time.Time{} }

// Change is what a new roster means for one executor.
type Change uint8

// The changes. Each may include those before it.
const (
	// NoChange is for a roster that is stale or of another gateway shard.
	NoChange Change = iota
	// LoadsChanged means that the instances are the same, and may have more or fewer free places.
	LoadsChanged
	// InstancesChanged means that instances or sessions have come or gone, or that absence counts from another time.
	InstancesChanged
	// OutageEnded means that there was no fresh roster before this one, so anything may have happened.
	OutageEnded
)

// Update is the difference between a roster and the one before it.
type Update struct {
	previous, current *message.Roster
	// least is the change that holds for every executor of the gateway shard.
	least Change
}

// For returns what the update means for an executor.
func (u Update) For(executor string) Change {
	switch {
	case ident.GatewayShard(executor) != u.current.Shard:
		return NoChange
	case u.least == LoadsChanged && !sameInstances(u.previous, u.current, executor):
		return InstancesChanged
	default:
		return u.least
	}
}

func sameInstances(a, b *message.Roster, executor string) bool {
	return slices.EqualFunc(a.Executors[executor], b.Executors[executor], sameInstance) &&
		slices.Equal(a.Closed[executor], b.Closed[executor])
}

func sameInstance(a, b message.Instance) bool {
	// Handlers and labels are fixed for the length of a session.
	return a.Process == b.Process && a.Draining == b.Draining && slices.Equal(a.Sessions, b.Sessions)
}
