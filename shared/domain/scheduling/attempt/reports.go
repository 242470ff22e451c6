package attempt

import (
	"time"

	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/instant"
	"github.com/hotaru/hotaru/shared/domain/text"
	"github.com/hotaru/hotaru/shared/message"
)

// MatchKind says how a report stands to the attempt that it names.
type MatchKind uint8

// The kinds of match.
const (
	// NoMatch is a report that needs nothing more.
	NoMatch MatchKind = iota
	// OpenAttempt is a report about an open attempt. It goes to ApplyReport.
	OpenAttempt
	// LateResult is the result of an attempt that was given up. It goes to ApplyLateResult.
	LateResult
	// Returned says that a process still has an attempt that was given up. It goes to Reopen or Dismiss.
	Returned
)

// Match is the attempt that a report is about. It is good until the execution's items change.
type Match struct {
	Kind    MatchKind
	item    int
	attempt *execution.Attempt
}

// MattersWhenFinished reports whether a report can change an execution that has ended.
func MattersWhenFinished(report *message.Report) bool {
	return report.Kind.IsResult() || processStillHasIt(report)
}

// processStillHasIt reports whether a report says that its process runs the attempt, or has it on hold.
func processStillHasIt(report *message.Report) bool {
	return report.Kind == message.Started || report.Hold > 0
}

// Receive is the first step for every report. It corrects the report's times, acknowledges it, records its progress,
// and finds its attempt. t is nil if the execution is unknown.
func (d *Dispatcher) Receive(t *Tracker, report *message.Report, now time.Time) (Match, Result) {
	s := d.newStep(t, Job{}, now)
	if report.Kept {
		// Like every command, this is sent only once the result is committed.
		s.send(replyTo(report, message.ReleaseResult))
	}
	var m Match
	if t != nil {
		m.item, m.attempt = t.Find(report.Attempt.Nonce)
	}
	if m.attempt != nil && m.attempt.Process != "" && report.Process != "" && report.Process != m.attempt.Process {
		return Match{}, Result{}
	}
	correctTimes(report, m.attempt, now)
	if report.Progress != nil {
		s.applyProgress(m, report)
	}
	switch {
	case m.attempt == nil:
		if report.Hold > 0 {
			// The attempt has been taken back, and the process has missed that.
			s.send(replyTo(report, message.Withdraw))
		}
	case m.attempt.Outcome == "":
		m.Kind = OpenAttempt
	case m.attempt.Outcome == execution.OutcomeUnknown && report.Kind.IsResult():
		m.Kind = LateResult
	case m.attempt.Outcome == execution.OutcomeUnknown && processStillHasIt(report):
		m.Kind = Returned
	}
	return m, s.result
}

// correctTimes moves back the times of a report that are known to be too late. attempt may be nil.
func correctTimes(report *message.Report, attempt *execution.Attempt, now time.Time) {
	// Gateways follow the database's clock even through a jump that is not trusted here.
	if ahead := report.At.Sub(now); ahead > 0 {
		report.At = now
		if !report.StartedAt.IsZero() {
			report.StartedAt = report.StartedAt.Add(-ahead)
		}
	}
	// Executors send times as "so long ago", so a result that was delayed on its way has them late by that delay.
	if attempt != nil && report.Kind.IsResult() && !attempt.StartedAt.IsZero() && report.StartedAt.After(attempt.StartedAt) {
		report.At, report.StartedAt = attempt.StartedAt.Add(report.At.Sub(report.StartedAt)), attempt.StartedAt
	}
}

