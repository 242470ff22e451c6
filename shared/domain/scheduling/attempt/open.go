package attempt

import (
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/instant"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/message"
)

const (
	// An unanswered command is repeated after twice as long each time, between these bounds.
	firstAskDelay = 3 * time.Second
	maxAskDelay   = 15 * time.Second
	// maxIgnored is how many repeats a connected process may ignore.
	maxIgnored = 4
	// An attempt of which nothing is heard is asked about this often, in case a report was lost.
	nativeProbeInterval  = time.Minute
	fireflyProbeInterval = 5 * time.Minute
	// fireflyMemory is safely within the hour for which a Firefly client recognises a repeated trigger.
	fireflyMemory = 55 * time.Minute
	// evidencePoll is how often an attempt is reviewed while it waits for rosters or reports.
	evidencePoll = 500 * time.Millisecond
)

func askDelay(unanswered int) time.Duration {
	return min(firstAskDelay<<min(unanswered-1, 8), maxAskDelay)
}

// reviewOpen asks about the item's open attempt, stops it, or gives it up.
func (r *review) reviewOpen(i int) time.Time {
	attempt, state := r.Items[i].Open(), &r.states[i]
	if attempt.OnHold() && (r.isStopped() || !attempt.StopAt.IsZero()) {
		r.takeBackHeld(i)
		return time.Time{}
	}
	if r.Stop != nil && attempt.StopAt.IsZero() {
		r.stopAttempt(i, *r.Stop)
	}
	if !r.evidence.IsFresh() {
		return time.Time{}
	}
	stopping := !attempt.StopAt.IsZero()
	instance := r.evidence.Instance(attempt.Process)
	if instance == nil {
		return r.reviewMissing(i)
	}
	if !attempt.SilentSince.IsZero() {
		attempt.SilentSince = time.Time{}
		r.markChanged()
	}
	connected := slices.Contains(instance.Sessions, attempt.Session)
	if !connected && !r.mayChangeSession(attempt) {
		return r.awaitLoss(i, wentAway)
	}
	if !attempt.Native && attempt.AcceptedAt.IsZero() && !stopping && !fireflyRemembers(attempt, r.now) {
		// It may have run and been forgotten during an outage, so a repeat could start it again.
		return r.awaitLoss(i, cannotBeAsked)
	}
	state.absence.NotePresent(&r.evidence)
	if stopping && r.isStopUnanswered(attempt) {
		r.giveUp(i, execution.Why{})
		return time.Time{}
	}

	askAt := r.nextAsk(i)
	switch {
	case !connected || !state.freshSince.Equal(r.evidence.FreshSince):
		askAt = r.now
	case state.unanswered > 0 && !r.now.Before(askAt) && !r.evidence.HasObserved(state.askedAt, time.Second):
		// The answer may be among the reports that are still unread.
		askAt = r.now.Add(min(max(r.now.Sub(r.evidence.ReportsReadTo), evidencePoll), firstAskDelay))
	case state.ignored >= maxIgnored && !r.now.Before(askAt) && !stopping:
		r.send(r.cancelCommand(attempt, execution.NoAck))
		detail := text.New("instance-never-acknowledged", "instance %s never acknowledged it", attempt.Instance)
		r.giveUp(i, execution.NewWhy(execution.NoAck, detail))
		return time.Time{}
	}
	if !r.now.Before(askAt) {
		r.ask(i, instance)
		askAt = r.nextAsk(i)
	}
	switch {
	case stopping:
		return instant.Earliest(askAt, r.reviewStopping(attempt))
	case attempt.InInstanceQueue():
		return instant.Earliest(askAt, r.reviewQueued(i, instance))
	default:
		return instant.Earliest(askAt, r.enforceTimeout(i))
	}
}

// nextAsk returns when the item's open attempt is due another command.
func (s *step) nextAsk(i int) time.Time {
	attempt, state, slot := s.Items[i].Open(), &s.states[i], s.job.UndecidedSince
	switch lastContact := instant.Latest(attempt.HeardAt, state.askedAt); {
	case state.unanswered > 0:
		return state.askedAt.Add(askDelay(state.unanswered))
	case !attempt.StopAt.IsZero() && state.askedAt.Before(attempt.StopAt):
		return attempt.StopAt
	case !attempt.StopAt.IsZero():
		return state.askedAt.Add(maxAskDelay)
	case !attempt.Native:
		return lastContact.Add(fireflyProbeInterval)
	case lastContact.Before(slot):
		return slot
	case attempt.HeardAt.Before(slot):
		return lastContact.Add(evidencePoll) // The last answer is from before the undecided slot, and proves nothing about it.
	default:
		return lastContact.Add(nativeProbeInterval)
	}
}

// mayChangeSession reports whether an attempt can be asked about on another session of its process.
// Asking a Firefly client means repeating the trigger, which starts it again if the client has restarted under the same instance id.
func (s *step) mayChangeSession(attempt *execution.Attempt) bool {
	return attempt.Native || !attempt.StopAt.IsZero() || s.Def.OnLost != job.FailLost && fireflyRemembers(attempt, s.now)
}

func fireflyRemembers(attempt *execution.Attempt, now time.Time) bool {
	return now.Sub(instant.Latest(attempt.DispatchedAt, attempt.HeardAt)) < fireflyMemory
}

// ask sends the command that the open attempt is due. instance is the attempt's own process.
func (r *review) ask(i int, instance *message.Instance) {
	attempt, state := r.Items[i].Open(), &r.states[i]
	// A gateway may be to blame for the lack of an answer, so the sessions take turns.
	at := slices.Index(instance.Sessions, attempt.Session)
	if at < 0 || state.unanswered > 0 && r.mayChangeSession(attempt) {
		attempt.Session = instance.Sessions[(at+1)%len(instance.Sessions)]
	}
	state.askedAt, state.freshSince = r.now, r.evidence.FreshSince
	switch accepted := !attempt.AcceptedAt.IsZero(); {
	case !attempt.StopAt.IsZero():
		r.send(r.cancelCommand(attempt, attempt.Reason))
	case attempt.Native && (accepted || instance.Draining || !r.hasHandler()):
		r.send(r.command(message.Query, attempt))
	case r.hasHandler() && (!accepted || fireflyRemembers(attempt, r.now)):
		attempt.Repeats++
		r.markChanged()
		r.send(r.triggerCommand(i))
	default:
		return // A repeat could start it again. Its session will bring the result.
	}
	state.unanswered++
}
