package shard

import (
	"cmp"
	"slices"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/contracts/spec"
	"github.com/hotaru/hotaru/shared/domain/job"
	"github.com/hotaru/hotaru/shared/domain/schedule"
)

// saveAll saves and deletes every job of the request, or none.
func (s *Shard) saveAll(request Request, outcome *RequestResult, now time.Time) error {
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
		outcome.Saved = append(outcome.Saved, s.save(doc, defs[i], request, now))
		// A job that has changed rests when its changes are taken.
		if j := s.jobs[doc.ID]; !j.changed {
			s.rest(j, now)
		}
	}
	for _, id := range request.Deletes {
		if j := s.job(id); j != nil && !j.Deleted() {
			s.delete(j, request, now)
			outcome.Deleted = append(outcome.Deleted, id)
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

func (s *Shard) save(doc spec.Job, def *job.Definition, request Request, now time.Time) api.Outcome {
	startPaused := doc.StartPaused
	doc.StartPaused = false
	document := job.Encode(doc)
	j, outcome, sameSchedule := s.job(doc.ID), api.Created, false
	switch {
	case j == nil:
		j = s.addJob(job.Record{Key: job.NewKey(s.lease.Shard, s.nextSerial(now)), ID: doc.ID, CreatedAt: now})
	case j.Deleted():
		j.DeletedAt, j.CreatedAt = time.Time{}, now
	case j.def != nil && j.Document == document:
		return api.Unchanged
	default:
		old, _, err := j.Read(s.zones)
		if err == nil && job.Encode(job.WithDefaults(old)) == job.Encode(job.WithDefaults(doc)) {
			return api.Unchanged
		}
		if request.CreateOnly {
			return api.Kept
		}
		outcome, sameSchedule = api.Updated, err == nil && old.Schedule == doc.Schedule
	}

	switch {
	case outcome == api.Updated && j.def == nil:
		s.recordCorruptGap(j, def, now)
	case !sameSchedule:
		// A slot that is waiting out its spread runs now, since the new schedule will not have it.
		for s.closeSlots(j, now); j.def != nil && j.due(now); {
			s.takeDueSlots(j, now, now)
		}
	}
	if j.Version > 0 {
		s.pending.Superseded = append(s.pending.Superseded, j.Current())
	}
	former := j.def
	var superseded string
	if outcome == api.Updated {
		superseded = j.Document
	}
	j.def, j.Document, j.Group, j.Executor = def, document, def.Group, def.Executor
	j.Retention, j.HasDeadline, j.Requirements, j.AllowedGroups = def.Retention, def.Deadline != nil, job.RequirementsOf(doc), request.AllowedGroups
	s.auditSave(request, j, superseded, doc, now)
	j.Version, j.UpdatedAt, j.UpdatedBy, j.NoCursor = j.Version+1, now, request.Actor, false
	s.expire(j, j.Version-job.KeptVersions-1)
	if !sameSchedule {
		s.plan(j, former, request.At, now)
	}
	if outcome == api.Created && startPaused {
		j.Pause = &api.Pause{Actor: request.Actor, Reason: cmp.Or(request.Reason, "startPaused"), At: now}
		s.audit(request, "job.pause", j, nil, j.Pause, now)
	}
	s.touchRecord(j)
	s.armSlot(j)
	s.adopt(j, now)
	return outcome
}

// expire deletes a version that is too old to keep, unless an execution runs under it.
func (s *Shard) expire(j *jobState, version int64) {
	if version > 0 && version < j.Version-job.KeptVersions && !slices.ContainsFunc(j.unfinished, func(r *run) bool { return r.Version == version }) {
		s.pending.Expired = append(s.pending.Expired, job.Version{Key: j.Key, Version: version})
	}
}

// plan sets the cursor to the first slot of a new schedule. former is nil if the job had no readable definition.
func (s *Shard) plan(j *jobState, former *job.Definition, asked, now time.Time) {
	formerNext := j.Cursor.Next
	j.Cursor.Next = time.Time{}
	delete(s.movedEarlier, j)
	switch j.def.Schedule.Kind() {
	case schedule.Delay:
		s.restartDelay(j, now)
	case schedule.At:
		// Its one slot was ahead when it was asked for, and must not slip by unseen.
		j.Cursor.Next = j.def.Schedule.Next(latest(asked, j.Cursor.Last))
	default:
		next := j.def.Schedule.Next(latest(now, j.Cursor.Last))
		for former != nil && hasRunAhead(former.Schedule, next, formerNext) {
			next = j.def.Schedule.Next(next)
		}
		j.Cursor.Next = next
	}
}

// hasRunAhead reports whether a slot that is still to come has been dealt with. That happens
// when new zone data moves a local time that has run into the future.
func hasRunAhead(of schedule.Schedule, slot, cursor time.Time) bool {
	return of.Kind() == schedule.Cron && !slot.IsZero() && slot.Before(cursor) && of.IsSlot(slot, cursor)
}

// recordCorruptGap accounts for the time that a job was set aside. Its old
// schedule is unreadable, so the slots are counted by the new one.
func (s *Shard) recordCorruptGap(j *jobState, def *job.Definition, now time.Time) {
	if gap, ok := j.PendingGap(def, now); ok {
		gap.Reason = job.GapCorrupt
		s.pending.Gaps = append(s.pending.Gaps, gap)
		j.Cursor.Last = gap.Last
	}
}

// adopt moves the executions that have tried nothing yet to the job's new
// version, so that mending a handler's name frees those that wait for it.
func (s *Shard) adopt(j *jobState, now time.Time) {
	for _, r := range j.unfinished {
		if r.Attempts() > 0 {
			continue
		}
		s.unindex(r)
		r.def, r.Version, r.Group, r.Items, r.watches, r.Requeued = j.def, j.Version, j.Group, nil, nil, false
		s.index(r)
		s.touch(r)
		s.reviews.soon(r, now)
	}
}

// delete lets attempts that are under way finish, and starts no other.
func (s *Shard) delete(j *jobState, request Request, now time.Time) {
	s.audit(request, "job.delete", j, job.Masked(j.Current().Job()), nil, now)
	s.closeSlots(j, now)
	if j.def != nil {
		if gap, ok := j.PendingGap(j.def, now); ok {
			gap.Reason, j.Cursor.Last = job.GapDeleted, gap.Last
			s.pending.Gaps = append(s.pending.Gaps, gap)
		}
	}
	j.def, j.DeletedAt, j.Pause, j.Cursor.Next = nil, now, nil, time.Time{}
	s.touchRecord(j)
	s.armSlot(j)
	s.reviewAll(j, now)
	s.resolveTroubles(j, now)
}

// purge forgets a job that was deleted so long ago that its history is gone too.
func (s *Shard) purge(j *jobState, now time.Time) {
	if len(j.unfinished) > 0 || j.changed {
		s.slots.set(j, now.Add(time.Hour))
		return
	}
	s.pending.purged, s.pending.urgent = append(s.pending.purged, j), true
}

// pause can only lengthen a pause that is already there.
func (s *Shard) pause(j *jobState, pause api.Pause, now time.Time) {
	if j.Pause != nil {
		pause.Actor, pause.Reason, pause.At = j.Pause.Actor, j.Pause.Reason, j.Pause.At
		if j.Pause.Lasts(pause.Until) {
			pause.Until = j.Pause.Until
		}
	} else {
		s.closeSlots(j, now)
	}
	j.Pause = &pause
	s.touchRecord(j)
	s.armSlot(j)
}

func (s *Shard) resume(j *jobState, now time.Time) {
	if j.Pause == nil {
		return
	}
	s.closeSlots(j, now)
	j.Pause = nil
	s.restartDelay(j, now)
	s.touchRecord(j)
	s.armSlot(j)
}