// applyProgress records an attempt's checkpoint and progress, unless its item has gone on without it.
func (s *step) applyProgress(m Match, report *message.Report) {
	attempt, reported := m.attempt, report.Progress
	current := attempt != nil && s.Items[m.item].Current(attempt) && (attempt.Outcome == "" || attempt.Outcome == execution.OutcomeUnknown)
	if reported.Sequence > 0 && !report.Kind.IsResult() {
		// This leaves with the commit that records the checkpoint, or after it.
		confirm := replyTo(report, message.Confirm)
		confirm.Sequence, confirm.Stale = reported.Sequence, !current
		s.send(confirm)
	}
	if !current {
		return
	}
	item := &s.Items[m.item]
	if reported.Sequence > attempt.Sequence {
		attempt.Sequence, item.Checkpoint = reported.Sequence, reported.Checkpoint
		s.markChanged()
	}
	progress := execution.Progress{Done: reported.Done, Total: reported.Total}
	if progress != (execution.Progress{}) && progress != item.Progress {
		item.Progress = progress
		s.markChanged()
	}
}

// ApplyReport takes in a report that matches an OpenAttempt. The execution then needs a Review.
func (d *Dispatcher) ApplyReport(t *Tracker, j Job, m Match, report *message.Report, now time.Time) Result {
	s := d.newStep(t, j, now)
	s.applyReport(m.item, report)
	return s.result
}

func (s *step) applyReport(i int, report *message.Report) {
	attempt := s.Items[i].Open()
	accepted := !attempt.AcceptedAt.IsZero()
	switch report.Kind {
	case message.Accepted, message.Started:
		s.noteAnswer(i, report)
		if report.Hold > 0 {
			s.applyHold(i, report)
		}
	case message.Succeeded, message.Failed, message.Cancelled, message.HandedOver:
		s.noteAnswer(i, report)
		s.applyResult(i, report)
	case message.Refused:
		if attempt.StartedAt.IsZero() {
			s.takeBackRefused(i, errorOf(report))
		} else {
			// A Firefly client that has restarted can refuse the repeat of what it once ran.
			s.giveUp(i, noLongerHeld(attempt))
		}
	case message.Disowned:
		if accepted && !attempt.OnHold() {
			s.giveUp(i, noLongerHeld(attempt))
		} else {
			s.takeBackRefused(i, missedTrigger)
		}
	case message.Undelivered:
		// A gateway speaks only for its own command. After a repeat, another may have got through.
		if !accepted && attempt.Repeats == 0 {
			s.takeBackRefused(i, errorOf(report))
		}
	case message.Written:
		if !accepted {
			s.states[i].ignored++
		}
	}
}

func noLongerHeld(attempt *execution.Attempt) execution.Why {
	return execution.NewWhy(execution.Lost, text.New("instance-no-longer-has-attempt", "instance %s no longer has it", attempt.Instance))
}

// noteAnswer records that the process has the item's open attempt.
func (s *step) noteAnswer(i int, report *message.Report) {
	attempt, state := s.Items[i].Open(), &s.states[i]
	at := instant.Latest(report.At, attempt.DispatchedAt)
	if !report.StartedAt.IsZero() {
		at = instant.Latest(report.StartedAt, attempt.DispatchedAt)
	}
	// The report may be old, with its result still on the way, so it shows nothing of the time since.
	attempt.HeardAt, attempt.Session = instant.Latest(attempt.HeardAt, report.At), report.Session
	state.unanswered, state.ignored = 0, 0
	if attempt.AcceptedAt.IsZero() {
		attempt.AcceptedAt = at
		delete(s.refusals, attempt.Process)
		// A late delivery makes a slot backlog, as a late fire does.
		firstDelivery := s.Cause == execution.Scheduled && !s.WaitedInLine && len(s.Items[i].Attempts) == 1
		if firstDelivery && s.Def.Misfire.Policy == job.CatchUp && s.IsLate(at) {
			s.Backlog = true
		}
		s.markChanged()
	}
	if attempt.StartedAt.IsZero() && (report.Kind == message.Started || !attempt.Native) {
		attempt.StartedAt = at
		s.markChanged()
	}
	if !attempt.Native {
		s.markChanged() // After a restart, HeardAt says whether a repeat is safe.
	}
}
