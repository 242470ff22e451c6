package shard

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hotaru/hotaru/contracts/api"
	"github.com/hotaru/hotaru/shared/domain/execution"
	"github.com/hotaru/hotaru/shared/domain/ident"
	"github.com/hotaru/hotaru/shared/domain/job"
)

// askForFollowUps requests the jobs that follow an execution's outcome. The
// requests are committed with that outcome, and only the first time that it has it.
func (s *Shard) askForFollowUps(r *run, def *job.Definition, now time.Time) {
	var ids []string
	switch {
	case def.Then == nil || slices.ContainsFunc(r.FollowUps, func(asked execution.FollowUpRef) bool { return asked.On == r.State }):
	case r.State == api.Succeeded:
		ids = def.Then.Success
	case r.State == api.Failed:
		ids = def.Then.Failure
	}
	for _, id := range ids {
		sequel := execution.FollowUpRef{Job: id, On: r.State}
		r.FollowUps = append(r.FollowUps, sequel)
		s.pending.FollowUps = append(s.pending.FollowUps, Request{
			Kind: FollowUp, Key: r.RequestKey(sequel), Actor: "job:" + r.Job, At: now,
			Job: id, Execution: r.ID, ScheduledAt: r.ScheduledAt, Chain: append(slices.Clip(r.Chain), r.Job), AllowedGroups: s.jobs[r.Job].AllowedGroups,
		})
		s.touch(r)
	}
}

// followUp creates an execution even if it cannot run, so that it shows why.
func (s *Shard) followUp(j *jobState, request Request, now time.Time) (ident.Execution, error) {
	if j.def == nil {
		return 0, corrupt(j)
	}
	r := s.newRun(j, execution.FollowUp, request.ScheduledAt, now)
	r.Actor, r.Follows, r.Chain = request.Actor, request.Execution, request.Chain
	switch {
	case !job.AllowsGroup(request.AllowedGroups, j.Group):
		s.skip(r, execution.Why{Reason: execution.NotAllowed, Detail: "whoever saved the job that it follows could not trigger jobs of this group"}, now)
	case j.Pause != nil:
		s.skip(r, execution.Why{Reason: execution.Paused, Detail: "the job was paused by " + j.Pause.Actor}, now)
	case slices.Contains(r.Chain, j.ID):
		// Saving refuses a cycle, but two saves at once can still make one.
		s.skip(r, execution.Why{Reason: execution.Cycle, Detail: "it would follow itself: " + strings.Join(r.Chain, " → ")}, now)
	case len(r.Chain) > job.MaxChain:
		s.skip(r, execution.Why{Reason: execution.Cycle, Detail: fmt.Sprintf("no more than %d executions may follow one another", job.MaxChain)}, now)
	default:
		s.admitOrSkip(r, j.oldest(), now)
	}
	return r.ID, nil
}
