package shard

import (
	"fmt"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/message"
)

// UnloadedExecutions returns the executions that batch has news of, and that are no
// longer in memory. Read needs them from history, since a late result counts.
func (s *Shard) UnloadedExecutions(batch message.ReportBatch) []ident.Execution {
	var ids []ident.Execution
	for i := range batch.Reports {
		if report := &batch.Reports[i]; (report.Kind.IsResult() || stillHas(report)) && s.runs[report.Attempt.Execution] == nil {
			ids = append(ids, report.Attempt.Execution)
		}
	}
	return ids
}

// ApplyReports takes in a batch of reports, whose reading began at began. history has
// as many of the Forgotten executions as the store does.
func (s *Shard) ApplyReports(batch message.ReportBatch, history []*execution.Execution, began, now time.Time) {
	for _, finished := range history {
		s.addRun(&run{Execution: finished, stored: History})
	}
	// A review looks at every item, so an execution that has many gets one for the whole batch.
	var large []*run
	for _, report := range batch.Reports {
		// Gateways follow the database's clock even through a jump that is not trusted here.
		if ahead := report.At.Sub(now); ahead > 0 {
			report.At = now
			if !report.StartedAt.IsZero() {
				report.StartedAt = report.StartedAt.Add(-ahead)
			}
		}
		switch r := s.take(&report, now); {
		case r == nil:
		case len(r.Items) <= manyItems:
			s.review(r, now)
		case !slices.Contains(large, r):
			large = append(large, r)
		}
	}
	for _, r := range large {
		if !r.State.Finished() {
			s.review(r, now)
		}
	}
	for _, finished := range history {
		if r := s.runs[finished.ID]; r != nil && !r.changed {
			delete(s.runs, r.ID)
		}
	}
	s.reportPosition = batch.Position
	if began.After(now) || s.reportsReadTo.After(now) {
		s.reportsReadTo = time.Time{} // The clock has been set back.
	} else if batch.Drained {
		s.reportsReadTo = began
	}
}

// take returns the execution that must be reviewed because of the report, or nil.
func (s *Shard) take(report *message.Report, now time.Time) *run {
	if report.Kept {
		// This leaves with the commit that records the result, or after it.
		s.send(message.Command{Kind: message.Release, Session: report.Session, Attempt: report.Attempt}, now)
	}
	r := s.runs[report.Attempt.Execution]
	var i int
	var attempt *execution.Attempt
	if r != nil {
		i, attempt = r.Find(report.Attempt.Nonce)
	}
	if attempt != nil && attempt.Process != "" && report.Process != "" && report.Process != attempt.Process {
		return nil
	}
	// Executors tell times as so long ago, so a result that was held up on its way has them late by that much.
	if attempt != nil && report.Kind.IsResult() && !attempt.StartedAt.IsZero() && report.StartedAt.After(attempt.StartedAt) {
		report.At, report.StartedAt = attempt.StartedAt.Add(report.At.Sub(report.StartedAt)), attempt.StartedAt
	}
	if report.Headway != nil {
		s.takeHeadway(r, i, attempt, report, now)
	}
	switch {
	case attempt == nil:
		if report.Hold > 0 {
			// It has been taken back, and the process has missed that.
			s.send(message.Command{Kind: message.Withdraw, Session: report.Session, Attempt: report.Attempt}, now)
		}
		return nil
	case attempt.Outcome == "":
		s.takeNews(r, i, report, now)
	case attempt.Outcome == execution.Unknown && report.Kind.IsResult():
		s.takeLateResult(r, i, attempt, report)
	case attempt.Outcome == execution.Unknown && stillHas(report):
		return s.takeReturn(r, i, attempt, report, now)
	default:
		return nil
	}
	if r.State.Finished() {
		before := r.State
		r.Settle()
		if j := s.job(r.Job); j != nil && j.def != nil && r.State == api.Succeeded && before != api.Succeeded {
			s.askForFollowUps(r, j.def, now)
			s.resolveTroubles(j, now)
		}
		return nil
	}
	return r
}

// takeNews takes a report about the item's open attempt.
func (s *Shard) takeNews(r *run, i int, report *message.Report, now time.Time) {
	attempt := r.Items[i].Open()
	accepted := !attempt.AcceptedAt.IsZero()
	switch report.Kind {
	case message.Accepted, message.Started:
		s.hear(r, i, report)
		if report.Hold > 0 {
			s.takeHold(r, i, report, now)
		}
	case message.Succeeded, message.Failed, message.Cancelled, message.HandedOver:
		s.hear(r, i, report)
		s.takeResult(r, i, report)
	case message.Refused:
		if attempt.StartedAt.IsZero() {
			s.move(r, i, report.Error, now)
		} else {
			// A Firefly client that has restarted can refuse the repeat of what it once ran.
			s.giveUp(r, i, noLongerHeld(attempt), now)
		}
	case message.Disowned:
		if accepted && !attempt.OnHold() {
			s.giveUp(r, i, noLongerHeld(attempt), now)
		} else {
			s.move(r, i, "it never received the trigger", now)
		}
	case message.Undelivered:
		// A gateway speaks only for its own command. After a repeat, another may have got through.
		if !accepted && attempt.Repeats == 0 {
			s.move(r, i, report.Error, now)
		}
	case message.Written:
		if !accepted {
			r.watches[i].ignored++
		}
	}
}

func noLongerHeld(attempt *execution.Attempt) execution.Why {
	return execution.Why{Reason: execution.Lost, Detail: fmt.Sprintf("instance %s no longer has it", attempt.Instance)}
}

// hear notes that the process has the item's open attempt.
func (s *Shard) hear(r *run, i int, report *message.Report) {
	attempt, w := r.Items[i].Open(), &r.watches[i]
	at := latest(report.At, attempt.DispatchedAt)
	if !report.StartedAt.IsZero() {
		at = latest(report.StartedAt, attempt.DispatchedAt)
	}
	// The report may be old, with its result still on the way, so it shows nothing of the time since.
	attempt.HeardAt, attempt.Session = latest(attempt.HeardAt, report.At), report.Session
	w.asks, w.ignored = 0, 0
	if attempt.AcceptedAt.IsZero() {
		attempt.AcceptedAt = at
		delete(r.refusals, attempt.Process)
		// A delivery that was held up makes the execution as late as a fire that was.
		r.Backlog = r.Backlog || r.def.Misfire.Policy == job.CatchUp && r.Cause == execution.Scheduled &&
			!r.Queued && len(r.Items[i].Attempts) == 1 && at.Sub(r.ScheduledAt) > r.def.Offset+backlogAfter
		s.touch(r)
	}
	if attempt.StartedAt.IsZero() && (report.Kind == message.Started || !attempt.Native) {
		attempt.StartedAt = at
		s.touch(r)
	}
	if !attempt.Native {
		s.touch(r) // After a restart, HeardAt says whether a repeat is safe.
	}
}
