package alerts

import (
	"cmp"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
)

// TrackedTrouble follows one kind of trouble of one job or executor, across occurrences: the
// trouble's id is new each time that a job starts failing again. An episode runs from an alert to its recovery.
type TrackedTrouble struct {
	// Trouble is the latest occurrence.
	Trouble api.Trouble
	// OpenedAt is when the present episode was first seen, and zero between episodes.
	OpenedAt time.Time
	// ClearSince is since when the trouble is known to be over.
	ClearSince time.Time
	// ClosedAt is when the last episode ended that was worth a notice.
	ClosedAt time.Time
	// Relapses counts the episodes before this one, each within Timing.RelapseWindow of the next.
	Relapses int
	// Notified has the ids of the channels that were alerted, and are owed a recovery.
	Notified []string
}

func troubleKey(trouble api.Trouble) string {
	return string(trouble.Kind) + " " + cmp.Or(trouble.Job, trouble.Executor)
}

func isOpen(trouble api.Trouble) bool { return trouble.ResolvedAt.IsZero() }

// latestByKey returns for each key the occurrence that is open, or else the last to end.
func latestByKey(troubles []api.Trouble) map[string]*api.Trouble {
	found := map[string]*api.Trouble{}
	for _, trouble := range troubles {
		key := troubleKey(trouble)
		if other := found[key]; other == nil || isOpen(trouble) || !isOpen(*other) && trouble.ResolvedAt.After(other.ResolvedAt) {
			found[key] = new(truncateTexts(trouble))
		}
	}
	return found
}

// observe returns t updated by what the scheduler lists for it, which may be nil.
// If unsure is set, nil does not prove that the trouble is over.
func (t TrackedTrouble) observe(seen *api.Trouble, unsure bool, now time.Time) TrackedTrouble {
	// A clock that was ahead has been set right, and no wait may last until it has caught up.
	for _, since := range []*time.Time{&t.OpenedAt, &t.ClearSince, &t.ClosedAt} {
		if since.After(now) {
			*since = now
		}
	}
	// A resolved trouble is listed for a while, also after a later one was seen.
	if seen != nil && !isOpen(*seen) && seen.ID != t.Trouble.ID && seen.ResolvedAt.Before(t.lastChangedAt()) {
		seen = nil
	}
	if seen != nil {
		occurs := isOpen(*seen) || seen.ID != t.Trouble.ID || !isOpen(t.Trouble) && seen.ResolvedAt.After(t.Trouble.ResolvedAt)
		t.Trouble = *seen
		if occurs {
			t.OpenedAt, t.ClearSince = cmp.Or(t.OpenedAt, now), time.Time{}
		}
	}
	switch {
	case t.OpenedAt.IsZero() || seen != nil && isOpen(*seen):
	case t.Trouble.Kind == api.TroubleOffline && len(t.Notified) == 0:
		t.OpenedAt = time.Time{} // Only an unbroken absence counts.
	case unsure && isOpen(t.Trouble):
		t.ClearSince = time.Time{}
	default:
		t.ClearSince = cmp.Or(t.ClearSince, now)
	}
	return t
}

func (t TrackedTrouble) lastChangedAt() time.Time {
	return cmp.Or(t.Trouble.ResolvedAt, t.Trouble.Since)
}

// noticeBatch gathers the notices of one poll, by the channel's id.
type noticeBatch struct {
	channels           []Channel
	alerts, recoveries map[string][]api.Trouble
	timing             Timing
	now                time.Time
}

