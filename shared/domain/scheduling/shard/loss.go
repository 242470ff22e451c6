package shard

import (
	"fmt"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/job"
)

const wentAway = "went away without a result"

// followAbsent keeps track of an open attempt whose process is not in the roster.
func (s *Shard) followAbsent(r *run, i int, now time.Time) time.Time {
	attempt, w, v := r.Items[i].Open(), &r.watches[i], s.viewOf(r.def.Executor)
	w.absence.Note(v.roster, r.def.Executor, attempt.Process)
	canMove := r.Mode != job.Broadcast && len(v.offering(r.def, s.rules)) > 0
	if attempt.OnHold() && canMove && !w.absence.Closed && now.Before(v.regroupedAt()) {
		return v.regroupedAt() // A gateway has gone, and the process is probably connecting to another.
	}
	if attempt.OnHold() && (canMove || w.absence.Closed) {
		s.takeBackHeld(r, i, now)
		return time.Time{}
	}
	if attempt.OnHold() || w.absence.Closed || r.stopsWhenCutOff() {
		return s.awaitLoss(r, i, wentAway, now)
	}

	// Its handler may be running, so it keeps its place for the job's lostAfter.
	if wake := s.awaitEvidence(r, i, now); !wake.IsZero() {
		return wake
	}
	if attempt.SilentSince.IsZero() {
		attempt.SilentSince = w.absence.Since
		s.noteAttemptTrouble(r, attempt, api.TroubleSilent, now)
	}
	// Time in which Hotaru saw nothing counts here, since a grace has been observed after it.
	lostAt := attempt.SilentSince.Add(r.def.LostAfter)
	if !s.observed(v, lostAt, 0) {
		return latest(lostAt, now.Add(evidencePoll))
	}
	return s.awaitLoss(r, i, "fell silent, and did not come back", now)
}

// stopsWhenCutOff reports whether handlers are asked to stop by themselves when they lose touch with Hotaru.
func (r *run) stopsWhenCutOff() bool { return r.def.OnLost == job.Failover && r.Mode != job.Broadcast }

// awaitEvidence returns when to look again, or zero once the process of the
// item's open attempt is known to have been out of reach for all of LossGrace.
func (s *Shard) awaitEvidence(r *run, i int, now time.Time) time.Time {
	w, v := &r.watches[i], s.viewOf(r.def.Executor)
	if w.absence.Since.IsZero() {
		w.absence.Since = v.roster.At
	}
	from := latest(w.absence.Since, v.completeFor(w))
	if !s.observed(v, from, LossGrace) {
		return latest(latest(from, v.since).Add(LossGrace), now.Add(evidencePoll))
	}
	return time.Time{}
}

// awaitLoss gives up an attempt whose process is out of reach, once there is evidence.
func (s *Shard) awaitLoss(r *run, i int, cause string, now time.Time) time.Time {
	if wake := s.awaitEvidence(r, i, now); !wake.IsZero() {
		return wake
	}
	if attempt := r.Items[i].Open(); attempt.OnHold() {
		s.takeBackHeld(r, i, now)
	} else {
		s.giveUp(r, i, execution.Why{Reason: execution.Lost, Detail: fmt.Sprintf("instance %s %s", attempt.Instance, cause)}, now)
	}
	return time.Time{}
}
