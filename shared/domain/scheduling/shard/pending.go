package shard

import (
	"time"

	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/job"
)

// pending is what has changed since the last TakeChanges. The planner, the dispatcher and the trouble log keep their own changes.
type pending struct {
	Changes
	// jobs and executions are in the order of their first change. They are turned into writes only when the changes are taken.
	jobs       []*jobState
	executions []*executionState
	purged     []*jobState
	urgent     bool
}

func (p *pending) addJob(j *jobState, change jobChange) {
	if j.change == jobUnchanged {
		p.jobs = append(p.jobs, j)
	}
	j.change = max(j.change, change)
}

func (p *pending) addExecution(e *executionState) {
	if e.changed {
		return
	}
	e.changed = true
	p.executions = append(p.executions, e)
	if e.job != nil {
		e.job.changedExecutions++
	}
}

// eventSummary is the part of an execution whose every change makes a new revision, and an event.
type eventSummary struct {
	state            execution.State
	reason           execution.Reason
	attempts         int
	unconfirmedStops int
}

func summarize(e *execution.Execution) eventSummary {
	return eventSummary{e.State, e.Reason, e.Attempts(), e.UnconfirmedStops()}
}

// Urgency returns how soon TakeChanges should be called.
func (s *Shard) Urgency() Urgency {
	switch {
	case s.pending.urgent || s.dispatcher.HasUrgentCommands():
		return CommitNow
	case len(s.pending.jobs)+len(s.pending.executions) > 0 || s.troubles.hasChanges() || s.dispatcher.HasCommands():
		return CommitSoon
	default:
		return NoChanges
	}
}

// UncommittedFires returns how many executions have changed since the last TakeChanges, if any is a new slot's.
func (s *Shard) UncommittedFires() int {
	if s.pending.LatestSlot.IsZero() {
		return 0
	}
	return len(s.pending.executions)
}

// TakeChanges returns all that was decided since the last call. The shard goes
// on as if it were committed. In a burst, fires go to the journal.
func (s *Shard) TakeChanges(now time.Time, burst bool) Changes {
	p := &s.pending
	p.Lease, p.ReportPosition = s.lease, s.reportPosition
	p.Serial = s.ids.NextSerial(now) // It also tells the age of a row in the outbox.
	p.PreviousSerial, s.storedSerial = s.storedSerial, p.Serial
	if s.storedZoneRelease != s.zones.Release {
		p.ZoneRelease, s.storedZoneRelease = s.zones.Release, s.zones.Release
	}
	p.Gaps = s.planner.TakeGaps()
	p.Commands, p.Transient = s.dispatcher.TakeCommands()
	p.Troubles = s.troubles.takeChanges()

	// The flush goes first: a job whose earlier fire it writes has two changes, and so stays out of the new entry.
	s.journal.flush(p, s.publishesEvents)
	if burst {
		s.journal.addFires(p, s.executions)
	}
	s.writePurges()
	s.writeJobs(now)
	s.writeExecutions(now)

	changes := p.Changes
	s.pending = pending{}
	return changes
}

func (s *Shard) writePurges() {
	p := &s.pending
	for _, j := range p.purged {
		if j.change != jobUnchanged {
			continue // It has been saved again meanwhile, and keeps its row.
		}
		delete(s.jobs, j.ID)
		p.Purged = append(p.Purged, j.Key)
		for version := max(j.Version-job.KeptVersions, 1); version < j.Version; version++ {
			p.Expired = append(p.Expired, job.Version{Key: j.Key, Version: version})
		}
	}
}

func (s *Shard) writeJobs(now time.Time) {
	p := &s.pending
	for _, j := range p.jobs {
		if j.change == recordChanged {
			p.Jobs = append(p.Jobs, j.Record)
		} else {
			p.Cursors = append(p.Cursors, CursorMove{Job: j.Key, From: j.storedNext, To: j.Cursor})
		}
		j.storedNext, j.change = j.Cursor.Next, jobUnchanged
		s.deactivateIfIdle(j, now)
	}
}

func (s *Shard) writeExecutions(now time.Time) {
	p := &s.pending
	p.Executions = make([]ExecutionWrite, 0, len(p.executions))
	for _, e := range p.executions {
		to := inUnfinished
		if e.State.Finished() {
			to = inHistory
			delete(s.executions, e.ID)
		}
		write := ExecutionWrite{
			Execution: e.Execution, From: e.location.table(), To: to.table(),
			Fired: e.Revision == 0 && e.Cause == execution.Scheduled, Ended: to == inHistory && e.location != inHistory,
		}
		if e.Def != nil {
			write.Offset = e.Def.SpreadOffset
		}
		p.Executions = append(p.Executions, write)
		if summary := summarize(e.Execution); summary != e.lastRevision {
			e.lastRevision = summary
			e.Revision++
			if s.publishesEvents {
				p.Events = append(p.Events, e.Event(now))
			}
		}
		e.location, e.changed = to, false
		if e.job != nil {
			e.job.changedExecutions = 0
			s.deactivateIfIdle(e.job, now)
		}
	}
}
