package shard

import (
	"fmt"
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/liveness"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	// LossGrace is how long complete rosters must lack a process before it counts as gone, or as silent.
	LossGrace = 12 * time.Second
	// StopGrace is how long an attempt may take to stop before that is a trouble.
	StopGrace = 30 * time.Second

	// An unanswered command is repeated after twice as long each time, between these bounds.
	firstAskDelay = 3 * time.Second
	maxAskDelay   = 15 * time.Second
	// maxIgnored is how many repeats a connected process may ignore.
	maxIgnored = 4
	// A quiet attempt is asked about this often, in case a report was lost.
	nativeProbeInterval  = time.Minute
	fireflyProbeInterval = 5 * time.Minute
	// fireflyMemory is safely within the hour for which such a client knows an attempt.
	fireflyMemory = 55 * time.Minute
	// evidencePoll is how often a wait for rosters or reports is looked at.
	evidencePoll = 500 * time.Millisecond
)

// watch is what the shard knows of an item and need not survive a crash.
type watch struct {
	// countedTo is how far the item's wait has been counted.
	countedTo time.Time
	// moves counts the attempts that were taken back since the last that started.
	moves int
	// heir is the process that its attempt was withdrawn for.
	heir string
	// leaveAfter is the wait at which a broadcast stops waiting for the item's instance.
	leaveAfter time.Duration
	inquiry
}

// inquiry is the state of the conversation about an open attempt.
type inquiry struct {
	// asks counts the commands since the last answer.
	asks    int
	askedAt time.Time
	// ignored counts the repeats that are known to have reached the process's session.
	ignored int
	// sight is the view's since at the last command. If it differs, anything may
	// have happened unseen.
	sight time.Time
	// withdrawnAt is when it was last asked back from its executor's queue.
	withdrawnAt time.Time
	absence     liveness.Absence
	// ready is set while the process waits to be told to begin the attempt.
	ready bool
	// seenUnder is the view's completeFrom when it last listed the process.
	seenUnder time.Time
}

func askDelay(asks int) time.Duration { return min(firstAskDelay<<min(asks-1, 8), maxAskDelay) }

// follow keeps track of an open attempt: it asks about it, stops it, or gives it up.
func (s *Shard) follow(r *run, i int, now time.Time) time.Time {
	attempt, w, v := r.Items[i].Open(), &r.watches[i], s.viewOf(r.def.Executor)
	if attempt.OnHold() && (r.stopped() != nil || !attempt.StopAt.IsZero()) {
		s.takeBackHeld(r, i, now)
		return time.Time{}
	}
	if r.Stop != nil && attempt.StopAt.IsZero() {
		s.stopAttempt(r, i, *r.Stop, now)
	}
	if !v.fresh(now) {
		return time.Time{}
	}
	stopping := !attempt.StopAt.IsZero()
	instance := v.process(r.def.Executor, attempt.Process)
	if instance == nil {
		return s.followAbsent(r, i, now)
	}
	if !attempt.SilentSince.IsZero() {
		attempt.SilentSince = time.Time{}
		s.touch(r)
	}
	connected := slices.Contains(instance.Sessions, attempt.Session)
	if !connected && !r.mayAskElsewhere(attempt, now) {
		return s.awaitLoss(r, i, wentAway, now)
	}
	if !attempt.Native && attempt.AcceptedAt.IsZero() && !stopping && !remembers(attempt, now) {
		// It may have run and been forgotten during an outage, so a repeat could start it again.
		return s.awaitLoss(r, i, "has not answered, and can no longer be asked", now)
	}
	w.absence, w.seenUnder = liveness.Absence{}, v.completeFrom
	if stopping && s.stopUnanswered(r, i) {
		s.giveUp(r, i, execution.Why{}, now)
		return time.Time{}
	}

	askAt := r.nextAsk(i)
	switch {
	case !connected || !w.sight.Equal(v.since):
		askAt = now
	case w.asks > 0 && !now.Before(askAt) && !s.observed(v, w.askedAt, time.Second):
		// The answer may be among the reports that are still unread.
		askAt = now.Add(min(max(now.Sub(s.reportsReadTo), evidencePoll), firstAskDelay))
	case w.ignored >= maxIgnored && !now.Before(askAt) && !stopping:
		s.send(r.cancel(attempt, execution.NoAck), now)
		s.giveUp(r, i, execution.Why{Reason: execution.NoAck, Detail: fmt.Sprintf("instance %s never acknowledged it", attempt.Instance)}, now)
		return time.Time{}
	}
	if !now.Before(askAt) {
		s.ask(r, i, instance, now)
		askAt = r.nextAsk(i)
	}
	if stopping {
		return earliest(askAt, s.watchStop(r, i, now))
	}
	if attempt.Queued() {
		return earliest(askAt, s.watchQueue(r, i, instance, now))
	}
	return earliest(askAt, s.enforceTimeout(r, i, now))
}

