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

func (s *safety) update(e *execution.Execution, attempt *execution.Attempt) {
	item, _ := e.Find(attempt.Nonce)
	s.released = attempt.EndedHold
	s.dismissible = s.dismissible || attempt.Forced || e.ManualRetries > 0 || !e.Items[item].Current(attempt)
}

func (ck *checker) written(command *message.Command, s *session) {
	seen, p := ck.attempts[command.Attempt], s.process
	if command.Kind != message.Trigger || seen == nil || seen.written {
		return
	}
	// The process's last frame may have been held up on its way, or have waited for a frozen gateway.
	lastFrame := max(p.diedAt, p.cutUntil, s.gateway.frozenUntil)
	seen.written, seen.writtenLate = true, p.dead && ck.w.now-lastFrame > 255*ms
}

// published sees a report as it reaches its place on the bus.
func (ck *checker) published(report message.Report, position int64) {
	seen := ck.attempts[report.Attempt]
	switch {
	case seen == nil:
	case report.Hold > seen.hold:
		seen.hold, seen.holdAt = report.Hold, position
	case report.Kind == message.Started && seen.givenUp && ck.w.clock.now().Sub(report.At) < second && !ck.w.clockMoved():
		ck.returns = append(ck.returns, returnReport{report.Attempt, position})
	}
}

// checkNotBegun is for an attempt that has just been given up.
func (ck *checker) checkNotBegun(id ident.Attempt, attempt *execution.Attempt, seen *trackedAttempt) {
	p := ck.processes[seen.process]
	switch {
	case !p.holds || attempt.Forced:
	case seen.hold > max(seen.released, attempt.EndedHold) && seen.holdAt <= ck.read[id.Execution.Shard()]:
		violate("P8", "attempt %s was given up as %s, though %s had said that it was on hold", id, attempt.Reason, p.id)
	case seen.writtenLate:
		violate("P8", "attempt %s was given up as %s, and was sent to %s well after that had died", id, attempt.Reason, p.id)
	}
}

// checkStillRunning verifies that a live handler has its place taken away only as docs/reference/jobs.md says.
func (ck *checker) checkStillRunning(id ident.Attempt, attempt *execution.Attempt, seen *trackedAttempt) {
	w, p := ck.w, ck.processes[seen.process]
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
	case p.faultyFrom == 0:
		violate("P8", "attempt %s was given up as %s, while %s was connected and running it", id, attempt.Reason, p.id)
	case !stopsItself && !p.seenToClose && w.now-p.faultyFrom < lostAfter:
		violate("P8", "attempt %s was given up as %s, while %s had been silent for %s at most", id, attempt.Reason, p.id, w.now-p.faultyFrom)
	}
}

// returnReport is a report that an attempt runs which was given up, with its place among its shard's reports.
type returnReport struct {
	attempt  ident.Attempt
	position int64
}

// checkReturns verifies that an attempt has its place again once the scheduler has read that it still runs.
func (ck *checker) checkReturns() {
	ck.returns = slices.DeleteFunc(ck.returns, func(back returnReport) bool {
		seen, read := ck.attempts[back.attempt], back.position <= ck.read[back.attempt.Execution.Shard()]
		if read && seen.givenUp && !seen.dismissible && !ck.jobs[seen.job.ID].wasDeleted {
			violate("P8", "attempt %s is still given up, though %s has come back with it", back.attempt, seen.process)
		}
		return read
	})
}

// checkOverlap verifies that an execution begins beside a running handler of its job only if that was given up.
func (ck *checker) checkOverlap(id ident.Attempt) {
	doc := ck.attempts[id].job
	first := !ck.begun[id.Execution]
	ck.begun[id.Execution] = true
	if !first || doc.Overlap.Policy == "allow" {
		return
	}
	for _, p := range ck.w.processes {
		for _, t := range p.held {
			other := ck.attempts[t.id]
			if t.work.Job != doc.ID || t.id.Execution == id.Execution || t.startedAt == 0 || t.result != "" || p.dead {
				continue
			}
			if !other.givenUp {
				violate("P8", "execution %s began under the policy %s, while attempt %s was running on %s", id.Execution, doc.Overlap.Policy, t.id, p.id)
			}
		}
	}
}
