package shard

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/fault"
)

// cancel tells an execution to stop. With force it ends at once, its stops unconfirmed.
func (s *Shard) cancel(request Request, now time.Time) error {
	r := s.runs[request.Execution]
	if r == nil || r.State.Finished() {
		return fault.New(fault.Conflict, "execution %s has already ended", request.Execution)
	}
	before := r.View()
	if r.Stop == nil {
		r.Stop = &execution.Why{Reason: execution.Cancelled, Detail: strings.TrimSuffix("cancelled by "+request.Actor+": "+request.Reason, ": ")}
		s.touch(r)
	}
	for i := range r.Items {
		if attempt := r.Items[i].Open(); attempt != nil && request.Force && !attempt.OnHold() {
			if attempt.StopAt.IsZero() {
				s.stopAttempt(r, i, *r.Stop, now)
			}
			s.send(r.cancel(attempt, attempt.Reason), now)
			attempt.Detail += "; " + request.Actor + " forced the end"
			attempt.Forced = true
			s.giveUp(r, i, execution.Why{}, now)
		}
	}
	s.review(r, now)
	s.audit(request, "execution.cancel", r.job, before, r.View(), now)
	return nil
}

// enforceTimeout stops an attempt that has run too long, and else returns when it will have.
func (s *Shard) enforceTimeout(r *run, i int, now time.Time) time.Time {
	attempt, w := r.Items[i].Open(), &r.watches[i]
	if r.def.Timeout == 0 || attempt.StartedAt.IsZero() {
		return time.Time{}
	}
	if deadline := attempt.StartedAt.Add(r.def.Timeout); now.Before(deadline) {
		return deadline
	}
	if w.asks == 1 {
		return time.Time{} // The answer may be that it ended in time.
	}
	s.stopAttempt(r, i, execution.Why{Reason: execution.Timeout, Detail: fmt.Sprintf("it ran longer than %s", spec.DurationOf(r.def.Timeout))}, now)
	return now
}

func (s *Shard) stopAttempt(r *run, i int, why execution.Why, now time.Time) {
	attempt, w := r.Items[i].Open(), &r.watches[i]
	attempt.StopAt, attempt.Why = now, why
	w.asks, w.askedAt = 0, time.Time{}
	s.touch(r)
}

// stopUnanswered reports whether a connected process has said nothing of a stop for so long that the attempt
// is given up. While it answers that the handler still runs, the attempt keeps its place. Firefly's clients never answer.
func (s *Shard) stopUnanswered(r *run, i int) bool {
	attempt, v := r.Items[i].Open(), s.viewOf(r.def.Executor)
	if !attempt.Native {
		return s.observed(v, attempt.StopAt, StopGrace)
	}
	return s.observed(v, latest(attempt.StopAt, attempt.HeardAt), r.stopPatience())
}

func (r *run) stopPatience() time.Duration {
	if r.stopsWhenCutOff() {
		return StopGrace
	}
	return max(StopGrace, r.def.LostAfter)
}

// watchStop makes a trouble of a stop that takes too long, and returns when to look again.
func (s *Shard) watchStop(r *run, i int, now time.Time) time.Time {
	attempt := r.Items[i].Open()
	if attempt.StopOverdue {
		return latest(latest(attempt.StopAt, attempt.HeardAt).Add(r.stopPatience()), now.Add(evidencePoll))
	}
	if !s.observed(s.viewOf(r.def.Executor), attempt.StopAt, StopGrace) {
		return latest(attempt.StopAt.Add(StopGrace), now.Add(evidencePoll))
	}
	attempt.StopOverdue = true
	s.noteAttemptTrouble(r, attempt, api.TroubleUnstopped, now)
	return now.Add(evidencePoll)
}

// stopped returns why the execution may start no more attempts, or nil.
func (r *run) stopped() *execution.Why {
	if r.Stop == nil && r.job.Deleted() {
		return &execution.Why{Reason: execution.JobDeleted, Detail: "its job was deleted"}
	}
	return r.Stop
}

// replaceOthers tells every other unfinished execution of r's job to end, but for repairs that wait.
func (s *Shard) replaceOthers(r *run, now time.Time) {
	why := execution.Why{Reason: execution.Replaced, Detail: fmt.Sprintf("replaced by execution %s", r.ID)}
	others := slices.DeleteFunc(slices.Clone(r.job.unfinished), func(other *run) bool { return other == r })
	for _, other := range others {
		if other.Stop == nil && !other.waitingRepair() {
			other.Stop = &why
			s.touch(other)
		}
	}
	for _, other := range others {
		s.review(other, now)
	}
}
