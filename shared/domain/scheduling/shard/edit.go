package shard

import (
	"cmp"
	"time"

	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/auditlog"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/scheduling/admission"
	"github.com/hotaru/hotaru/shared/domain/scheduling/firing"
)

// saveAll saves and deletes every job of the request, or none.
func (s *Shard) saveAll(request Request, result *RequestResult, now time.Time) error {
	// A change that was prepared has been checked, and other shards may have made their parts.
	if request.Reserved == "" {
		if err := s.checkEdit(request); err != nil {
			return err
		}
	}
	docs, defs, err := s.compileAll(request.Jobs, now)
	if err != nil {
		return err
	}
	for i, doc := range docs {
		result.Saved = append(result.Saved, s.save(doc, defs[i], request, now))
		// A job that has changed is made dormant only when its changes are taken.
		if j := s.jobs[doc.ID]; j.change == jobUnchanged {
			s.deactivateIfIdle(j, now)
		}
	}
	for _, id := range request.Deletes {
		j := s.activateByID(id)
		if j != nil && !j.Deleted() {
			s.deleteJob(j, request, now)
			result.Deleted = append(result.Deleted, id)
		}
	}
	return nil
}

// compileAll returns the documents with the stored secrets in place of their masks, and their definitions.
func (s *Shard) compileAll(given []spec.Job, now time.Time) (docs []spec.Job, defs []*job.Definition, err error) {
	docs, defs = make([]spec.Job, len(given)), make([]*job.Definition, len(given))
	for i, doc := range given {
		created := now
		var stored spec.Job
		if j := s.jobs[doc.ID]; j != nil && !j.Deleted() {
			created = j.CreatedAt
			if job.HasMask(doc) {
				stored = j.Current().Job()
			}
		}
		docs[i], err = job.Unmask(doc, stored)
		if err != nil {
			return nil, nil, err
		}
		defs[i], err = job.Compile(docs[i], created, s.zones)
		if err != nil {
			return nil, nil, err
		}
	}
	return docs, defs, nil
}

func (s *Shard) save(doc spec.Job, def *job.Definition, request Request, now time.Time) job.SaveOutcome {
	startPaused := doc.StartPaused
	doc.StartPaused = false
	document := job.Encode(doc)
	j := s.activateByID(doc.ID)
	outcome, sameSchedule := job.Created, false
	switch {
	case j == nil:
		j = s.addJob(job.Record{Key: job.NewKey(s.lease.Shard, s.ids.NextSerial(now)), ID: doc.ID, CreatedAt: now})
	case j.Deleted():
		j.DeletedAt, j.CreatedAt = time.Time{}, now
	case j.Def() != nil && j.Document == document:
		return job.Unchanged
	default:
		old, _, err := j.Read(s.zones)
		if err == nil && job.Encode(job.WithDefaults(old)) == job.Encode(job.WithDefaults(doc)) {
			return job.Unchanged
		}
		if request.CreateOnly {
			return job.Kept
		}
		outcome, sameSchedule = job.Updated, err == nil && old.Schedule == doc.Schedule
	}

	switch {
	case j.State() == firing.Corrupt:
		s.planner.SkipCorrupt(&j.Job, def, now)
	case !sameSchedule:
		s.settleDueSlots(j, now)
		// A slot that is waiting out its offset runs now, since the new schedule will not have it.
		for j.Def() != nil && j.HasSlotBy(now) {
			s.fire(j, now, now)
		}
	}
	if j.Version > 0 {
		s.pending.Superseded = append(s.pending.Superseded, j.Current())
	}
	former := j.Def()
	if now.Before(j.UpdatedAt) {
		former = nil // The clock has gone back, so its cursor is ahead of slots that it never had.
	}
	var superseded string
	if outcome == job.Updated {
		superseded = j.Document
	}
	j.Define(def)
	j.Document, j.Group, j.Executor, j.Retention = document, def.Group, def.Executor, def.Retention
	j.HasDeadline, j.Requirements, j.AllowedGroups = def.Deadline != nil, job.RequirementsOf(doc), request.AllowedGroups
	s.auditSave(request, j, superseded, doc, now)
	j.Version++
	j.UpdatedAt, j.UpdatedBy, j.NoCursor = now, request.Actor, false
	s.expireVersion(j, j.Version-job.KeptVersions-1)
	if !sameSchedule {
		s.planner.Plan(&j.Job, former, request.At, now)
		s.planDelay(j, now)
	}
	if outcome == job.Created && startPaused {
		j.Pause = &job.Pause{Actor: request.Actor, Reason: cmp.Or(request.Reason, "startPaused"), At: now}
		s.audit(request, auditlog.PauseJob, j, nil, j.Pause, now)
	}
	s.pending.addJob(j, recordChanged)
	s.resetTimer(j)
	s.redefineUnstarted(j, now)
	return outcome
}

// expireVersion deletes a version that is too old to keep, unless an execution runs under it.
func (s *Shard) expireVersion(j *jobState, version int64) {
	inUse := func(e *admission.Entry) bool { return e.Version == version }
	if version > 0 && version < j.Version-job.KeptVersions && !j.line.Contains(inUse) {
		s.pending.Expired = append(s.pending.Expired, job.Version{Key: j.Key, Version: version})
	}
}

// redefineUnstarted moves the executions that have had no attempt to the job's new
// version, so that correcting a handler's name frees those that wait for it.
func (s *Shard) redefineUnstarted(j *jobState, now time.Time) {
	for _, e := range s.unfinishedOf(j) {
		if e.Attempts() > 0 {
			continue
		}
		s.byExecutor.remove(e)
		e.Redefine(j.Def(), j.Version)
		s.byExecutor.add(e)
		s.pending.addExecution(e)
		s.reviews.setNow(e, now)
	}
}

// deleteJob lets attempts that are under way finish, and starts no other.
func (s *Shard) deleteJob(j *jobState, request Request, now time.Time) {
	s.audit(request, auditlog.DeleteJob, j, job.Masked(j.Current().Job()), nil, now)
	s.settleDueSlots(j, now)
	s.planner.Delete(&j.Job, now)
	s.pending.addJob(j, recordChanged)
	s.resetTimer(j)
	for _, e := range s.unfinishedOf(j) {
		s.review(e, now)
	}
	s.troubles.resolveAll(j, now)
}

// purge forgets a job that was deleted so long ago that its history is gone too.
func (s *Shard) purge(j *jobState, now time.Time) {
	if j.line.Len() > 0 || j.change != jobUnchanged {
		s.jobTimers.set(j, now.Add(time.Hour))
		return
	}
	s.pending.purged = append(s.pending.purged, j)
	s.pending.urgent = true
}

// pause can only lengthen a pause that is already there.
func (s *Shard) pause(j *jobState, pause job.Pause, now time.Time) {
	if j.Pause != nil {
		pause.Actor, pause.Reason, pause.At = j.Pause.Actor, j.Pause.Reason, j.Pause.At
		if j.Pause.Lasts(pause.Until) {
			pause.Until = j.Pause.Until
		}
	} else {
		s.settleDueSlots(j, now)
	}
	j.Pause = &pause
	s.pending.addJob(j, recordChanged)
	s.resetTimer(j)
}

func (s *Shard) resume(j *jobState, now time.Time) {
	if j.Pause == nil {
		return
	}
	s.settleDueSlots(j, now)
	j.Pause = nil
	s.planDelay(j, now)
	s.pending.addJob(j, recordChanged)
	s.resetTimer(j)
}