// add adds the alerts and recoveries that are due for t to the batch, and returns t as it is once they are sent.
func (b noticeBatch) add(t TrackedTrouble) TrackedTrouble {
	onlyJustOffline := t.Trouble.Kind == api.TroubleOffline && len(t.Notified) == 0 && b.now.Sub(t.OpenedAt) < b.timing.OfflineDelay
	if t.OpenedAt.IsZero() || onlyJustOffline {
		return t
	}
	for _, channel := range b.channels {
		endedBefore := !t.ClearSince.IsZero() && cmp.Or(t.Trouble.ResolvedAt, t.ClearSince).Before(channel.CreatedAt) &&
			!channel.CreatedAt.After(b.now)
		if !t.Trouble.Muted && !endedBefore && channel.subscribesTo(t.Trouble) && !slices.Contains(t.Notified, channel.ID) {
			b.alerts[channel.ID] = append(b.alerts[channel.ID], t.Trouble)
			t.Notified = append(slices.Clip(t.Notified), channel.ID)
		}
	}
	recoveryDelay := exponentialDelay(b.timing.RecoveryDelay, 4, t.Relapses, b.timing.MaxRecoveryDelay)
	if t.ClearSince.IsZero() || b.now.Sub(t.ClearSince) < recoveryDelay {
		return t
	}
	if over := t.Trouble; !over.Muted {
		over.ResolvedAt = cmp.Or(over.ResolvedAt, t.ClearSince)
		for _, id := range t.Notified {
			b.recoveries[id] = append(b.recoveries[id], over)
		}
	}
	return TrackedTrouble{Trouble: t.Trouble, ClosedAt: b.now, Relapses: t.Relapses + 1}
}

// exponentialDelay multiplies first by factor so many times, up to most.
func exponentialDelay(first time.Duration, factor, times int, most time.Duration) time.Duration {
	for ; times > 0 && first < most; times-- {
		first *= time.Duration(factor)
	}
	return min(first, most)
}

// differs reports whether t must be saved. It ignores the count and the detail, or a job that keeps
// failing would cost a write at every poll.
func (t TrackedTrouble) differs(old TrackedTrouble) bool {
	return !t.OpenedAt.Equal(old.OpenedAt) || !t.ClearSince.Equal(old.ClearSince) || !t.ClosedAt.Equal(old.ClosedAt) ||
		len(t.Notified) != len(old.Notified) ||
		t.Trouble.ID != old.Trouble.ID || t.Trouble.Muted != old.Trouble.Muted || !t.Trouble.ResolvedAt.Equal(old.Trouble.ResolvedAt)
}

// evaluate works out what follows from troubles, which were asked for at now. It does no I/O.
func evaluate(
	state PollState, tracked map[string]TrackedTrouble, channels []Channel, troubles control.Troubles, timing Timing, now time.Time,
) PollResult {
	result := PollResult{State: state, Save: map[string]TrackedTrouble{}}
	result.State.PolledAt = now
	b := noticeBatch{
		channels: channels, alerts: map[string][]api.Trouble{}, recoveries: map[string][]api.Trouble{}, timing: timing, now: now,
	}

	seen := latestByKey(troubles.Items)
	for key := range tracked {
		if _, listed := seen[key]; !listed {
			seen[key] = nil
		}
	}
	for key, trouble := range seen {
		old, stored := tracked[key]
		updated := old.observe(trouble, slices.Contains(troubles.Unsure, old.Trouble.Kind), now)
		if hasElapsed(state.NotifiedAt, timing.GroupInterval, now) {
			updated = b.add(updated)
		}
		// While a trouble is listed, forgetting it would alert on it again.
		switch forget := trouble == nil && updated.OpenedAt.IsZero() && now.Sub(updated.ClosedAt) >= timing.RelapseWindow; {
		case forget && stored:
			result.Forget = append(result.Forget, key)
		case !forget && updated.differs(old):
			result.Save[key] = updated
		}
	}

	for _, channel := range channels {
		if opened := b.alerts[channel.ID]; len(opened) > 0 {
			result.Notices = append(result.Notices, newNotice(api.NoticeAlert, channel.Name, opened, now))
		}
		if over := b.recoveries[channel.ID]; len(over) > 0 {
			result.Notices = append(result.Notices, newNotice(api.NoticeRecovery, channel.Name, over, now))
		}
	}
	if len(result.Notices) > 0 {
		result.State.NotifiedAt = now
	}
	return result
}

// hasElapsed reports whether wait has passed. It also holds if the clock was set back, which must not silence the alerts.
func hasElapsed(since time.Time, wait time.Duration, now time.Time) bool {
	return now.Before(since) || now.Sub(since) >= wait
}