// nextAsk returns when the item's open attempt is due another command.
func (r *run) nextAsk(i int) time.Time {
	attempt, w := r.Items[i].Open(), &r.watches[i]
	switch heard := latest(attempt.HeardAt, w.askedAt); {
	case w.asks > 0:
		return w.askedAt.Add(askDelay(w.asks))
	case !attempt.StopAt.IsZero() && w.askedAt.Before(attempt.StopAt):
		return attempt.StopAt
	case !attempt.StopAt.IsZero():
		return w.askedAt.Add(maxAskDelay)
	case !attempt.Native:
		return heard.Add(fireflyProbeInterval)
	case r.job.parked && heard.Before(r.job.dueAt()):
		return r.job.dueAt()
	case r.job.parked && attempt.HeardAt.Before(r.job.dueAt()):
		return heard.Add(evidencePoll) // What was last heard is from before the slot, and proves nothing.
	default:
		return heard.Add(nativeProbeInterval)
	}
}

// mayAskElsewhere reports whether an attempt can be asked about on another
// session of its process. Asking a Firefly client means repeating the trigger,
// which starts it again if the client has restarted under the same instance id.
func (r *run) mayAskElsewhere(attempt *execution.Attempt, now time.Time) bool {
	return attempt.Native || !attempt.StopAt.IsZero() || r.def.OnLost != job.FailLost && remembers(attempt, now)
}

func remembers(attempt *execution.Attempt, now time.Time) bool {
	return now.Sub(latest(attempt.DispatchedAt, attempt.HeardAt)) < fireflyMemory
}

// ask sends the command that the open attempt is due, to its own process only.
func (s *Shard) ask(r *run, i int, instance *message.Instance, now time.Time) {
	attempt, w := r.Items[i].Open(), &r.watches[i]
	// Silence may be the gateway's, so the sessions take turns.
	at := slices.Index(instance.Sessions, attempt.Session)
	if at < 0 || w.asks > 0 && r.mayAskElsewhere(attempt, now) {
		attempt.Session = instance.Sessions[(at+1)%len(instance.Sessions)]
	}
	w.askedAt, w.sight = now, s.viewOf(r.def.Executor).since
	accepted, readable := !attempt.AcceptedAt.IsZero(), r.def.Handler != ""
	switch {
	case !attempt.StopAt.IsZero():
		s.send(r.cancel(attempt, attempt.Reason), now)
	case attempt.Native && (accepted || instance.Draining || !readable):
		s.send(r.command(message.Query, attempt), now)
	case readable && (!accepted || remembers(attempt, now)):
		attempt.Repeats++
		s.touch(r)
		s.send(r.trigger(i), now)
	default:
		return // A repeat could start it again. Its session will bring the result.
	}
	w.asks++
}

func (r *run) cancel(attempt *execution.Attempt, reason execution.Reason) message.Command {
	command := r.command(message.Cancel, attempt)
	command.Reason = string(reason)
	return command
}
