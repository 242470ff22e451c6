package attempt

import (
	"time"

	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/text"
)

func wentAway(instance string) text.Message {
	return text.New("instance-went-away", "instance %s went away without a result", instance)
}

func stayedSilent(instance string) text.Message {
	return text.New("instance-stayed-silent", "instance %s fell silent, and did not come back", instance)
}

func cannotBeAsked(instance string) text.Message {
	return text.New("instance-cannot-be-asked", "instance %s has not answered, and can no longer be asked", instance)
}

// reviewMissing is reviewOpen for an attempt whose process is not in the roster.
func (r *review) reviewMissing(i int) time.Time {
	attempt, absence := r.Items[i].Open(), &r.states[i].absence
	absence.NoteMissing(&r.evidence, attempt.Process)
	canMove := r.Mode != job.Broadcast && len(r.eligible()) > 0
	if reconnectBy := r.evidence.NativeCompleteFrom(); attempt.OnHold() && canMove && !absence.Closed && r.now.Before(reconnectBy) {
		return reconnectBy // A gateway has gone, and the process is probably connecting to another.
	}
	if attempt.OnHold() && (canMove || absence.Closed) {
		r.takeBackHeld(i)
		return time.Time{}
	}
	if attempt.OnHold() || absence.Closed || r.stopsWhenCutOff() {
		return r.awaitLoss(i, wentAway)
	}

	// Its handler may be running, so the attempt stays open for the job's lostAfter.
	if confirmed, soonest := absence.Confirmed(&r.evidence); !confirmed {
		return r.pollAt(soonest)
	}
	if attempt.SilentSince.IsZero() {
		attempt.SilentSince = absence.Since
		r.raiseTrouble(attempt, job.TroubleSilent)
	}
	// An outage counts towards lostAfter, since a whole grace has been observed after it.
	lostAt := attempt.SilentSince.Add(r.Def.LostAfter)
	if !r.evidence.HasObserved(lostAt, 0) {
		return r.pollAt(lostAt)
	}
	return r.awaitLoss(i, stayedSilent)
}

// stopsWhenCutOff reports whether handlers are asked to stop by themselves when they lose their connection to Hotaru.
func (t *Tracker) stopsWhenCutOff() bool {
	return t.Def.OnLost == job.Failover && t.Mode != job.Broadcast
}

// awaitLoss gives up an attempt whose process is out of reach, once that is confirmed.
func (r *review) awaitLoss(i int, describe func(instance string) text.Message) time.Time {
	attempt, absence := r.Items[i].Open(), &r.states[i].absence
	absence.NoteUnreachable(&r.evidence)
	if confirmed, soonest := absence.Confirmed(&r.evidence); !confirmed {
		return r.pollAt(soonest)
	}
	if attempt.OnHold() {
		r.takeBackHeld(i)
	} else {
		r.giveUp(i, execution.NewWhy(execution.Lost, describe(attempt.Instance)))
	}
	return time.Time{}
}

// giveUp ends the item's open attempt with its outcome unknown. why is ignored if the attempt has been told to stop.
func (s *step) giveUp(i int, why execution.Why) {
	item := &s.Items[i]
	attempt := item.Open()
	attempt.Outcome, attempt.EndedAt = execution.OutcomeUnknown, s.now
	final := s.Def.OnLost == job.FailLost
	if !attempt.StopAt.IsZero() {
		attempt.Why = attempt.Unconfirmed()
		s.afterStop(i, attempt.Why, final)
		return
	}
	attempt.Why = why
	if s.Def.OnLost == job.Failover && item.Failovers < job.MaxFailovers {
		item.Failovers++
		attempt.FailedOver = true
		s.reopenItem(i, why, s.now)
		return
	}
	s.afterFailure(i, why, final)
}
