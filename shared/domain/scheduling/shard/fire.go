package shard

import (
	"time"

	"github.com/hotaru/hotaru/shared/domain/auditlog"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/admission"
	"github.com/hotaru/hotaru/shared/domain/scheduling/firing"
	"github.com/hotaru/hotaru/shared/domain/scheduling/instant"
	"github.com/hotaru/hotaru/shared/domain/text"
)

// wakeJob does what a job's timer was set for, and returns how many executions that made.
func (s *Shard) wakeJob(j *jobState, now time.Time) (fired int) {
	switch pause := j.Pause; {
	case j.State() == firing.Dormant:
		s.activate(j)
	case j.State() == firing.Deleted:
		s.purge(j, now)
	case pause != nil:
		s.resume(j, pause.Until.Add(-1)) // A slot at the very end of the pause runs.
		s.audit(Request{Actor: "hotaru", Reason: "the pause has expired"}, auditlog.ResumeJob, j, pause, nil, now)
		s.pending.urgent = true
	case s.mustAwaitEvidence(j, now):
		first := s.firstInLine(j)
		j.Await(first.ID)
		s.reviews.setNow(first, now)
	default:
		return s.fire(j, now.Add(-j.Def().SpreadOffset), now)
	}
	return 0
}

// isOverlapInDoubt reports whether the job's next slot may overlap an execution of which it is not known whether it is still at work.
func (s *Shard) isOverlapInDoubt(j *jobState, now time.Time) bool {
	if j.Def().Overlap.Policy == job.Allow || !j.line.BlocksNextSlot(j.LastDue(), j.NextDue()) {
		return false
	}
	first := s.firstInLine(j)
	evidence := s.monitor.Evidence(first.Def.Executor, now)
	return !first.IsKnownActiveAt(j.NextDue(), &evidence, now)
}

// mustAwaitEvidence reports whether the job's next slot cannot be decided yet: an outage must not pass for a slow handler.
// If there is room in the job's queue it can, since the slot then runs either way.
func (s *Shard) mustAwaitEvidence(j *jobState, now time.Time) bool {
	return s.isOverlapInDoubt(j, now) && !j.line.HasRoom(j.Def().Overlap)
}

// fire makes an execution for each slot up to until that is to run, and returns how many it made.
func (s *Shard) fire(j *jobState, until, now time.Time) int {
	s.gatherFiring(j, s.planner.SkipRestored(&j.Job, now), now)
	joinsBacklog := j.line.Backlog(j.LastDue()) == admission.Draining
	inDoubt := s.isOverlapInDoubt(j, now)
	var wait firing.Wait
	if j.Awaited() != 0 {
		wait.StillRunning = !inDoubt && j.line.Len() > 0 && j.line.First().ID == j.Awaited()
		wait.OutageEndedAt = s.monitor.Evidence(j.Def().Executor, now).FreshSince
	}
	due := s.planner.TakeDue(&j.Job, wait, until, now)
	s.gatherFiring(j, due, now)
	for _, slot := range due.Slots {
		s.pending.LatestSlot = instant.Latest(s.pending.LatestSlot, slot)
		e := s.newExecution(j, execution.Scheduled, slot, now)
		e.Backlog = joinsBacklog || due.CatchingUp && (len(due.Slots) > 1 || e.IsLate(now))
		s.submitOrSkip(e, conflict{blocker: j.line.BlockerAt(e.DueAt()), inDoubt: inDoubt}, now)
	}
	s.planDelay(j, now)
	s.resetTimer(j)
	return len(due.Slots)
}

// gatherFiring adds what the planner has done with a job to the pending changes.
func (s *Shard) gatherFiring(j *jobState, result firing.Result, now time.Time) {
	if result.CursorMoved {
		s.pending.addJob(j, cursorChanged)
	}
	for _, gap := range result.Misfires {
		slot := gap.Last.In(j.Def().Schedule.Zone()).Format(time.RFC3339)
		detail := text.New("trouble-misfire", "not fired within its grace: the slot %s", slot)
		s.troubles.raise(j, occurrence{kind: job.TroubleMissed, count: gap.Slots, detail: detail}, now)
	}
}

// settleDueSlots makes an execution or a gap of every slot that is due. It goes before a change to the job's schedule or pause.
func (s *Shard) settleDueSlots(j *jobState, now time.Time) {
	if j.Def() == nil {
		return
	}
	if j.Pause != nil || s.firingHeld {
		s.gatherFiring(j, s.planner.Skip(&j.Job, now), now)
	}
	for until := now.Add(-j.Def().SpreadOffset); j.HasSlotBy(until); {
		s.fire(j, until, now)
	}
}

// planDelay plans the next slot of a fixed delay, counted from end, unless it has one or the execution of its last slot has yet to end.
func (s *Shard) planDelay(j *jobState, end time.Time) {
	if !j.HasUnplannedDelay() || j.line.Contains(func(e *admission.Entry) bool { return e.Cause == execution.Scheduled }) {
		return
	}
	j.PlanDelay(end)
	if !j.Cursor.Next.IsZero() {
		s.pending.addJob(j, cursorChanged)
		s.resetTimer(j)
	}
}
