package alerts

import (
	"cmp"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/control"
)

// Track follows one kind of trouble of one job or executor. It outlasts the
// trouble's id, which is new each time that a job starts failing again.
type Track struct {
	// Trouble is the latest occurrence.
	Trouble api.Trouble `json:"trouble"`
	// OpenedAt is when the present spell was first seen, and zero between spells.
	OpenedAt time.Time `json:"openedAt,omitzero"`
	// ClearSince is since when the trouble is known to be over.
	ClearSince time.Time `json:"clearSince,omitzero"`
	// ClosedAt is when the last spell ended that was worth telling.
	ClosedAt time.Time `json:"closedAt,omitzero"`
	// Relapses counts the spells before this one, each within Timing.Memory of the next.
	Relapses int `json:"relapses,omitempty"`
	// Told has the ids of the channels that were alerted, and are owed a recovery.
	Told []string `json:"told,omitempty"`
}

func trackKey(trouble api.Trouble) string {
	return string(trouble.Kind) + " " + cmp.Or(trouble.Job, trouble.Executor)
}

func lasts(trouble api.Trouble) bool { return trouble.ResolvedAt.IsZero() }

// latest returns each track's occurrence that lasts, or else the last to end.
func latest(troubles []api.Trouble) map[string]*api.Trouble {
	found := map[string]*api.Trouble{}
	for _, trouble := range troubles {
		key := trackKey(trouble)
		if other := found[key]; other == nil || lasts(trouble) || !lasts(*other) && trouble.ResolvedAt.After(other.ResolvedAt) {
			found[key] = new(bounded(trouble))
		}
	}
	return found
}

// observe takes in what the scheduler lists for the track, which may be nothing.
func (t Track) observe(seen *api.Trouble, unsure bool, now time.Time) Track {
	// A clock that was ahead has been set right, and no wait may last until it has caught up.
	for _, since := range []*time.Time{&t.OpenedAt, &t.ClearSince, &t.ClosedAt} {
		if since.After(now) {
			*since = now
		}
	}
	// A resolved trouble is listed for a while, also after a later one was seen.
	if seen != nil && !lasts(*seen) && seen.ID != t.Trouble.ID && seen.ResolvedAt.Before(t.latestMoment()) {
		seen = nil
	}
	if seen != nil {
		occurs := lasts(*seen) || seen.ID != t.Trouble.ID || !lasts(t.Trouble) && seen.ResolvedAt.After(t.Trouble.ResolvedAt)
		t.Trouble = *seen
		if occurs {
			t.OpenedAt, t.ClearSince = cmp.Or(t.OpenedAt, now), time.Time{}
		}
	}
	switch {
	case t.OpenedAt.IsZero() || seen != nil && lasts(*seen):
	case t.Trouble.Kind == api.TroubleOffline && len(t.Told) == 0:
		t.OpenedAt = time.Time{} // Only an unbroken absence counts.
	case unsure && lasts(t.Trouble):
		t.ClearSince = time.Time{}
	default:
		t.ClearSince = cmp.Or(t.ClearSince, now)
	}
	return t
}

func (t Track) latestMoment() time.Time { return cmp.Or(t.Trouble.ResolvedAt, t.Trouble.Since) }

// round gathers the notices of one look, by the channel's id.
type round struct {
	channels           []Channel
	alerts, recoveries map[string][]api.Trouble
	timing             Timing
	now                time.Time
}

// tell adds what the channels are owed of a track to the round.
func (r round) tell(t Track) Track {
	if t.OpenedAt.IsZero() || t.Trouble.Kind == api.TroubleOffline && len(t.Told) == 0 && r.now.Sub(t.OpenedAt) < r.timing.Offline {
		return t
	}
	for _, channel := range r.channels {
		endedBefore := !t.ClearSince.IsZero() && cmp.Or(t.Trouble.ResolvedAt, t.ClearSince).Before(channel.CreatedAt) && !channel.CreatedAt.After(r.now)
		if !t.Trouble.Muted && !endedBefore && channel.takes(t.Trouble) && !slices.Contains(t.Told, channel.ID) {
			r.alerts[channel.ID] = append(r.alerts[channel.ID], t.Trouble)
			t.Told = append(slices.Clip(t.Told), channel.ID)
		}
	}
	if t.ClearSince.IsZero() || r.now.Sub(t.ClearSince) < grow(r.timing.Settle, 4, t.Relapses, r.timing.MaxSettle) {
		return t
	}
	if over := t.Trouble; !over.Muted {
		over.ResolvedAt = cmp.Or(over.ResolvedAt, t.ClearSince)
		for _, id := range t.Told {
			r.recoveries[id] = append(r.recoveries[id], over)
		}
	}
	return Track{Trouble: t.Trouble, ClosedAt: r.now, Relapses: t.Relapses + 1}
}

// grow multiplies first by factor so many times, up to most.
func grow(first time.Duration, factor, times int, most time.Duration) time.Duration {
	for ; times > 0 && first < most; times-- {
		first *= time.Duration(factor)
	}
	return min(first, most)
}

// differs ignores the count and the detail, or a job that keeps failing would
// cost a write at every look.
func (t Track) differs(old Track) bool {
	return !t.OpenedAt.Equal(old.OpenedAt) || !t.ClearSince.Equal(old.ClearSince) || !t.ClosedAt.Equal(old.ClosedAt) || len(t.Told) != len(old.Told) ||
		t.Trouble.ID != old.Trouble.ID || t.Trouble.Muted != old.Trouble.Muted || !t.Trouble.ResolvedAt.Equal(old.Trouble.ResolvedAt)
}

// decide works out what follows from troubles, which were asked for at now. It does no I/O.
func decide(watch Watch, tracks map[string]Track, channels []Channel, troubles control.Troubles, timing Timing, now time.Time) Look {
	look := Look{Watch: watch, Save: map[string]Track{}}
	look.Watch.LookedAt = now
	r := round{channels: channels, alerts: map[string][]api.Trouble{}, recoveries: map[string][]api.Trouble{}, timing: timing, now: now}

	seen := latest(troubles.Items)
	for key := range tracks {
		if _, listed := seen[key]; !listed {
			seen[key] = nil
		}
	}
	for key, trouble := range seen {
		old, stored := tracks[key]
		track := old.observe(trouble, slices.Contains(troubles.Unsure, old.Trouble.Kind), now)
		if passed(watch.ToldAt, timing.Gather, now) {
			track = r.tell(track)
		}
		// While a trouble is listed, only its track keeps it from being told again.
		switch forget := trouble == nil && track.OpenedAt.IsZero() && now.Sub(track.ClosedAt) >= timing.Memory; {
		case forget && stored:
			look.Forget = append(look.Forget, key)
		case !forget && track.differs(old):
			look.Save[key] = track
		}
	}

	for _, channel := range channels {
		if opened := r.alerts[channel.ID]; len(opened) > 0 {
			look.Notices = append(look.Notices, newNotice(api.NoticeAlert, channel.Name, opened, now))
		}
		if over := r.recoveries[channel.ID]; len(over) > 0 {
			look.Notices = append(look.Notices, newNotice(api.NoticeRecovery, channel.Name, over, now))
		}
	}
	if len(look.Notices) > 0 {
		look.Watch.ToldAt = now
	}
	return look
}

// passed also holds if the clock was set back, which must not silence the alerts.
func passed(since time.Time, wait time.Duration, now time.Time) bool {
	return now.Before(since) || now.Sub(since) >= wait
}
