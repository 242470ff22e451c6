package chaos

import (
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
)

// misfireGrace is that of every job, and a second more.
const misfireGrace = 6 * time.Second

// explainsMisfire reports whether an outage of Hotaru made the slots of a gap late. A fault
// of an executor does not, and neither does the API, however busy or broken.
func (t *trial) explainsMisfire(gap api.Gap) bool {
	// The latest missed slot may have run, and so be left out of the gap.
	if !t.outage(gap.Last, gap.Last.Add(misfireGrace+time.Second)) {
		return false
	}
	if t.outage(gap.First, gap.First.Add(misfireGrace)) {
		return true
	}
	// An outage also makes misfires of the slots that were waiting for news of an earlier execution.
	return t.job.Overlap.Policy != "allow" && slices.ContainsFunc(t.Harms, func(h Harm) bool {
		return h.Effect != APIOutage && h.touches(gap.First, gap.First.Add(misfireGrace), aftermath)
	})
}

// checkSkip checks that a skipped execution names one that was in its way, and had no room to wait.
func (t *trial) checkSkip(s *slot, e api.ExecutionDetail) {
	blocker := t.job.execution(e.Blocker)
	switch {
	case blocker == nil || blocker.CreatedAt.After(e.CreatedAt):
		t.find(Starved, s, "%s was skipped, and names no earlier execution", e.ID)
	case !t.mayHaveBlocked(blocker, e.ScheduledAt):
		t.find(Starved, s, "%s was skipped for %s, which had ended", e.ID, blocker.ID)
	case t.job.Overlap.Policy == "replace", t.job.Overlap.Policy == "queue" && t.waitingAt(e, blocker) < max(t.job.Overlap.Limit, 1):
		t.find(Starved, s, "%s was skipped, though it could have waited", e.ID)
	}
}

// mayHaveBlocked reports whether an execution was still at work at a slot, or Hotaru had no way to know that it was not.
func (t *trial) mayHaveBlocked(blocker *api.ExecutionDetail, slot time.Time) bool {
	justBefore := slot.Add(-t.Transit)
	began := false
	for _, try := range t.tries {
		if try.Execution != blocker.ID {
			continue
		}
		began = true
		if try.End != nil && (try.End.At.After(justBefore) || t.outOfTouch(try.Instance, justBefore, slot)) {
			return true
		}
	}
	// Otherwise only Hotaru's account can say how long it waited, or kept its place for a process that had gone.
	unknown := !began || slices.ContainsFunc(blocker.Attempts, func(a api.Attempt) bool { return everGivenUp(blocker, a) })
	return unknown && (blocker.EndedAt.After(justBefore) || t.outage(justBefore, slot))
}

// waitingAt counts the executions that may have been in the job's queue when e was created.
func (t *trial) waitingAt(e api.ExecutionDetail, blocker *api.ExecutionDetail) (count int) {
	for i := range t.job.Executions {
		other := &t.job.Executions[i]
		// The blocker can itself be in the queue, behind an execution that is catching up.
		hadItsTurn := other == blocker && !other.StartedAt.IsZero() && other.StartedAt.Before(e.CreatedAt)
		if !hadItsTurn && other.ScheduledAt.Before(e.ScheduledAt) && other.EndedAt.After(e.CreatedAt) {
			count++
		}
	}
	return count
}
