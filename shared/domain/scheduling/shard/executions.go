package shard

import (
	"time"

	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/scheduling/attempt"
)

// executionState is an execution in memory, with each part's state for it.
type executionState struct {
	attempt.Tracker
	timer
	// job is nil for a finished execution that was read from history.
	job *jobState
	// lastRevision is how it stood at its last revision.
	lastRevision eventSummary
	location     location
	// changed is set while it is among the pending changes.
	changed bool
	// awaitsPlace is set while it is in executorIndex.awaitingPlace, which saves most reviews a look-up there.
	awaitsPlace bool
}

// location is where the store has an execution, once the last changes that were taken are committed.
type location uint8

const (
	notStored location = iota
	inJournal
	inUnfinished
	inHistory
)

func (l location) table() Table {
	switch l {
	case inUnfinished:
		return Unfinished
	case inHistory:
		return History
	default:
		return NoTable
	}
}

// newExecution returns an execution that the shard does not yet hold.
func (s *Shard) newExecution(j *jobState, cause execution.Cause, scheduledAt, now time.Time) *executionState {
	record := &execution.Execution{
		ID:          s.ids.nextID(now),
		JobKey:      j.Key,
		Version:     j.Version,
		ScheduledAt: scheduledAt,
		State:       execution.Waiting,
		Job:         j.ID,
		Group:       j.Def().Group,
		Cause:       cause,
		CreatedAt:   now,
	}
	return &executionState{Tracker: attempt.NewTracker(record, j.Def()), job: j}
}

// storedExecution returns an execution that was read from the store. It has no job and no definition yet.
func storedExecution(record *execution.Execution, from location) *executionState {
	return &executionState{Tracker: attempt.NewTracker(record, nil), location: from, lastRevision: summarize(record)}
}

func (s *Shard) addExecution(e *executionState) {
	e.order = int64(e.ID)
	s.executions[e.ID] = e
}

// addUnfinished puts an execution in its job's line, and in the index.
func (s *Shard) addUnfinished(e *executionState) {
	e.job.line.Add(&e.Entry)
	s.byExecutor.add(e)
}

func (s *Shard) removeUnfinished(e *executionState) {
	e.job.line.Remove(&e.Entry)
	s.byExecutor.remove(e)
}

// firstInLine returns the job's unfinished execution whose turn it is, or nil.
func (s *Shard) firstInLine(j *jobState) *executionState {
	if first := j.line.First(); first != nil {
		return s.executions[first.ID]
	}
	return nil
}

// unfinishedOf returns a copy of the job's line.
func (s *Shard) unfinishedOf(j *jobState) []*executionState {
	unfinished := make([]*executionState, j.line.Len())
	for i, entry := range j.line.Entries() {
		unfinished[i] = s.executions[entry.ID]
	}
	return unfinished
}

// executorIndex finds the unfinished executions that a new roster concerns.
type executorIndex struct {
	all executionSets
	// awaitingPlace has those that a free place on an instance could help.
	awaitingPlace executionSets
}

func (x *executorIndex) add(e *executionState) { x.all.add(e) }

func (x *executorIndex) remove(e *executionState) {
	x.all.remove(e)
	x.setAwaitsPlace(e, false)
}

func (x *executorIndex) setAwaitsPlace(e *executionState, awaits bool) {
	if awaits == e.awaitsPlace {
		return
	}
	e.awaitsPlace = awaits
	if awaits {
		x.awaitingPlace.add(e)
	} else {
		x.awaitingPlace.remove(e)
	}
}

// executionSets has a set of executions for each executor's name. None of the sets is empty.
type executionSets map[string]map[*executionState]struct{}

func (sets executionSets) add(e *executionState) {
	set := sets[e.Def.Executor]
	if set == nil {
		set = map[*executionState]struct{}{}
		sets[e.Def.Executor] = set
	}
	set[e] = struct{}{}
}

func (sets executionSets) remove(e *executionState) {
	set := sets[e.Def.Executor]
	delete(set, e)
	if len(set) == 0 {
		delete(sets, e.Def.Executor)
	}
}
