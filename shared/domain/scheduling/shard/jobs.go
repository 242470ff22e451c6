package shard

import (
	"time"

	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/admission"
	"github.com/hotaru/hotaru/shared/domain/scheduling/attempt"
	"github.com/hotaru/hotaru/shared/domain/scheduling/firing"
)

// jobState is a job in memory, with each part's state for it. A shard may hold millions, so it must stay small.
type jobState struct {
	firing.Job
	timer
	line    admission.Line
	routing attempt.Routing

	// storedNext is what the store's cursor must be for a move to commit.
	storedNext time.Time
	change     jobChange
	// changedExecutions counts its executions among the pending changes.
	changedExecutions int32
	// journalSerial is that of the latest journal entry that has a fire of it.
	journalSerial int64
}

// jobChange is how much of a job the next commit must write.
type jobChange uint8

const (
	jobUnchanged jobChange = iota
	cursorChanged
	// recordChanged includes the cursor.
	recordChanged
)

// forAttempts returns what package attempt needs to know of the job.
func (j *jobState) forAttempts() attempt.Job {
	facts := attempt.Job{Deleted: j.Deleted(), Routing: &j.routing}
	if j.State() == firing.Undecided {
		facts.UndecidedSince = j.NextDue()
	}
	return facts
}

// CorruptJob is a job that cannot be read. It fires nothing until it is saved again.
type CorruptJob struct {
	Job   string
	Cause error
}

// TakeCorruptJobs returns the jobs that have been found corrupt since the last call.
func (s *Shard) TakeCorruptJobs() []CorruptJob {
	found := s.corruptJobs
	s.corruptJobs = nil
	return found
}

func (s *Shard) addJob(record job.Record) *jobState {
	j := &jobState{Job: firing.NewJob(record), storedNext: record.Cursor.Next, routing: attempt.NewRouting(uint32(s.ids.Random()))}
	j.order = int64(j.Key)
	s.jobs[j.ID] = j
	return j
}

// activateByID activates a job and returns it, or returns nil if there is none.
func (s *Shard) activateByID(id string) *jobState {
	j := s.jobs[id]
	if j != nil {
		s.activate(j)
	}
	return j
}

// activate compiles a job if it is dormant.
func (s *Shard) activate(j *jobState) {
	if j.State() != firing.Dormant {
		return
	}
	if err := j.Compile(s.zones); err != nil {
		s.corruptJobs = append(s.corruptJobs, CorruptJob{Job: j.ID, Cause: err})
	}
	s.resetTimer(j)
}

// deactivateIfIdle makes a job dormant if it has nothing to do soon.
func (s *Shard) deactivateIfIdle(j *jobState, now time.Time) {
	if j.line.Len() == 0 && j.IsIdle(now) {
		j.MakeDormant()
		j.line = admission.Line{} // This frees its array.
		s.resetTimer(j)
	}
}

// resetTimer must follow any change to a job's state, pause or cursor. A slot that was undecided is then considered anew.
func (s *Shard) resetTimer(j *jobState) {
	j.StopAwaiting()
	s.jobTimers.set(j, j.NextWake(s.retention))
}
