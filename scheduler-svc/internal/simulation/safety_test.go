package simulation_test

import (
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/message"
)

// These are the checks of P8: work that has not begun is not lost, and work that may be running is not overlapped.

// safety is what those checks keep of an attempt.
type safety struct {
	// job is the version that it runs under.
	job spec.Job
	// writtenLate is set if its first trigger was written to a process that had been dead for more than a quarter of a second.
	written, writtenLate bool
	// hold is the latest of its holds that the bus has, and released the latest that a commit has ended.
	hold, released int
	// holdAt is the place of that hold among its shard's reports.
	holdAt int64
	// dismissible is set if, once given up, it has no place to come back to.
	dismissible bool
}

func (s *safety) note(e *execution.Execution, attempt *execution.Attempt) {
	item, _ := e.Find(attempt.Nonce)
	s.released = attempt.Released
	s.dismissible = s.dismissible || attempt.Forced || e.Retries > 0 || !e.Items[item].Current(attempt)
}

func (v *witness) written(command *message.Command, s *session) {
	seen, p := v.attempts[command.Attempt], s.process
	if command.Kind != message.Trigger || seen == nil || seen.written {
		return
	}
	// The process's last word may have been held up on its way, or have waited for a frozen gateway.
	lastWord := max(p.diedAt, p.cutUntil, s.gateway.frozenUntil)
	seen.written, seen.writtenLate = true, p.dead && v.w.now-lastWord > 255*ms
}

// published sees a report as it reaches its place on the bus.
func (v *witness) published(report message.Report, position int64) {
	seen := v.attempts[report.Attempt]
	switch {
	case seen == nil:
	case report.Hold > seen.hold:
		seen.hold, seen.holdAt = report.Hold, position
	case report.Kind == message.Started && seen.givenUp && v.w.clock.now().Sub(report.At) < second && !v.w.clockMoved():
		v.returns = append(v.returns, comeback{report.Attempt, position})
	}
}

// checkNotBegun is for an attempt that has just been given up.
func (v *witness) checkNotBegun(id ident.Attempt, attempt *execution.Attempt, seen *witnessedAttempt) {
	p := v.processes[seen.process]
	switch {
	case !p.holds || attempt.Forced:
	case seen.hold > max(seen.released, attempt.Released) && seen.holdAt <= v.read[id.Execution.Shard()]:
		broken("P8", "attempt %s was given up as %s, though %s had said that it was on hold", id, attempt.Reason, p.id)
	case seen.writtenLate:
		broken("P8", "attempt %s was given up as %s, and was sent to %s well after that had died", id, attempt.Reason, p.id)
	}
}

// checkStillRunning holds that a live handler has its place taken away only as docs/jobs.md says.
func (v *witness) checkStillRunning(id ident.Attempt, attempt *execution.Attempt, seen *witnessedAttempt) {
	w, p := v.w, v.processes[seen.process]
	if seen.start == nil || seen.start.result != "" || p.dead || !p.native || attempt.Forced || w.clockMoved() {
		return
	}
	lostAfter := 5 * time.Minute
	if seen.job.LostAfter != "" {
		lostAfter = must(time.ParseDuration(string(seen.job.LostAfter)))
	}
	stopsItself := seen.job.OnLost == "failover" && seen.job.Dispatch.Mode != "broadcast"
	// Whatever keeps commands or answers from getting through makes a process silent too.
	muted := w.has[lostMessages] || w.has[lateMessages] || w.has[gatewayFaults]
	switch {
	case muted && (attempt.Reason == execution.NoAck || !attempt.StopAt.IsZero()):
	case p.troubledFrom == 0:
		broken("P8", "attempt %s was given up as %s, while %s was connected and running it", id, attempt.Reason, p.id)
	case !stopsItself && !p.seenToClose && w.now-p.troubledFrom < lostAfter:
		broken("P8", "attempt %s was given up as %s, while %s had been silent for %s at most", id, attempt.Reason, p.id, w.now-p.troubledFrom)
	}
}

// comeback is a report that an attempt runs which was given up, with its place among its shard's reports.
type comeback struct {
	attempt  ident.Attempt
	position int64
}

// checkReturns holds that an attempt has its place again once the scheduler has read that it still runs.
func (v *witness) checkReturns() {
	v.returns = slices.DeleteFunc(v.returns, func(back comeback) bool {
		seen, read := v.attempts[back.attempt], back.position <= v.read[back.attempt.Execution.Shard()]
		if read && seen.givenUp && !seen.dismissible && !v.jobs[seen.job.ID].wasDeleted {
			broken("P8", "attempt %s is still given up, though %s has come back with it", back.attempt, seen.process)
		}
		return read
	})
}

// checkOverlap holds that an execution begins beside a running handler of its job only if that was given up.
func (v *witness) checkOverlap(id ident.Attempt) {
	doc := v.attempts[id].job
	first := !v.begun[id.Execution]
	v.begun[id.Execution] = true
	if !first || doc.Overlap.Policy == "allow" {
		return
	}
	for _, p := range v.w.processes {
		for _, t := range p.held {
			other := v.attempts[t.id]
			if t.work.Job != doc.ID || t.id.Execution == id.Execution || t.startedAt == 0 || t.result != "" || p.dead {
				continue
			}
			if !other.givenUp {
				broken("P8", "execution %s began under the policy %s, while attempt %s was running on %s", id.Execution, doc.Overlap.Policy, t.id, p.id)
			}
		}
	}
}
