package shard

import (
	"slices"
	"time"

	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/fault"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
)

func (s *Shard) trigger(j *jobState, request Request, now time.Time) (ident.Execution, error) {
	if j.def == nil {
		return 0, corrupt(j)
	}
	if err := job.CheckParams(overlay(j.def.Params, request.Params)); err != nil {
		return 0, err
	}
	if request.ScheduledAt.After(now) {
		return 0, fault.New(fault.Invalid, "for: %s is ahead; a trigger runs now, so it cannot be for a later time", request.ScheduledAt.Format(time.RFC3339))
	}
	r := s.newRun(j, execution.Manual, earliest(request.ScheduledAt, now), now)
	r.Actor, r.Params = request.Actor, request.Params
	if len(r.Params) > 0 {
		r.Secrets = j.def.Secrets
	}
	if blocker := s.admit(r, j.oldest(), now); blocker != nil {
		return 0, overlaps(blocker)
	}
	s.audit(request, "job.trigger", j, nil, r.View(), now)
	return r.ID, nil
}

// backfill queues an execution for each of the slots that has none unfinished. They
// are backlog, so they run one at a time and make no slot of the job be skipped.
func (s *Shard) backfill(j *jobState, request Request, now time.Time) (created []ident.Execution, err error) {
	if j.def == nil {
		return nil, corrupt(j)
	}
	if len(j.unfinished)+len(request.Slots) > job.MaxUnfinished/2 {
		return nil, crowded(j)
	}
	var slots []time.Time
	for _, slot := range request.Slots {
		if slices.ContainsFunc(j.unfinished, func(r *run) bool { return r.ScheduledAt.Equal(slot) }) {
			continue
		}
		r := s.newRun(j, execution.Backfill, slot, now)
		r.Actor, r.Backlog = request.Actor, true
		s.admit(r, nil, now)
		created, slots = append(created, r.ID), append(slots, slot)
	}
	s.audit(request, "job.backfill", j, nil, map[string]any{"slots": slots}, now)
	return created, nil
}

func crowded(j *jobState) error {
	return fault.New(fault.Conflict, "job %q has %d unfinished executions; let them end first", j.ID, len(j.unfinished))
}

func corrupt(j *jobState) error {
	return fault.New(fault.Conflict, "job %q is corrupt; save it again", j.ID)
}

func overlaps(blocker *run) error {
	return fault.New(fault.Conflict, "job %q may not overlap, and %s", blocker.Job, blockedBy(blocker))
}
