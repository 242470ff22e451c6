package shard

import "time"

// A job's definition takes more memory than all else of it, so it is compiled only
// while it is needed. A dormant job wakes between minLead and maxLead before its
// slot, which spreads the work for jobs that are due together.
const (
	minLead = 10 * time.Second
	maxLead = time.Minute
)

// CorruptJob is a job that cannot be read. It fires nothing until it is saved again.
type CorruptJob struct {
	Job   string
	Cause error
}

// TakeCorruptJobs returns the jobs that have been found corrupt since the last call.
func (s *Shard) TakeCorruptJobs() []CorruptJob {
	found := s.setAside
	s.setAside = nil
	return found
}

// job returns a job, awake, or nil if there is none.
func (s *Shard) job(id string) *jobState {
	j := s.jobs[id]
	if j != nil {
		s.wake(j)
	}
	return j
}

func (s *Shard) wake(j *jobState) {
	if !j.dormant {
		return
	}
	var err error
	_, j.def, err = j.Read(s.zones)
	if err != nil {
		s.setAside = append(s.setAside, CorruptJob{Job: j.ID, Cause: err})
	}
	j.dormant = false
	s.armSlot(j)
}

// rest lets a job go dormant if it has nothing to do soon.
func (s *Shard) rest(j *jobState, now time.Time) {
	if j.def != nil && len(j.unfinished) == 0 && (j.Pause != nil || j.Cursor.Next.IsZero() || j.Cursor.Next.Sub(now) > 2*maxLead) {
		j.def, j.dormant, j.unfinished = nil, true, nil
		s.armSlot(j)
	}
}

func (j *jobState) wakeAt() time.Time {
	if j.Cursor.Next.IsZero() {
		return time.Time{}
	}
	const steps = int64((maxLead - minLead) / time.Second)
	return j.Cursor.Next.Add(-minLead - time.Duration(int64(j.Key)%steps)*time.Second)
}
